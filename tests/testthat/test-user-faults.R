# Kinds of fault that users of other GPU packages for R have reported.

labelled <- matrix(c(2, 7, 1, 8, 3, 5), 3, dimnames = list(c("a", "b", "c"), c("u", "v")))
definite <- matrix(c(4, 2, 2, 10), 2)

test_that("a long integer product does not overflow", {
  product <- gpuMatrix(50000L, 2, 1537) %*% gpuMatrix(50000L, 1537, 3)
  expect_identical(as.matrix(product), matrix(50000^2 * 1537, 2, 3))
})

test_that("a shorter vector is recycled, and a wrong shape refused", {
  for (other in list(c(10, 20, 30), 1:4, t(labelled))) expect_like_base(`+`, labelled, other)
})

test_that("covariances and distances do not cancel far from the origin", {
  expect_like_base(function(x) list(cov(x), apply(x, 2, var)), labelled + 1e8)
  distances <- dist(as.gpuMatrix(rbind(c(0, 0), c(3, 4), c(0, 0)) + 1e8))
  expect_identical(c(distances), c(5, 0, 5))
  expect_identical(hclust(distances)$merge[1, ], c(-1L, -3L))
})

test_that("a large product has every element", {
  expect_identical(range(gpuMatrix(1, 1025, 1025) %*% gpuMatrix(2, 1025, 1025)), c(2050, 2050))
})

test_that("host and device operands mix", {
  for (f in c(`*`, `-`, `%*%`, solve, crossprod, pmax, atan2, cbind, kronecker)) {
    expect_like_base(function(x, y) f(x, y), definite, definite + 1)
  }
})

test_that("any result can feed the next operation", {
  expect_like_base(function(x) {
    list(solve(t(x) %*% x) %*% t(x) %*% c(5, 8, 11, 14), tcrossprod(colMeans(x)))
  }, cbind(1, 1:4))
})

test_that("factorisations take any shape", {
  for (m in list(labelled, t(labelled))) expect_like_base(function(m) svd(m)$d, m)
  expect_identical(qr(as.gpuMatrix(cbind(1, 1:5, 2:6)))$rank, 2L)
})

test_that("pmax() and pmin() take two device matrices", {
  expect_like_base(function(x, y) list(pmax(x, y), pmin(4, x)), labelled, 9 - labelled)
})

test_that("names survive subscripts and solving", {
  expect_like_base(function(x) list(x[c("c", "a"), ], solve(crossprod(x))), labelled)
})

test_that("NA never becomes a number", {
  for (m in list(matrix(c(4L, NA), 1), matrix(c(NA, NaN), 1))) {
    expect_like_base(function(x) list(x + 0.5, x > 1, is.nan(x), is.na(x %*% c(0, 0))), m)
  }
})

test_that("no call changes its arguments", {
  x <- y <- as.gpuMatrix(labelled)
  subscripts <- list(c(3, 1), c(3L, 1L), as.gpuMatrix(c(3, 3)))
  for (i in subscripts) y[i, ] <- x[i, ] * 0
  expect_identical(lapply(subscripts, as.vector), list(c(3, 1), c(3L, 1L), c(3, 3)))
  expect_identical(as.matrix(x), labelled)
  s <- as.gpuMatrix(definite)
  list(chol(s), solve(s), sort(s), cumsum(s))
  expect_identical(as.matrix(s), definite)
})

test_that("results that are pending, sliced or overwritten are saved whole", {
  m <- random_matrix(40)
  versions <- function(x) list(x * 2, x[-1, ], x, `[<-`(x, 1, 1, value = 0), rowSums(x > 0))
  restored <- unserialize(serialize(versions(as.gpuMatrix(m)), NULL))
  expect_identical(lapply(restored, host), versions(m))
  expect_identical(restored[[1]][2, ], m[2, ] * 2)
  expect_identical(max(restored[[1]]), max(m) * 2)
})

test_that("a forked worker gives the answer or a clear error, and the parent carries on", {
  x <- as.gpuMatrix(labelled)
  got <- parallel::mclapply(1:2, mc.cores = 2, function(i) {
    tryCatch(sum(x * i), gpumat_backend_error = conditionMessage)
  })
  if (gpu_backend() == "cpu") expect_identical(got, list(26, 52))
  if (gpu_backend() == "cuda") expect_match(got[[1]], "forked")
  expect_identical(sum(x), 26)
})

test_that("running out of memory needs no restart", {
  tall <- gpuMatrix(1, 2e6, 1)
  expect_error(tall %*% t(tall), class = "gpumat_memory_error")
  expect_error(kronecker(tall, t(tall)), class = "gpumat_memory_error")
  expect_error(tall[, rep(1, 2e6)], class = "gpumat_memory_error")
  expect_identical(sum(tall), 2e6)
})

test_that("a loop does not pile up memory", {
  got <- with_limit(5e6, {
    x <- gpuMatrix(0, 300, 300)
    for (i in 1:500) {
      x <- x + 1
      x[1, ] <- colMeans(x)
    }
    range(x)
  })
  expect_identical(got, c(500, 500))
})

test_that("a determinant that overflows has a finite logarithm", {
  x <- as.gpuMatrix(diag(2, 1100))
  expect_equal(c(determinant(x)$modulus), 1100 * log(2))
  expect_identical(det(x), Inf)
})

test_that("chol() fails at its own line", {
  expect_error(chol(gpuMatrix(c(1, 3, 3, 1), 2)), class = "gpumat_indefinite_error")
})

test_that("a loop of small steps transfers nothing", {
  x <- as.gpuMatrix(diag(2))
  expect_identical(traffic(for (i in 1:1000) x <- abs(x %*% x)), list(up = 0, down = 0))
  expect_identical(as.matrix(x), diag(2))
})

test_that("a build works with no card, whatever toolkit it was built with", {
  got <- in_new_process(quote({
    x <- suppressMessages(gpuMatrix(c(4, 2, 2, 10), 2))
    c(solve(x, c(6, 12)), exp(x * 0)[1, 1] %*% 3)
  }), no_card)
  expect_equal(got, c(1, 1, 3))
})

test_that("sparse operands and triangular solves are taken", {
  skip_if_not_installed("Matrix")
  sparse <- Matrix::sparseMatrix(1:2, 2:1, x = c(3, 5))
  expect_like_base(function(x) {
    r <- chol(x)
    list(as.matrix(sparse %*% x), backsolve(r, forwardsolve(t(r), c(6, 12))))
  }, definite)
})
