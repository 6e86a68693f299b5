test_that("solve() and determinant() match base R on random systems", {
  set.seed(1)
  for (n in c(awkward_sizes, 601)) {
    a <- general_matrix(n)
    expect_like_base(solve, a)
    expect_like_base(solve, a, random_values(n, pick(storage_types)))
    expect_like_base(solve, a, random_matrix(n, pick(awkward_sizes)))
    expect_like_base(function(a, b) solve(t(a) * 2, t(b)), a, random_matrix(2, n))
    expect_like_base(determinant, a)
    expect_like_base(function(a) det(a / (4 * sqrt(n))), a, .tolerance = 1e-10)
    expect_like_base(determinant, a / (4 * sqrt(n)), FALSE, .tolerance = 1e-10)
  }
  expect_like_base(solve, matrix(c(2L, 1L, 1L, 3L), 2))
  expect_like_base(det, matrix(c(FALSE, TRUE, TRUE, TRUE), 2))
})

test_that("dimnames follow base R", {
  m <- matrix(c(2, 1, 5, 3), 2)
  variants <- list(
    m, with_labels(m), with_labels(m, NULL), with_labels(m, "a", NULL),
    with_labels(m, margins = c("u", "v")), structure(m, note = 1)
  )
  for (a in variants) {
    expect_like_base(solve, a)
    for (b in c(variants, list(c(p = 1, q = 2), array(1:2)))) {
      expect_like_base(solve, a, b)
    }
  }
})

test_that("bad shapes and arguments get base R's errors", {
  for (a in list(matrix(0, 0, 0), matrix(1, 2, 3), matrix(0, 2, 0), diag(2))) {
    expect_like_base(solve, a)
    expect_like_base(det, a)
    expect_like_base(determinant, a, FALSE)
    for (b in list(1:3, numeric(), matrix(1, 2, 0), diag(3), "a", c(1i, 2))) {
      expect_like_base(solve, a, b)
    }
  }
  expect_like_base(determinant, diag(2), NA)
  expect_like_base(solve, diag(2), LINPACK = TRUE)
})

test_that("singular systems are refused as in base R", {
  set.seed(2)
  zero_column <- general_matrix(200)
  zero_column[, 150] <- 0
  for (a in list(matrix(0), matrix(c(1, 2, 2, 4), 2), zero_column)) {
    expect_like_base(solve, a)
    expect_like_base(solve, a, a, tol = 0)
    expect_like_base(determinant, a)
    expect_like_base(determinant, a, FALSE)
    expect_error(solve(as.gpuMatrix(a)), class = "gpumat_singular_error")
  }
  hilbert <- 1 / outer(1:14, 0:13, "+")
  for (a in list(hilbert, diag(c(1, 1e-17)), diag(c(1e300, 1e-300)))) {
    expect_like_base(solve, a)
    expect_like_base(solve, a, a[, 1])
  }
  expect_like_base(solve, diag(c(1, 1e-17)), tol = 0)
  expect_like_base(solve, diag(c(1, 1e-17)), 1:2, tol = 1e-20)
})

test_that("tol is compared with LAPACK's own estimate of the condition", {
  set.seed(3)
  for (n in c(2:9, 30, 100, 150)) {
    a <- random_matrix(n)
    for (tol in rcond(a) * c(0.999, 1.001)) {
      expect_like_base(solve, a, tol = tol, .tolerance = 1e-9)
      expect_like_base(solve, a, a[, 1], tol = tol, .tolerance = 1e-9)
    }
  }
})

test_that("ill-conditioned systems are solved with a small backward error", {
  set.seed(4)
  n <- 300
  rotation <- function() qr.Q(qr(random_matrix(n)))
  a <- rotation() %*% (10^seq(0, -12, length.out = n) * rotation())
  b <- a %*% random_matrix(n, 40)
  error <- function(x) norm(a %*% x - b) / (norm(a) * norm(x))
  got <- as.matrix(solve(as.gpuMatrix(a), b))
  expect_lt(error(got), 10 * error(solve(a, b)))
})

test_that("NA, NaN and Inf give what base R gives", {
  set.seed(5)
  for (n in c(1, 2, 40, 300)) {
    for (special in c(NA, NaN, Inf)) {
      a <- general_matrix(n)
      b <- random_matrix(n, pick(c(1, 3, 70)))
      b[sample.int(n, 1), 1] <- special
      expect_like_base(solve, a, b)
      a[sample.int(n * n, 1)] <- special
      expect_like_base(solve, a)
      expect_like_base(solve, a, seq_len(n))
      expect_like_base(determinant, a)
    }
  }
})

test_that("a determinant beyond the range of a double has a finite logarithm", {
  a <- gpuMatrix(diag(2, 1100), 1100)
  expect_equal(c(determinant(a)$modulus), 1100 * log(2))
  expect_identical(det(a), Inf)
})

test_that("calls from other packages reach the device", {
  set.seed(6)
  x <- as.gpuMatrix(definite_matrix(200))
  foreign <- function(x) list(solve(t(x) %*% x), chol(x), det(x))
  environment(foreign) <- .BaseNamespaceEnv
  expect_lt(traffic(gpu_sync(foreign(x)))$down, 8 * 200^2 / 10)
})
