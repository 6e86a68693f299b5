# nolint start: object_usage_linter.
low_rank_matrix <- function(n, rank) crossprod(random_matrix(rank, n))

pivoted_error <- function(x, factor) {
  pivot <- attr(factor, "pivot")
  rows <- host(factor)[seq_len(attr(factor, "rank")), , drop = FALSE]
  relative_error(crossprod(rows), x[pivot, pivot])
}
# nolint end

test_that("chol(pivot = TRUE) gives base R's factor, pivots and rank", {
  set.seed(1)
  on_each_route(function() {
    for (n in c(1, 2, 7, 63, 64, 65, 129, 193)) {
      x <- definite_matrix(n)
      expect_like_base(chol, x, pivot = TRUE)
      expect_like_base(chol, replace(x, lower.tri(x), NA), TRUE)
      expect_like_base(function(x) list(chol(t(x) * 2, TRUE), x), x)
    }
  })
})

test_that("a deficient rank gives base R's warning and trailing block", {
  set.seed(2)
  on_each_route(function() {
    for (rank in c(1, 5, 63, 64, 65, 128, 140)) {
      expect_like_base(chol, low_rank_matrix(150, rank), TRUE, tol = 1e-8, .tolerance = 1e-10)
    }
    expect_like_base(chol, low_rank_matrix(150, 70), TRUE, .tolerance = 1e-10)
    expect_like_base(chol, definite_matrix(100) - diag(170, 100), TRUE, .tolerance = 1e-10)
  })
})

test_that("ties, tolerances, types and labels are treated as in base R", {
  x <- matrix(c(4L, 2L, 0L, 2L, 10L, 1L, 0L, 1L, 6L), 3)
  inputs <- list(
    x, -x, x * 0, diag(70), diag(3) > 0, matrix(1, 4, 4), diag(c(1, 0, 2, -1)), diag(c(1, 1e-17)),
    with_labels(x, margins = c("a", "b")), with_labels(x, NULL), with_labels(x, cols = NULL),
    structure(x, note = 1), replace(x, 4, NA), matrix(0, 0, 0), matrix(1, 2, 3)
  )
  for (m in inputs) expect_like_base(chol, m, pivot = TRUE)
  for (tol in list(0, 5, 100L, Inf, NA, NULL, 1:2)) expect_like_base(chol, x, TRUE, tol = tol)
  expect_like_base(chol, x, tol = 5)
  expect_like_base(chol, x, NA)
  warning <- tryCatch(chol(gpuMatrix(1, 2, 2), TRUE), warning = identity)
  expect_match(deparse(conditionCall(warning)), "gpuMatrix(1, 2, 2)", fixed = TRUE)
})

test_that("the pivoted factor is as accurate as LAPACK's on hard matrices", {
  set.seed(3)
  inputs <- lapply(hard_matrices(140)[1:9], crossprod)
  inputs <- c(inputs, list(huge = inputs[[2]] * 1e300, tiny = inputs[[2]] * 1e-280))
  on_each_route(function() {
    for (name in names(inputs)) {
      x <- inputs[[name]]
      got <- suppressWarnings(chol(as.gpuMatrix(x), TRUE))
      want <- suppressWarnings(chol(x, TRUE))
      expect_as_accurate(pivoted_error(x, got), pivoted_error(x, want), name)
      expect_lte(abs(attr(got, "rank") - attr(want, "rank")), 1)
    }
  })
})

test_that("a long panel, which the GPU shares among blocks, gives the same factor", {
  skip_without_gpu()
  set.seed(4)
  for (rank in c(30, 200)) {
    expect_like_base(chol, low_rank_matrix(2150, rank), TRUE, tol = 1e-6, .tolerance = 1e-10)
  }
})

test_that("the pivoted factor stays on the device", {
  set.seed(5)
  x <- as.gpuMatrix(with_labels(definite_matrix(150)))
  moved <- traffic(factor <- chol(x, pivot = TRUE))
  expect_lt(moved$up + moved$down, length(x))
  expect_true(is.gpuMatrix(factor))
})
