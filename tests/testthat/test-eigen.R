# nolint start: object_usage_linter.
# Complex numbers are split, for expect_like_base() to compare them to a tolerance.
comparable_eigen <- function(x, ...) {
  result <- eigen(x, ...)
  result["vectors"] <- list(with_signs_fixed(result$vectors))
  result[] <- lapply(result, function(part) {
    if (is.complex(part)) structure(c(Re(part), Im(part)), shape = dim(part)) else part
  })
  result
}

symmetrised <- function(x) x + t(x)

with_real_eigenvalues <- function(n) {
  basis <- general_matrix(n)
  basis %*% (sample(seq_len(n) * c(1, -1)[seq_len(n) %% 2 + 1]) * solve(basis))
}

eigen_residual <- function(x, result) {
  vectors <- host(result$vectors)
  gap <- x %*% vectors - vectors * rep(result$values, each = nrow(x))
  norm(Mod(gap), "F") / norm(x, "F")
}
# nolint end

test_that("eigen() gives base R's results", {
  set.seed(1)
  for (n in c(1, 2, 3, 8, 65, 130)) {
    inputs <- list(symmetrised(random_matrix(n)), random_matrix(n), with_real_eigenvalues(n))
    for (x in lapply(inputs, with_labels)) {
      expect_like_base(comparable_eigen, x, .tolerance = 1e-9)
      expect_like_base(comparable_eigen, x, only.values = TRUE)
      expect_like_base(comparable_eigen, x, symmetric = TRUE, .tolerance = 1e-9)
      expect_like_base(function(x) comparable_eigen(t(x), FALSE), x, .tolerance = 1e-9)
    }
  }
})

test_that("eigen() takes any storage type", {
  counts <- matrix(c(2L, 1L, 0L, 1L, 5L, 3L, 0L, 3L, -4L), 3)
  for (x in list(counts, counts + 0:2, counts > 1, matrix(c(TRUE, TRUE, FALSE, FALSE), 2))) {
    expect_like_base(comparable_eigen, x)
  }
})

test_that("symmetry is judged as in base R", {
  # The order of the values tells the two routes apart.
  x <- matrix(c(1, 2, 2, -9), 2, dimnames = list(c("a", "b"), NULL))
  for (gap in c(0, 1e-15, 1e-10)) expect_like_base(comparable_eigen, x + c(0, gap, 0, 0))
  expect_like_base(function(x, symmetric) comparable_eigen(x, symmetric), x)
  expect_like_base(comparable_eigen, replace(x * 1e-200, 3, 1e300), TRUE)
})

test_that("eigen() fails as base R does", {
  x <- matrix(c(2, 1, 1, 3), 2)
  for (element in c(NA, NaN, Inf, -Inf)) {
    expect_like_base(eigen, replace(x, 1, element))
    for (symmetric in c(TRUE, FALSE)) expect_like_base(eigen, replace(x, 3, element), symmetric)
  }
  for (m in list(matrix(0, 0, 0), matrix(0, 0, 2), matrix(1, 2, 3), matrix(NA))) {
    expect_like_base(eigen, m)
  }
  for (flag in list(NA, 0, 1, "a", NULL)) {
    expect_like_base(comparable_eigen, x, flag)
    expect_like_base(comparable_eigen, x, only.values = flag)
  }
})

test_that("symmetric eigen() is as accurate as LAPACK on hard matrices", {
  set.seed(2)
  inputs <- hard_matrices(129)
  inputs <- c(lapply(inputs, symmetrised), lapply(inputs[1:9], crossprod))
  errors <- function(x, result) max(eigen_residual(x, result), orthogonality_error(result$vectors))
  for (k in seq_along(inputs)) {
    x <- inputs[[k]]
    want <- base::eigen(x)
    reference <- max(errors(x, want), deflation_error)
    expect_as_accurate(errors(x, eigen(as.gpuMatrix(x))), reference, names(inputs)[k])
    values <- eigen(as.gpuMatrix(x), only.values = TRUE)$values
    gap <- relative_error(cbind(values), cbind(want$values))
    expect_as_accurate(gap, reference, names(inputs)[k])
  }
})

test_that("general eigen() is as accurate as LAPACK on hard matrices", {
  set.seed(3)
  inputs <- hard_matrices(65)
  for (name in names(inputs)) {
    x <- inputs[[name]]
    got <- eigen(as.gpuMatrix(x), FALSE)
    expect_as_accurate(eigen_residual(x, got), eigen_residual(x, base::eigen(x, FALSE)), name)
    expect_equal(colSums(Mod(host(got$vectors))^2), rep(1, 65), tolerance = 1e-14)
  }
  # Only balancing finds these.
  scales <- 10^seq(-8, 8, length.out = 12)
  x <- with_real_eigenvalues(12) * outer(scales, scales, "/")
  expect_like_base(eigen, x, only.values = TRUE, .tolerance = 1e-10)
})

test_that("real eigenvectors stay on the device", {
  set.seed(4)
  x <- symmetrised(random_matrix(150))
  inputs <- list(x, x * (1 + 1e-15 * upper.tri(x)))
  if (gpumat:::cpp_has_general_eigen()) inputs <- c(inputs, list(with_real_eigenvalues(150)))
  for (x in lapply(inputs, as.gpuMatrix)) {
    moved <- traffic(result <- eigen(x))
    expect_lt(moved$up + moved$down, length(x))
    expect_true(is.gpuMatrix(result$vectors))
    expect_null(attributes(result$values))
  }
})
