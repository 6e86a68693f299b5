test_that("chol() and chol2inv() match base R on random matrices", {
  set.seed(1)
  for (n in c(awkward_sizes, 601)) {
    a <- definite_matrix(n)
    expect_like_base(chol, a)
    expect_like_base(chol2inv, chol(a))
    expect_like_base(function(a) chol2inv(chol(t(a) * 2)), a)
    expect_like_base(chol2inv, chol(a), size = ceiling(n / 2))
  }
  expect_like_base(chol, matrix(c(4L, 2L, 2L, 10L), 2))
  expect_like_base(chol2inv, matrix(c(2L, 0L, 1L, 3L), 2))
})

test_that("chol2inv() is right across the GPU's panels", {
  skip_without_gpu()
  set.seed(2)
  expect_like_base(function(a) chol2inv(chol(a)), definite_matrix(4301))
})

test_that("only the upper triangle is read", {
  set.seed(3)
  for (n in c(3, 130)) {
    a <- definite_matrix(n)
    a[lower.tri(a)] <- NA
    x <- as.gpuMatrix(a)
    for (f in list(chol, chol2inv, function(x) backsolve(x, diag(n)))) {
      expect_like_base(f, a)
      expect_lt(traffic(f(x))$down, 8 * n^2)
    }
  }
})

test_that("attributes follow base R", {
  a <- structure(with_labels(diag(2:3), margins = c("u", "v")), note = 1)
  for (f in list(chol, chol2inv, function(x) backsolve(x, x))) {
    expect_like_base(f, a)
  }
  expect_like_base(backsolve, a, c(p = 1, q = 2))
  expect_like_base(chol, a, pivot = TRUE)
})

test_that("bad input gets base R's errors", {
  set.seed(4)
  late <- definite_matrix(300)
  late[280, 280] <- -1
  indefinite <- list(matrix(c(1, 3, 3, 1), 2), matrix(0), matrix(1, 2, 2), late)
  for (a in indefinite) {
    expect_like_base(chol, a)
    expect_error(chol(as.gpuMatrix(a)), class = "gpumat_indefinite_error")
  }
  shapes <- list(matrix(0, 0, 0), matrix(1, 2, 3), matrix(1, 3, 2), diag(1:0))
  for (a in shapes) {
    expect_like_base(chol, a)
    expect_like_base(chol2inv, a)
    for (k in list(0, 1, 1.9, 2, 3, NA, "1")) {
      expect_like_base(chol2inv, a, k)
      expect_like_base(backsolve, a, 1:2, k)
    }
  }
  expect_like_base(backsolve, diag(2), 1)
  expect_like_base(backsolve, diag(1:0), c(1, 0))
  expect_like_base(backsolve, diag(2), 1:2, upper.tri = NA)
  expect_like_base(backsolve, diag(2), matrix(0, 2, 0))
})

test_that("triangular solves match base R in every form", {
  set.seed(5)
  for (i in 1:60) {
    n <- pick(awkward_sizes)
    r <- random_matrix(n + pick(0:2), n) + 0
    diag(r) <- 4 * sqrt(n)
    x <- pick(list(
      random_values(n), random_matrix(n + 1, pick(awkward_sizes), "integer")
    ))
    solver <- pick(list(backsolve, forwardsolve))
    expect_like_base(solver, r, x)
    k <- sample.int(n, 1)
    upper <- runif(1) < 0.5
    turned <- runif(1) < 0.5
    expect_like_base(solver, r, x, k, upper.tri = upper, transpose = turned)
    expect_like_base(function(r, x) solver(t(r), x, k, upper, turned), r, x)
  }
  expect_like_base(backsolve, 2, matrix(1:3, 1))
  expect_like_base(forwardsolve, data.frame(a = 1:2, b = 3:4), diag(2))
})

test_that("NA, NaN and Inf give what base R gives", {
  set.seed(6)
  for (n in c(1, 2, 40, 300)) {
    for (special in c(NA, NaN, Inf)) {
      a <- definite_matrix(n)
      for (cols in c(1, 3, 70)) {
        b <- random_matrix(n, cols)
        b[ceiling(n / 3), 1] <- special
        expect_like_base(backsolve, a, b)
        expect_like_base(forwardsolve, a, b)
      }
      a[ceiling(n / 2), n] <- special
      expect_like_base(chol, a)
      expect_like_base(chol2inv, a)
      expect_like_base(backsolve, a, seq_len(n))
    }
  }
})
