test_that("summaries of all elements match base R", {
  for (x in summarised_inputs()) {
    for (f in c(sum, prod, min, max, range, any, all, mean, median)) {
      for (skips in c(FALSE, TRUE)) {
        expect_like_base(function(x) f(x, na.rm = skips), x)
      }
    }
    expect_like_base(function(x) list(anyNA(x), which.max(x), which.min(t(x))), x)
    expect_like_base(function(x) range(x, finite = TRUE), x)
    for (trim in c(0.2, 0.5)) expect_like_base(function(x) mean(x, trim, na.rm = TRUE), x)
    for (type in c("O", "i", "F", "M", "2", "x")) expect_like_base(norm, x, type)
  }
})

test_that("a summary takes several arguments", {
  m <- matrix(c(Inf, -Inf, NA, 2), 2)
  for (f in c(sum, prod, min, max, range, any, all)) {
    for (other in list(1L, NA, matrix(1:4, 2), NULL, "a")) {
      expect_like_base(f, m, other)
      expect_like_base(function(x, y) f(x, y, na.rm = TRUE), m, other)
      expect_like_base(f, m > 0, other)
    }
  }
})

test_that("margins match base R", {
  for (x in summarised_inputs()) {
    for (f in c(rowSums, colSums, rowMeans, colMeans)) {
      expect_like_base(function(x) list(f(x), f(x, na.rm = TRUE), f(t(x) * 2)), x)
    }
    for (margin in list(NULL, 1, 2, 1:2)) {
      expect_like_base(function(x) list(marginSums(x, margin), prop.table(abs(x), margin)), x)
    }
    group <- sample(c("b", "a", "c", NA), nrow(x), TRUE)
    expect_like_base(rowsum, x, group)
    expect_like_base(function(x) rowsum(x, factor(group, letters), FALSE, TRUE), x)
    for (ties in c("first", "last")) expect_like_base(max.col, x, ties)
  }
  expect_like_base(rowSums, diag(2), FALSE, 2)
  expect_like_base(rowsum, diag(2), 1:3)
})

test_that("apply() matches base R", {
  functions <- c(sum, mean, prod, min, max, range, var, sd, median, any, all)
  for (x in summarised_inputs()) {
    if (length(x) > 2000) next
    if (length(x) == 35) names(dimnames(x)) <- if (!is.null(dimnames(x))) c("u", "v")
    for (margin in 1:2) {
      for (f in functions) {
        expect_like_base(function(x) apply(x, margin, f), x)
        expect_like_base(function(x) apply(x, margin, f, na.rm = TRUE), x)
      }
      for (f in c(which.min, which.max, cumsum, rev)) {
        expect_like_base(function(x) apply(x, margin, f), x)
      }
    }
  }
  m <- with_labels(diag(3), margins = c("u", "v"))
  expect_like_base(function(x) list(apply(x, "v", "sum"), apply(x, 1:2, sum)), m)
  expect_like_base(function(x) apply(x, 1, sum, 2), m)
  expect_like_base(function(x) {
    sum <- function(v) 7
    list(apply(x, 1, sum), apply(x, 1, "sum"))
  }, m)
})

test_that("running statistics and differences match base R", {
  for (x in c(summarised_inputs(), list(random_matrix(1501, 301) / 1e3 + 1))) {
    for (f in c(cumsum, cumprod, cummin, cummax, diff)) expect_like_base(f, x)
    expect_like_base(diff, x, 2, 2)
  }
  expect_like_base(function(x) apply(x, 2, cumsum), random_matrix(9001, 3))
  expect_like_base(diff, diag(3), 0)
})

test_that("sorting matches base R", {
  for (x in c(summarised_inputs(), list(matrix(c(0, -0, 0, -Inf, NaN, NA, -0, Inf))))) {
    for (na_last in c(TRUE, FALSE, NA)) {
      for (down in c(FALSE, TRUE)) {
        expect_like_base(function(x) 1 / sort(x, down, na_last), x, .tolerance = 0)
        expect_like_base(function(x) order(x, na.last = na_last, decreasing = down), x)
      }
      expect_like_base(function(x) order(x > 0, rev(x), na.last = na_last), x)
    }
    expect_like_base(function(x) order(x > 0, x, decreasing = c(TRUE, FALSE)), x)
    expect_like_base(function(x) list(which(x > 0), which(x > 0, arr.ind = TRUE)), x)
    expect_like_base(quantile, x)
    for (type in 1:9) {
      expect_like_base(function(x) quantile(x, c(0:10 / 10, 0.999), TRUE, type = type), x)
    }
    expect_like_base(function(x) quantile(x, c(NA, 0.5), na.rm = TRUE, names = FALSE), x)
  }
  expect_like_base(order, diag(2), 1:3)
  expect_like_base(order, diag(2), letters[4:1])
  expect_like_base(quantile, diag(2), 2)
  expect_like_base(which, diag(2))
})

test_that("max.col() uses the random numbers that base R does", {
  set.seed(2)
  rounded <- round(random_matrix(300, 6, special = TRUE), 1)
  for (x in list(rounded, rounded + runif(1800) / 1e5, rounded > 0, matrix(-Inf, 9, 3))) {
    expect_like_base(function(x) {
      set.seed(3)
      list(max.col(x), runif(1))
    }, x, .tolerance = 0)
  }
})

