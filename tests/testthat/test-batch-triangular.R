# Well conditioned whichever triangle is read.
two_triangles <- function(n) matrix(rnorm(n * n), n) / n + diag(sample(c(-2, 2), n, TRUE), n)

test_that("each page gets chol()'s factor, at every order, from the batched routine", {
  set.seed(1)
  for (n in batch_orders) {
    a <- pages_of(page_count(n), definite_matrix, n)
    want <- by_page(chol, a)
    a[rep(lower.tri(diag(n)), page_count(n))] <- NA
    expect_no_detours(got <- as.array(batch_chol(as.gpuArray(a))), n)
    expect_pages(got, want)
    expect_true(all(got[rep(lower.tri(diag(n)), page_count(n))] == 0))
  }
})

test_that("Cholesky's backward errors are at LAPACK's level", {
  set.seed(2)
  for (n in c(8, 23, 32, 61, 130)) {
    hard <- hard_matrices(n)[c("condition_1e7", "scaled_columns")]
    a <- c(lapply(hard, crossprod), list(huge = definite_matrix(n) * 1e300))
    a$tiny <- definite_matrix(n) * 1e-300
    r <- batch_chol(a)
    for (name in names(a)) {
      error <- function(r) norm(crossprod(r) - a[[name]], "1") / norm(a[[name]], "1")
      expect_as_accurate(error(r[, , name]), error(chol(a[[name]])), name)
    }
  }
})

test_that("indefinite and awkward pages fail as in chol(), and alone", {
  set.seed(3)
  on_each_route(function() {
    for (n in c(1, 3, 8, 13, 24, 32, 33, 70)) {
      good <- definite_matrix(n)
      a <- stacked(c(list(good, replace(good, n * n, -1), -good), awkward_pages(good)))
      lenient <- function(x) batch_chol(x, on_failure = "NA")
      expect_batch(lenient, or_na(chol, n), a, tolerance = 1e-10)
      error <- expect_error(batch_chol(a), class = "gpumat_indefinite_error")
      expect_identical(error$pages, which(apply(a, 3, function(x) {
        inherits(try(chol(x), silent = TRUE), "try-error")
      })))
      cause <- tryCatch(chol(a[, , 2]), error = conditionMessage)
      expect_match(conditionMessage(error), paste("Page 2:", cause), fixed = TRUE)
    }
  })
})

test_that("each page is substituted as backsolve() does it, at every order", {
  set.seed(4)
  for (n in batch_orders) {
    full <- pages_of(page_count(n), two_triangles, n)
    sides <- if (n <= 65) c(1, 8, 9, 16, 17, 32, 33) else c(1, 33)
    b <- pages_of(page_count(n), random_matrix, n, 33)
    for (upper in c(TRUE, FALSE)) {
      unread <- if (upper) lower.tri(diag(n)) else upper.tri(diag(n))
      r <- as.gpuArray(replace(full, rep(unread, page_count(n)), NaN))
      for (transpose in c(TRUE, FALSE)) {
        x <- by_page(function(r, b) backsolve(r, b, n, upper, transpose), full, b)
        expect_no_detours(order = n, for (m in sides) {
          got <- batch_backsolve(r, b[, seq_len(m), , drop = FALSE], upper, transpose)
          expect_pages(got, x[, seq_len(m), , drop = FALSE])
        })
      }
    }
  }
})

test_that("a single triangle or right-hand side serves for all, and extra rows are ignored", {
  set.seed(5)
  on_each_route(function() {
    for (n in c(1, 7, 40)) {
      r <- pages_of(11, function() rbind(two_triangles(n), NA))
      b <- pages_of(11, random_matrix, n + 2, 3)
      for (upper in c(TRUE, FALSE)) {
        batched <- function(r, x) batch_backsolve(r, x, upper, transpose = !upper)
        single <- function(r, x) backsolve(r, x, upper.tri = upper, transpose = !upper)
        expect_batch(batched, single, r, b)
        expect_batch(batched, single, page(r, 1), b)
        expect_batch(batched, single, r, page(b, 1))
      }
      expect_equal(batch_backsolve(r, b[, 1, 1]), matrix(by_page(backsolve, r, b[, 1, 1]), n))
    }
  })
})

test_that("singular and awkward triangles fail as in backsolve(), and alone", {
  set.seed(6)
  on_each_route(function() {
    for (n in c(1, 3, 16, 24, 33, 70)) {
      good <- two_triangles(n)
      r <- stacked(c(list(good, replace(good, n * n, 0)), awkward_pages(good)[-c(9, 12)]))
      b <- pages_of(13, random_matrix, n, 2)
      lenient <- function(...) batch_backsolve(..., on_failure = "NA")
      expect_batch(lenient, or_na(backsolve, n, 2), r, b)
      for (k in c(2, 6)) expect_batch(lenient, or_na(backsolve, n, 2), page(r, k), b)
      error <- expect_error(batch_backsolve(r, b), class = "gpumat_singular_error")
      expect_identical(error$pages, c(2L, 4L))
      cause <- tryCatch(backsolve(page(r, 2), page(b, 2)), error = conditionMessage)
      expect_match(conditionMessage(error), cause, fixed = TRUE)
      expect_identical(expect_error(batch_backsolve(r, b[, 0, , drop = FALSE]))$pages, c(2L, 4L))
      expect_identical(expect_error(batch_backsolve(page(r, 2), b))$pages, 1:13)
    }
  })
})
