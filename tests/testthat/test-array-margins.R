all_margins <- list(1, 2, 3, c(1, 2), c(2, 1), c(1, 3), c(3, 1), c(2, 3), c(3, 2))

test_that("rowSums() and its kin take `dims`", {
  set.seed(1)
  sums <- function(x, ...) {
    list(rowSums(x, ...), colSums(x, ...), rowMeans(x, ...), colMeans(x * 2L, ...))
  }
  arrays <- c(
    array_of_each_type(c(65, 3, 130), c(1, 3), c("u", "v", "w")),
    list(numbered_array(c(2, 1, 3), 3), numbered_array(c(1, 4, 1))),
    lapply(list(c(0, 2, 3), c(2, 0, 3), c(2, 3, 0)), array, data = 1)
  )
  for (x in arrays) {
    expect_like_base(sums, x)
    expect_like_base(sums, x, TRUE, 2)
  }
  for (dims in list(0, 3, NA, 1:2)) expect_like_base(sums, x, FALSE, dims)
  expect_like_base(sums, diag(2), FALSE, 2)
  x <- as.gpuArray(arrays[[1]])
  expect_no_traffic(list(colSums(x), rowMeans(x, dims = 2), colSums(x, dims = 2)))
})

test_that("apply() follows base R over one margin or two", {
  set.seed(2)
  applied <- function(x, margin) {
    c(
      lapply(
        list(sum, mean, min, range, sd, var, median, which.max, cumsum, function(v) v[1:2]),
        function(f) apply(x, margin, f)
      ),
      list(apply(x, margin, max, na.rm = TRUE), apply(x > 0, margin, all))
    )
  }
  arrays <- list(
    array_of_each_type(c(4, 3, 5), 1:3, c("u", "v", "w"))[[1]],
    array_of_each_type(c(3, 4, 3), 2)[[2]],
    numbered_array(c(2, 1, 3), 3, c("u", "", "w")), numbered_array(c(65, 2, 2))
  )
  for (x in arrays) {
    for (margin in all_margins) expect_like_base(applied, x, margin)
  }
  for (margin in list("w", c("w", "u"), "z", 1:3, -1, 4, c(1, 1))) {
    expect_like_base(function(x) apply(x, margin, sum), arrays[[1]])
  }
  expect_like_base(function(x) apply(x, 3, sum), array(1, c(2, 0, 3)))
})

test_that("sweep(), marginSums() and proportions() follow base R", {
  set.seed(3)
  x <- numbered_array(c(4, 3, 5), 1:3, c("u", "v", "w"))
  for (margin in all_margins) {
    means <- apply(x, margin, mean)
    for (stats in list(means, as.vector(means), 2, 1:7, t(means))) {
      expect_like_base(function(x, stats) sweep(x, margin, stats, "/"), x, stats)
    }
    expect_like_base(function(x) list(marginSums(x, margin), proportions(x, margin)), x)
  }
  expect_like_base(function(x) list(marginSums(x), proportions(x), proportions(x, "v")), x)
})

test_that("work along margins downloads no more than its result", {
  set.seed(4)
  x <- as.gpuArray(numbered_array(c(33, 20, 21)))
  for (margin in all_margins) {
    moved <- traffic(gpu_sync(list(
      sweep(x, margin, apply(x, margin, median)), apply(x, margin, range), proportions(x, margin)
    )))
    expect_lt(moved$down + moved$up, length(x) / 4)
  }
})