test_that("sums are compensated and repeatable", {
  values <- c(0.1, 1 / 3, 1e8 + 0.7, -1e-300, 1e300)
  x <- gpuMatrix(values, 100003, 5, byrow = TRUE)
  expect_identical(colMeans(x), values)
  expect_identical(rowMeans(t(x) + 0), values)
  expect_identical(mean(x[, 1, drop = FALSE]), 0.1)
  expect_identical(apply(x, 2, var), numeric(5))
  expect_true(all(is.nan(scale(x))))
  cancelling <- gpuMatrix(c(1e17, 1, -1e17), 3000, 2)
  expect_identical(c(sum(cancelling), colSums(cancelling)), c(2000, 1000, 1000))
  expect_identical(cumsum(cancelling)[6000], 2000)
  expect_like_base(function(x) list(sum(x), mean(x), cumsum(x)), matrix(c(1e308, 1e308, -1e308)))
  expect_like_base(function(x) list(prod(x), cumprod(x)), matrix(c(1e300, 1e300, 1e-300, 1e-299)))
  for (size in c(1e200, 1e-200)) expect_like_base(norm, matrix(size * 1:4), "F")
  set.seed(4)
  y <- as.gpuMatrix(random_matrix(1201, 403) * 10^sample(-30:30, 1201, TRUE))
  results <- replicate(5, c(sum(y), rowSums(y), colSums(y), cumsum(y)[484003]), simplify = FALSE)
  expect_length(unique(results), 1L)
})

test_that("a chain and its reduction take no memory", {
  x <- gpu_sync(gpuMatrix(1:90000 / 9e4, 300, 300))
  before <- gpu_gc()$bytes_in_use
  chain <- function(x) sum(exp(-(x - t(x))^2) * (x > 0.5) / 1:300)
  total <- chain(x)
  sums <- colSums(tanh(sweep(x, 2, 1:300))[-1, ]^2)
  expect_lt(gpu_stats()$bytes_in_use - before, 8 * 2000)
  expect_equal(total, chain(as.matrix(x)))
  expect_equal(sums, colSums(tanh(sweep(as.matrix(x), 2, 1:300))[-1, ]^2))
})

test_that("all.equal() and isSymmetric() match base R", {
  m <- definite_matrix(6)
  others <- list(
    m, m + 1e-10, m * 1.01, replace(m, 3, NA), replace(m, 3, Inf), replace(m, 3, 0), 0 * m,
    with_labels(m), with_labels(m, "a", "a"), structure(m, note = 1), m[-1, ], m > 1, c(m), "a",
    replace(m, 2, m[2] + 1e-12), matrix(1:36, 6)
  )
  for (x in Filter(is.matrix, others)) {
    expect_like_base(isSymmetric, x)
    expect_like_base(function(x) isSymmetric(x, tol = 0.1, check.attributes = FALSE), x)
    for (y in others) {
      expect_like_base(all.equal, x, y)
      expect_like_base(function(y, x) all.equal(y, x, 1e-3, check.attributes = FALSE), y, x)
    }
    expect_like_base(function(x) all.equal(x, m, scale = 2), x)
    expect_like_base(function(x) all.equal(x, m, countEQ = TRUE), x)
  }
})

test_that("every way of sharing out a reduction counts each element once", {
  set.seed(5)
  extents <- c(1, 3, 9, 33, 130, 1025, 4100, 33001, 270001)
  for (rows in extents) {
    for (cols in extents[extents * rows < 1.2e6]) {
      expect_like_base(.tolerance = 0, function(x) {
        lapply(list(x, t(x) * 1), function(y) {
          list(sum(y), rowSums(y), colSums(y), which.max(y), max.col(y, "last"), cumsum(y))
        })
      }, matrix(sample.int(1000, rows * cols, TRUE) + 0.5, rows))
    }
  }
})

test_that("variances keep their accuracy beside a large mean or an outlier", {
  set.seed(5)
  noise <- round(rnorm(20001) * 1024) / 1024
  x <- as.gpuMatrix(cbind(noise + 2^40, noise * 2^500, c(1e9, noise[-1]), deparse.level = 0))
  want <- c(var(noise), var(noise) * 2^1000, var(c(1e9, noise[-1])))
  expect_equal(apply(x, 2, var) / want, rep(1, 3), tolerance = 1e-14)
  expect_equal(apply(t(x), 1, sd) / sqrt(want), rep(1, 3), tolerance = 1e-14)
  expect_like_base(function(x) apply(x, 2, var), cbind(c(1e308, -1e308, 0), c(1e154, -1e154, 0)))
  wide <- cbind(rep(c(-5e153, 5e153), 1500), c(numeric(2999), 1e155))
  spreads <- function(x) c(apply(x, 2, var), apply(t(x), 1, sd))
  expect_each_like_base(spreads, wide, .tolerance = 1e-13)
})

test_that("only the CPU keeps a variable's exp() while summing its margins", {
  set.seed(6)
  m <- random_matrix(200)
  x <- gpu_sync(as.gpuMatrix(m))
  e <- exp(x)
  before <- gpu_gc()$bytes_in_use
  kept <- function() gpu_stats()$bytes_in_use - before >= 8 * length(m)
  expect_equal(rowSums(exp(x)), rowSums(exp(m)))
  expect_false(kept())
  expect_equal(rowSums(e), rowSums(exp(m)))
  expect_identical(kept(), gpu_backend() == "cpu")
})
