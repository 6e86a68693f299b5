unpacked <- function(factors) {
  lu <- as.matrix(factors$lu)
  rows <- seq_len(nrow(lu))
  for (i in seq_along(rows)) rows[c(i, factors$pivots[i])] <- rows[c(factors$pivots[i], i)]
  list(l = lu * lower.tri(lu) + diag(nrow(lu)), u = lu * upper.tri(lu, TRUE), rows = rows)
}

test_that("the factors rebuild the matrix, with LAPACK's pivots", {
  skip_if_not_installed("Matrix")
  set.seed(1)
  on_each_route(function() {
    for (n in c(1, 2, 31, 33, 97, 300, 611)) {
      a <- random_matrix(n)
      factors <- gpu_lu(a)
      parts <- unpacked(factors)
      expect_equal(parts$l %*% parts$u, a[parts$rows, , drop = FALSE], tolerance = 1e-13)
      expect_identical(factors$pivots, as.integer(Matrix::lu(a)@perm))
    }
  })
})

test_that("of pivots that are equal the first is taken, and of close ones the larger", {
  n <- 700
  signs <- diag(n) - lower.tri(diag(n))
  close <- diag(n)
  close[, 1] <- 1
  close[c(3, 40, 300, 650), 1] <- 1 + c(1, 2, 3, 3) * 2^-50
  on_each_route(function() {
    expect_identical(gpu_lu(signs)$pivots, seq_len(n))
    expect_identical(gpu_lu(close)$pivots[1], 300L)
  })
})

test_that("a vector with a class has a vector for its solution", {
  set.seed(8)
  a <- with_labels(general_matrix(4))
  for (b in list(ts(rnorm(4)), table(c(1:4, 2)), I(1:4))) {
    expect_equal(solve(gpu_lu(a), b), solve(a, as.vector(b)))
  }
})

test_that("rcond() does not ignore `triangular` for a factorisation", {
  factors <- gpu_lu(diag(2))
  expect_error(rcond(factors, triangular = TRUE), class = "gpumat_argument_error")
  expect_identical(rcond(factors, "I", FALSE), 1)
})

test_that("a factorisation gives the matrix's answers", {
  set.seed(2)
  on_each_route(function() {
    for (n in c(1, 7, 130)) {
      a <- with_labels(general_matrix(n))
      factors <- gpu_lu(a)
      for (b in list(rnorm(n), seq_len(n), with_labels(random_matrix(n, 70)))) {
        expect_equal(host(solve(factors, b)), solve(a, b))
      }
      expect_equal(host(solve(factors, data.frame(y = a[, 1]))), solve(a, cbind(y = a[, 1])))
      expect_equal(host(solve(factors)), solve(a))
      expect_equal(determinant(factors), determinant(a))
      expect_equal(det(factors), det(a))
      expect_equal(c(rcond(factors), rcond(factors, "I")), c(rcond(a), rcond(a, "I")))
    }
  })
})

test_that("a factorisation stays on the device, prints briefly and can be saved", {
  set.seed(3)
  a <- general_matrix(200)
  x <- as.gpuMatrix(a)
  expect_lt(traffic(solve(factors <- gpu_lu(x), x))$down, 8 * 200 * 10)
  expect_output(print(factors), "200 x 200")
  expect_equal(c(solve(unserialize(serialize(factors, NULL)), a[, 1])), diag(200)[, 1])
})

test_that("bad input to gpu_lu() and its methods is refused", {
  for (x in list(matrix(1, 2, 3), matrix(0, 0, 0), diag(c(1, NA)), matrix("a"))) {
    expect_error(gpu_lu(x), class = "gpumat_argument_error")
  }
  singular <- gpu_lu(matrix(c(1, 2, 2, 4), 2))
  expect_identical(c(det(singular), rcond(singular)), c(0, 0))
  expect_error(solve(singular, 1:2), "exactly singular: U\\[2,2\\]")
  expect_error(solve(gpu_lu(diag(c(1, 1e-17)))), "computationally singular")

  factors <- gpu_lu(diag(3))
  expect_error(solve(factors, 1:2), "must be compatible")
  expect_error(solve(factors, 1:3, tol = NA), "'tol'")
  edits <- list(
    list(pivots = c(4L, 2L, 3L)), list(pivots = c(1L, 1L, NA)), list(pivots = 1:2),
    list(lu = matrix(1L, 3, 3)), list(lu = matrix(1, 3, 2)), list(lu = NULL), list(norms = "a")
  )
  for (edit in edits) {
    for (f in list(solve, det, rcond)) expect_error(f(modifyList(factors, edit)), "not as gpu_lu")
  }
})

test_that("rcond() matches base R", {
  set.seed(4)
  on_each_route(function() {
    for (shape in list(c(1, 1), c(6, 6), c(150, 150), c(90, 20), c(20, 90))) {
      a <- random_matrix(shape[1], shape[2])
      expect_like_base(rcond, a, .tolerance = 1e-9)
      expect_like_base(function(a) rcond(t(a), "I"), a, .tolerance = 1e-9)
      diag(a) <- 5
      for (norm in c("1", "I")) {
        expect_like_base(rcond, a, norm, triangular = TRUE, .tolerance = 1e-9)
        expect_like_base(rcond, a, norm, triangular = TRUE, uplo = "L", .tolerance = 1e-9)
      }
    }
  })
  odd <- list(
    matrix(0, 2, 2), matrix(0, 0, 0), matrix(c(1, 2, 2, 4), 2), matrix(c(1, NA, 2, 4), 2),
    matrix(c(2L, 1L, 1L, 3L), 2), matrix(c(1, 2, NA), 3), diag(c(1, Inf))
  )
  for (a in odd) {
    expect_like_base(rcond, a)
    expect_like_base(rcond, a, triangular = TRUE)
  }
  expect_like_base(rcond, diag(2), "F")
  expect_identical(rcond(diag(1:2)), 0.5)
  x <- as.gpuMatrix(general_matrix(300))
  expect_lt(traffic(rcond(x))$down, 8 * 300 * 30)
})
