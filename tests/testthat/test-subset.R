test_that("subscripts of every kind match base R", {
  m <- structure(with_labels(matrix(c(1:11, NA) / 2, 4), margins = c("u", "v")), note = 1)
  for (x in list(m, unname(m), with_labels(m > 2, NULL), matrix(1:3, 1, dimnames = list("r1")))) {
    for (i in unusual_subscripts) {
      expect_like_base(function(x, i) x[i], x, i, .tolerance = 0)
      expect_like_base(function(x, i) list(x[i, ], x[i, 1], x[i, 2:1, drop = FALSE]), x, i)
      expect_like_base(function(x, i) list(x[, i], x[1, i], x[i, i]), x, i)
    }
    expect_like_base(function(x) list(x[], x[, ], x[drop = FALSE], x[1, 1, drop = NA]), x)
    expect_like_base(function(x) x[1, 1, 1], x)
    expect_like_base(function(x) list(x[[2]], x[[1, 2]], rev(x), x[, "c2"]), x)
  }
})

test_that("assignments of every kind match base R", {
  m <- structure(with_labels(matrix(1:12, 4)), note = 1)
  values <- list(0L, 2.5, NA, 1:2, 1:3 / 2, matrix(1:4, 2), integer(), "a", list(1), NULL)
  for (i in unusual_subscripts) {
    for (value in values) {
      expect_like_base(function(x, i, value) `[<-`(x, i, value = value), m, i, value)
      expect_like_base(function(x, i, value) `[<-`(x, i, , value = value), m, i, value)
      expect_like_base(function(x, i, value) `[<-`(x, 2:3, i, value = value), m, i, value)
    }
  }
  for (value in values) {
    expect_like_base(function(x) `[<-`(x, value = value), m)
    expect_like_base(function(x) `[<-`(x, , value = value), m)
    expect_like_base(function(x) `[[<-`(x, 2, 3, value = value), m)
    expect_like_base(function(x) `[[<-`(x, 13, value = value), m)
    expect_like_base(`diag<-`, m, value)
    expect_like_base(function(x) replace(x, x > 10, value), m)
  }
})

test_that("long subscripts, on the host or the device, match base R", {
  set.seed(1)
  m <- random_matrix(20011, 3, special = TRUE)
  n <- nrow(m)
  subscripts <- list(
    sample(n), sample(n, n, TRUE), c(sample(n, 5000, TRUE), NA), c(1:5000, 0), c(1:5000, 4 * n),
    -sample(n, 50), -1, -n, -(1:7), seq(1, n, 3), n:2, runif(n) < 0.3, c(TRUE, NA, FALSE),
    runif(6000, 1, n)
  )
  for (i in subscripts) {
    for (given in list(i, matrix(i))) {
      expect_like_base(function(x, i) list(x[i], x[i, ], t(x)[2, i]), m, given, .tolerance = 0)
      expect_like_base(function(x, i) replace(x, i, seq_along(x[i])), m, given, .tolerance = 0)
      expect_like_base(function(x, i) `[<-`(x, i, -2, value = 7), m, given, .tolerance = 0)
    }
  }
  pairs <- cbind(sample(n, 30000, TRUE), sample(3, 30000, TRUE))
  expect_like_base(function(x, i) list(x[i], replace(x, i, 1:30000)), m, pairs, .tolerance = 0)
  expect_like_base(function(x) x[order(x[, 1]), ], with_labels(m), .tolerance = 0)
  expect_like_base(function(x) x[which(x > 1)], m, .tolerance = 0)
})

test_that("tail() numbers its rows as base R does", {
  plain <- matrix(1:303, 101)
  named <- `dimnames<-`(plain, list(rows = NULL, cols = letters[1:3]))
  for (m in list(plain, named, `rownames<-`(named, 101:1), plain[1, , drop = FALSE])) {
    for (n in list(1, 3L, 101, 1e10, 0, -2, 2.5, NA)) {
      expect_like_base(function(x) list(tail(x, n), tail(x, n, keepnums = FALSE)), m)
    }
  }
})

test_that("head(), tail() and the numberings match base R", {
  m <- random_matrix(9, 7)
  functions <- list(
    head, tail, function(x) head(x, c(-2, 3)), function(x) tail(x, c(2, -3)), row, col,
    upper.tri, lower.tri, function(x) x[upper.tri(x, diag = TRUE)], function(x) lower.tri(x, TRUE),
    function(x) row(x, as.factor = TRUE), function(x) t(row(x) - 2L * col(x))[-1, ]
  )
  for (x in list(m, with_labels(m), m[0, ])) for (f in functions) expect_like_base(f, x)
})

