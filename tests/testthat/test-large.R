# From a million elements up, and for each band of shapes, the GPU has other kernels.

large_shapes <- list(c(1031, 1021), c(53, 20011), c(20011, 53), c(5, 210011), c(1048583, 1))

test_that("large element-wise passes match base R", {
  set.seed(1)
  steps <- function(x, k) {
    list(
      (x + k) * (x - k) / (x * x + 1:3), k + 1L, k %% 7L, x < k & k > 0, t(x), t(t(k) * t(x)),
      pmax(x, k)[-1, , drop = FALSE], sqrt(x), round(x, 2)
    )
  }
  for (shape in large_shapes) {
    x <- random_matrix(shape[1], shape[2], special = TRUE)
    k <- random_matrix(shape[1], shape[2], "integer", special = TRUE)
    got <- outcome_of(steps, list(as.gpuMatrix(x), as.gpuMatrix(k)))
    want <- outcome_of(steps, list(x, k))
    expect_identical(got[-1], want[-1])
    # Comparing a million elements one by one is slow, and most are identical.
    same <- mapply(identical, lapply(got$value, host), want$value)
    expect_null(difference(got$value[!same], want$value[!same], 1e-15))
  }
})

test_that("large reductions and scans match base R", {
  set.seed(2)
  summaries <- function(x) {
    long <- if (nrow(x) > ncol(x)) 2 else 1
    list(
      sum(x, na.rm = TRUE), range(x, na.rm = TRUE), max(x), which.max(x), which.min(x),
      rowSums(x), colMeans(x, TRUE), rowSums(x * (x - 1)), colSums(abs(x) > 1, TRUE),
      sum(atan(x)^3, na.rm = TRUE), apply(x, long, var), max.col(x, "last"),
      prod(1 + x / 1e4, na.rm = TRUE), cumsum(x), cummax(x)
    )
  }
  for (shape in large_shapes) {
    for (type in c("double", "integer")) {
      x <- random_matrix(shape[1], shape[2], type)
      x[length(x) - 70] <- NA
      expect_null(difference(summaries(as.gpuMatrix(x)), summaries(x), 1e-12))
    }
  }
})

test_that("which() gives many pairs as base R does", {
  set.seed(3)
  m <- random_matrix(301, 203, "logical", special = TRUE)
  for (x in list(m, with_labels(m), with_labels(m, NULL, margins = c("u", "v")))) {
    expect_like_base(function(x) list(which(x, TRUE), which(x, TRUE, FALSE)), x)
  }
})
