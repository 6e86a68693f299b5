test_that("operators follow base R for every type and kind of operand", {
  set.seed(1)
  arrays <- array_of_each_type(c(3, 2, 4), 2:3)
  others <- c(array_of_each_type(c(3, 2, 4), 1), list(2L, NA, 1:3 / 2, 1:6, 1:5))
  for (operator in list(`+`, `/`, `%/%`, `<=`, `&`)) {
    for (x in arrays) {
      for (y in others) expect_like_base(function(x, y) list(operator(x, y), operator(y, x)), x, y)
    }
  }
})

test_that("operands that do not conform get base R's answer", {
  set.seed(2)
  x <- numbered_array(c(3, 2, 4))
  dims <- list(c(3, 4, 2), c(3, 8, 1), c(3, 8), c(3, 2), 24, c(3, 2, 4, 1), c(1, 1, 1))
  for (y in c(lapply(dims, array, data = 1), list(1:25, numeric(), NULL, "a", 1i))) {
    expect_like_base(`*`, x, y)
    expect_like_base(`==`, y, x)
  }
  expect_like_base(`+`, array(1, c(3, 2, 1)), matrix(1, 3, 2))
  expect_like_base(`+`, array(1, c(3, 0, 2)), array(1, c(3, 2, 0)))
  expect_like_base(function(x) x + .Machine$integer.max, array(0:1, c(1, 1, 2)))
})

test_that("functions of elements follow base R", {
  set.seed(3)
  each <- function(x, y) {
    list(
      -x, !x, abs(x), exp(x / 9), log(x), log(x, 2), round(x / 3, 1), signif(x), atan2(x, y),
      is.na(x), is.finite(x), pmin(x, y), pmax(1, x), pmax(x, 1:3, na.rm = TRUE),
      ifelse(x > 0, y, 1:3), ifelse(x, 1L, NA), cumsum(x), `storage.mode<-`(x, "double")
    )
  }
  for (x in array_of_each_type(c(3, 2, 4), 1:3, c("u", "v", "w"))) {
    expect_like_base(each, x, numbered_array(dim(x)))
  }
  for (dim in list(c(0, 2, 3), c(2, 3, 0))) {
    expect_like_base(function(x) list(x + 1, x > x, sqrt(x), ifelse(x, 1, 2)), array(1, dim))
  }
})

test_that("a chain of steps is fused with its summary", {
  x <- as.gpuArray(array(2, c(65, 31, 50)))
  gpu_gc()
  before <- gpu_stats()$bytes_in_use
  moved <- traffic({
    y <- sweep(pmax(x, x * x - 1), 3, 1:50, "*") - 1
    total <- sum(y)
  })
  expect_identical(total, sum(3 * 1:50 - 1) * 65 * 31)
  expect_lt(moved$up + moved$down, 1000)
  expect_lt(gpu_stats()$bytes_in_use - before, length(x))
})

test_that("summaries, sorting and searching follow base R", {
  set.seed(4)
  summaries <- function(x) {
    list(
      sum(x), sum(x, x, na.rm = TRUE), prod(x > -9, na.rm = TRUE), range(x, na.rm = TRUE), max(x),
      any(x > 3), all(x > 3), anyNA(x), mean(x, na.rm = TRUE), mean(x, 0.2, TRUE),
      median(x, TRUE), quantile(x, na.rm = TRUE), sort(x), order(x), which.max(x), which.min(x),
      which(x > 0), which(x > 0, arr.ind = TRUE)
    )
  }
  for (a in array_of_each_type(c(65, 3, 23), 1)) expect_like_base(summaries, a)
  expect_like_base(summaries, array(numeric(), c(2, 0, 3)))
  a <- numbered_array(c(31, 29, 37))
  expect_like_base(summaries, a)
  x <- as.gpuArray(a)
  expect_lt(traffic(summaries(x))$down, length(x) / 8)
})

test_that("all.equal() compares on the device", {
  set.seed(5)
  a <- numbered_array(c(20, 20, 20), 3)
  for (b in list(a, a * 1.01, unname(a), replace(a, 3, NA), a[, , -1], a[, , 1], c(a))) {
    expect_like_base(function(x, y) list(all.equal(x, y), all.equal(y, x)), a, b)
  }
  x <- as.gpuArray(a)
  expect_lt(traffic(all.equal(x, x * 1.01))$down, 100)
})
