products <- list(`%*%`, crossprod, tcrossprod)

test_that("every small shape, vector or matrix, matches base R", {
  set.seed(1)
  shapes <- expand.grid(rows = 0:3, cols = 0:3)
  matrices <- Map(random_matrix, shapes$rows, shapes$cols)
  vectors <- c(lapply(0:3, random_values), list(array(1:3), array(1, c(1, 1, 1))))
  for (f in products) {
    for (x in matrices) {
      expect_like_base(function(x) f(x, x), x)
      for (y in matrices) expect_like_base(f, x, y)
      for (v in vectors) {
        expect_like_base(f, x, v)
        expect_like_base(f, v, x)
      }
    }
  }
})

test_that("random shapes, types and transposes match base R", {
  set.seed(2)
  for (i in 1:60) {
    size <- sample(awkward_sizes, 3, TRUE)
    a <- random_matrix(size[1], size[2], pick(storage_types))
    b <- random_matrix(size[2], size[3], pick(storage_types))
    expect_like_base(`%*%`, a, b)
    expect_like_base(crossprod, t(a), b)
    expect_like_base(tcrossprod, a, t(b))
    expect_like_base(function(a, b) t(b / 2) %*% t(a), a, b)
    expect_like_base(function(a) list(crossprod(a), tcrossprod(a, NULL)), a)
  }
})

test_that("dimnames follow base R", {
  m <- matrix(1:4, 2)
  operands <- list(
    m, with_labels(m), with_labels(m, NULL), with_labels(m, "a", NULL),
    with_labels(m, margins = c("u", "v")),
    with_labels(m, NULL, margins = c("p", "q")),
    with_labels(matrix(1:2, 1)), with_labels(matrix(1:2, 2)),
    c(a = 1, b = 2), array(1:2, 2, list(w = c("y", "z"))),
    array(1, 1, list("z")), with_labels(matrix(1)),
    array(1:2, c(2, 1, 1), list(c("y", "z"), "q", NULL))
  )
  for (x in Filter(is.matrix, operands)) {
    expect_like_base(function(x) list(crossprod(x), tcrossprod(x)), x)
    for (f in products) {
      for (y in operands) {
        expect_like_base(f, x, y)
        expect_like_base(f, y, x)
      }
    }
  }
})

test_that("NA, NaN and Inf propagate, through zeros too", {
  set.seed(3)
  for (n in c(2, 20, 300)) {
    a <- random_matrix(n, special = TRUE)
    b <- diag(n)
    for (f in products) expect_like_base(f, a, b)
    expect_like_base(`%*%`, a, numeric(n))
    b[1, n] <- NA
    expect_like_base(function(b) list(crossprod(b), tcrossprod(b)), b)
    expect_false(any(is.nan(as.gpuMatrix(b) %*% b)))
  }
})

test_that("integer products are exact doubles", {
  p <- gpuMatrix(50000L, 2, 1537) %*% gpuMatrix(50000L, 1537, 3)
  expect_identical(as.matrix(p), matrix(3.8425e12, 2, 3))
})

test_that("large odd products ignore what lies in the padding", {
  set.seed(4)
  a <- random_matrix(1001, 641)
  b <- random_matrix(641, 703)
  dirtily <- function(f) {
    function(...) {
      gpu_sync(lapply(1:4, function(i) gpuMatrix(NaN, 1008, 1002)))
      gc(full = FALSE)
      do.call(f, lapply(list(...), function(x) gpu_sync(x * 1)))
    }
  }
  expect_like_base(dirtily(`%*%`), a, b)
  expect_like_base(dirtily(function(a, b) t(a) %*% t(b)), t(a), t(b))
  expect_like_base(dirtily(function(a) tcrossprod(a)), a)
  expect_like_base(dirtily(function(a) crossprod(a)), a)
})

test_that("a matrix times its own transpose is exactly symmetric", {
  set.seed(5)
  for (n in c(5, 301, 1101)) {
    x <- as.gpuMatrix(random_matrix(90, n))
    for (p in list(crossprod(x), t(x) %*% x, tcrossprod(t(x)))) {
      expect_true(identical(as.matrix(p), t(as.matrix(p))))
    }
  }
})

test_that("other operands get base R's result or error", {
  for (f in products) {
    for (other in list(c(1i, 2), c("a", "b"), list(1, 2), trees[1:2, 1:2])) {
      expect_like_base(f, diag(2), other)
    }
  }
})

test_that("cross-products of long matrices are right at every number of tiles", {
  set.seed(9)
  # The CPU has one way for all.
  orders <- c(2, 50, 65, if (gpu_backend() == "cuda") c(64, 100, 129, 150, 301, 700, 1280))
  for (order in orders) {
    x <- random_matrix(max(5e5 %/% order, 4 * order) + 35, order)
    want <- crossprod(x) # before the NA, which would keep base R from using BLAS
    x[nrow(x), order] <- want[order, ] <- want[, order] <- NA
    for (got in list(crossprod(as.gpuMatrix(x)), tcrossprod(as.gpuMatrix(t(x))))) {
      expect_null(difference(as.matrix(got), want, 1e-13))
    }
  }
})
