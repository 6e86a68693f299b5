operators <- list(`+`, `-`, `*`, `/`)

test_that("every pair of types matches base R exactly, special values too", {
  special <- list(
    c(0, -0, 1.5, -2, NA, Inf, -Inf, 1e308, 5e-324), c(NaN, 1, 0),
    c(0L, 1L, -3L, .Machine$integer.max, -.Machine$integer.max, NA),
    c(TRUE, FALSE, NA)
  )
  for (a in special) {
    for (b in special) {
      x <- matrix(a, length(a), length(b))
      y <- matrix(b, length(a), length(b), byrow = TRUE)
      # R does not define which of NA and NaN wins when they meet.
      both <- is.na(x) & is.na(y)
      x[both] <- y[both] <- NA
      for (f in operators) expect_like_base(f, x, y, .tolerance = 0)
    }
    for (f in operators[1:2]) expect_like_base(f, matrix(a), .tolerance = 0)
    expect_like_base(function(x) 1 / -x, matrix(a), .tolerance = 0)
    expect_like_base(function(x) 1 / (x * -1L), matrix(a), .tolerance = 0)
  }
})

test_that("of NA and NaN, the left one is kept on the GPU", {
  skip_without_gpu()
  x <- as.gpuMatrix(c(NA, NaN))
  for (f in operators) {
    expect_identical(is.nan(c(f(x, c(NaN, NA)))), c(FALSE, TRUE))
    expect_identical(is.nan(c(f(c(NaN, NA), x * 1))), c(TRUE, FALSE))
  }
})

test_that("vectors recycle on either side", {
  set.seed(1)
  for (shape in list(c(1, 1), c(3, 4), c(4, 0), c(65, 9), c(2, 300))) {
    m <- random_matrix(shape[1], shape[2])
    for (n in unique(c(0, 1, 2, 5, shape, prod(shape), 2 * prod(shape) + 1))) {
      v <- random_values(n, pick(storage_types))
      expect_like_base(`-`, m, v, .tolerance = 0)
      expect_like_base(function(v, m) t(v / m), v, m, .tolerance = 0)
    }
  }
})

test_that("attributes are kept as in base R", {
  m <- matrix(1:4, 2)
  operands <- list(
    m, with_labels(m), with_labels(m, "a", NULL, c("u", "v")),
    structure(m, note = 1), structure(m > 1, note = 2, other = 3),
    c(a = 1, b = 2, c = 3, d = 4), structure(1:4, note = 4),
    structure(2, note = 5), structure(1:2, note = 6)
  )
  for (x in Filter(is.matrix, operands)) {
    expect_like_base(`-`, x)
    expect_like_base(`+`, x)
    for (y in operands) {
      expect_like_base(`*`, x, y)
      expect_like_base(`*`, y, x)
    }
  }
})

test_that("unusual operands get base R's result or error", {
  m <- matrix(1:4, 2)
  others <- list(
    matrix(1:6, 2), matrix(1), array(1:4), array(1:4, c(2, 2, 1)), "a", 1i,
    list(1), NULL, factor(1:4), data.frame(a = 1:2, b = 3:4), ts(1:2),
    as.Date("2000-01-01"), as.difftime(1, units = "mins")
  )
  for (other in others) {
    expect_like_base(`+`, m, other)
    expect_like_base(`+`, other, m)
  }
  expect_like_base(function(x) `*`(x), m)
})

test_that("a classed matrix keeps its class", {
  m <- matrix(1:4, 2)
  for (other in list(as.table(m), I(m), poly(1:3, 2)[1:2, ])) {
    expect_like_base(function(x) list(x * other, other - x), m)
  }
})

test_that("mathematical functions keep their arguments and attributes", {
  m <- structure(with_labels(matrix(c(8, 0.123456, 3, 0.5), 2)), note = 1)
  functions <- c(
    mget(c(getGroupMembers("Math"), "round", "signif"), baseenv()),
    function(x) log(x, 2), function(x) log(x, base = x), function(x) logb(x, 3),
    function(x) round(x, 2), function(x) signif(x, digits = 2)
  )
  for (f in functions) expect_like_base(f, m)
})

test_that("conditions come at their own line, and name the user's call", {
  x <- gpuMatrix(.Machine$integer.max, 2, 2)
  call_of <- function(code) conditionCall(tryCatch(code, condition = identity))
  expect_identical(call_of(x + x), quote(x + x))
  expect_identical(call_of(x / 1:3), quote(x / 1:3))
  expect_identical(call_of(2 * (x - diag(3))), quote(x - diag(3)))
  expect_identical(call_of(x + "a"), quote(x + "a"))
  expect_identical(call_of(t(x %*% 1:3)), quote(x %*% 1:3))
  expect_identical(call_of(as.gpuMatrix("a")), quote(as.gpuMatrix("a")))
  y <- suppressWarnings(x + x)
  expect_silent(as.matrix(y))
})

test_that("random expressions match base R exactly", {
  set.seed(2)
  for (i in 1:120) {
    rows <- pick(awkward_sizes)
    cols <- pick(awkward_sizes[1:10])
    f <- function(a, b, c, v, w) NULL
    body(f) <- bquote(b + .(random_expression(pick(1:6))))
    expect_like_base(
      f, random_matrix(rows, cols), random_matrix(rows, cols, "integer"),
      random_matrix(cols, rows, pick(storage_types)), random_values(rows),
      random_values(min(5, rows * cols)),
      .tolerance = 1e-300
    )
  }
})

test_that("a chain runs as one pass, with no temporaries", {
  x <- gpuMatrix(1:10000 + 0.5, 100, 100)
  before <- gpu_gc()$bytes_in_use
  y <- (x - t(x)) * (x + 1) / -x
  expect_identical(gpu_stats()$bytes_in_use, before)
  gpu_sync(y)
  expect_identical(gpu_stats()$bytes_in_use, before + 8 * 10000)
})

test_that("long and doubling chains are bounded", {
  m <- matrix(1:6 / 7, 2)
  loops <- list(
    function(x) Reduce(function(x, i) x + i, 1:2000, x),
    function(x) Reduce(function(x, i) (x + x) / 2, 1:200, x),
    function(x) Reduce(function(x, i) t(-x), 1:201, x),
    function(x) Reduce(function(y, i) (x * i) - y, 1:200, x)
  )
  for (f in loops) expect_like_base(f, m, .tolerance = 0)
})

test_that("a step that a chain uses twice keeps its value", {
  set.seed(3)
  f <- function(x) {
    p <- 1 / (1 + x * x)
    q <- p * (1 - p)
    r <- t(x) - 1
    list(q / (q + p), r * t(r) - (r + t(r)) * r, (p - r)[-70, ] + p[-1, ] * p[-70, ])
  }
  expect_like_base(f, random_matrix(70), .tolerance = 0)
})
