symmetric_matrix <- function(n) {
  x <- random_matrix(n) # nolint: object_usage_linter.
  x + t(x)
}

values_by_page <- function(a) {
  values <- function(x) eigen(x, symmetric = TRUE, only.values = TRUE)$values
  by_page(or_na(values, nrow(a), 1), a) # nolint: object_usage_linter.
}

as_columns <- function(values) array(as.vector(values), c(nrow(values), 1, ncol(values)))

test_that("each page gets eigen()'s values, and orthonormal vectors for them", {
  set.seed(1)
  on_each_route(function() {
    for (n in c(1, 2, 3, 8, 24, 32, 33, 65, 129)) {
      a <- pages_of(if (n <= 33) 19 else 3, symmetric_matrix, n)
      a[, , 2] <- diag(rep(c(1, 0), length.out = n), n)
      a[, , 3] <- 0
      lower <- replace(a, rep(upper.tri(diag(n)), dim(a)[[3]]), 1e200)
      expect_no_detours(got <- plain(batch_eigen(as.gpuArray(lower))), n)
      want <- values_by_page(a)
      expect_pages(as_columns(got$values), want)
      expect_pages(by_page(crossprod, got$vectors), array(diag(n), dim(a)))
      expect_pages(by_page(function(v, d) v %*% (c(d) * t(v)), got$vectors, want), a)

      only <- batch_eigen(lower, only.values = TRUE)
      expect_named(only, c("values", "vectors"))
      expect_null(only$vectors)
      expect_pages(as_columns(only$values), want)
    }
  })
})

test_that("pages of any scale are decomposed, and those that are not finite fail alone", {
  set.seed(2)
  on_each_route(function() {
    for (n in c(1, 5, 40)) {
      good <- symmetric_matrix(n)
      a <- stacked(c(awkward_pages(good)[-12], list(replace(good, n * n - n + 1, NA))))
      got <- plain(batch_eigen(as.gpuArray(a), on_failure = "NA"))
      expect_pages(as_columns(got$values), values_by_page(a), 1e-10)
      bad <- c(4L, 5L, 7L, 8L, 13L)
      expect_identical(which(apply(got$vectors, 3, anyNA)), bad)
      expect_equal(abs(got$vectors[, , 11]), abs(got$vectors[, , 1]))
      error <- expect_error(
        batch_eigen(a), "Page 4: infinite or missing values", class = "gpumat_argument_error"
      )
      expect_identical(error$pages, bad)
    }
  })
})

test_that("hard and badly scaled pages are decomposed as accurately as by LAPACK", {
  set.seed(3)
  for (n in c(6, 31, 50)) {
    good <- symmetric_matrix(n)
    scaled <- lapply(c(-70, -20, -8, 8, 20, 70), function(digits) good * 10^digits)
    pages <- c(lapply(hard_matrices(n), function(x) x + t(x)), scaled)
    got <- batch_eigen(pages)
    for (k in seq_along(pages)) {
      error <- function(values, vectors) {
        residual <- pages[[k]] %*% vectors - vectors * rep(values, each = n)
        max(abs(residual) / max(abs(values)), abs(crossprod(vectors) - diag(n)))
      }
      lapack <- max(do.call(error, unclass(eigen(pages[[k]], TRUE))), 25 * .Machine$double.eps)
      expect_as_accurate(error(got$values[, k], got$vectors[, , k]), lapack, paste(n, k))
    }
  }
})

test_that("more pages than cuSOLVER takes at once are all decomposed", {
  count <- 40001
  a <- array(rbind(seq_len(count), 1, 1, seq_len(count)), c(2, 2, count))
  expect_equal(batch_eigen(a, TRUE)$values, rbind(seq_len(count) + 1, seq_len(count) - 1))
})