test_that("a loop of assignments does not copy the matrix", {
  x <- gpu_sync(gpuMatrix(0, 600, 600) + 1)
  first <- x
  before <- gpu_gc()$bytes_in_use
  versions <- list()
  for (i in 1:200) {
    x[i, ] <- x[i, ] * i
    x[i, i] <- -1
    versions[[i]] <- x
  }
  expect_lt(gpu_stats()$bytes_in_use - before, 8 * 600^2)
  expect_identical(sum(first), 600^2)
  expect_identical(versions[[50]][49:51, 50], c(49, -1, 1))
  expect_identical(sum(x - versions[[199]]), 599 * 199 - 2)
})

test_that("an assignment never shows in another variable", {
  m <- random_matrix(70, 70)
  programs <- list(
    function(x) list(pending = x + 1, `[<-`(x, 1, 1, value = 0), x),
    function(x) list(t(x), x[-1, ], as.vector(x), `[<-`(x, 2, , value = 0)),
    function(x) {
      x[(y <- x)[1] * 0 + 1, 1] <- 0
      list(x, y, x - y, x %*% y)
    },
    function(x) list(`[<-`(x, 4900:1, value = x), `[<-`(x, -1, , value = x[-70, ]), x),
    function(x) list(`[<-`(x, c(1, 1), 2, value = 5), `[<-`(x, 1, 2, value = 6), x)
  )
  for (f in programs) expect_like_base(f, m)
})

test_that("an old version can be read when the pool is full", {
  got <- with_limit(1e6, {
    x <- gpuMatrix(1, 300, 300)
    y <- x * 2
    old <- x
    for (i in 1:20) x[i, ] <- 0
    c(range(as.matrix(y)), sum(x), sum(old), old[1, 1:2])
  })
  expect_identical(got, c(2, 2, 280 * 300, 300^2, 1, 1))
})

test_that("a long line of old versions is freed without recursion", {
  # The freeing is the same on either back end, and this is slow under compute-sanitizer.
  got <- in_new_process(quote({
    x <- first <- gpuMatrix(0L, 7000, 7000)
    for (i in 1:45000) x[i] <- 1L
    invisible(gc())
    rm(first)
    invisible(gc())
    sum(x)
  }), c(GPUMAT_BACKEND = "cpu"))
  expect_identical(got, 45000L)
})

test_that("a bad subscript downloads nothing", {
  x <- gpuMatrix(0, 100, 100)
  moved <- traffic({
    expect_error(x[101, 1], "subscript out of bounds")
    expect_error(x[c(-1, 1), ])
    expect_error(x[1, ] <- 1:3, "number of items to replace")
  })
  expect_identical(moved$down, 0)
})

test_that("subscripts go by position, and errors name them", {
  m <- matrix(1:6, 2)
  functions <- list(
    function(x) list(x[j = 1, i = 2], x[, i = 2], x[j = 2]),
    function(x) list(`[<-`(x, 1, 1, 7), `[<-`(x, x > 2, 0), `[[<-`(x, 1, 7), `[<-`(x, 0L))
  )
  for (f in functions) expect_like_base(f, m)
  x <- as.gpuMatrix(m)
  expect_identical(conditionCall(expect_error(x[9, ])), quote(x[9, ]))
})

test_that("a wrapper may leave a subscript unset", {
  code <- quote({
    part <- function(x, rows, cols, drop) x[rows, cols, drop = drop]
    lapply(list(part(x, cols = 1:2), part(x, 1, drop = FALSE), (function(i) x[i])()), as.matrix)
  })
  got <- in_new_process(bquote({
    x <- gpuMatrix(1:6, 2)
    .(code)
  }))
  expect_identical(got, eval(code, list(x = matrix(1:6, 2))))
})

test_that("a change is undone with the subscripts that it was made with", {
  expect_like_base(function(x, i) {
    pending <- x[1:2000, , drop = FALSE] + i
    i[1] <- 1
    x[i] <- 0
    list(host(pending), x)
  }, matrix(1:3999 + 0.5), matrix(c(70000L, 2:2000)))
})

test_that("any number but zero is TRUE in a mask", {
  mask <- readBin(as.raw(rep(c(2, 0, 0, 0), 30000)), "logical", 30000)
  expect_like_base(function(x) x[mask], random_matrix(300, 100))
})
