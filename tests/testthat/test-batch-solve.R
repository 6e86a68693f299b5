test_that("each page is solved as solve() does it, at every order, by the batched routine", {
  set.seed(1)
  for (n in batch_orders) {
    a <- pages_of(page_count(n), general_matrix, n)
    sides <- if (n <= 129) unique(c(1, 2, 8, 9, 16, 17, 32, 33, n)) else c(1, 33)
    b <- pages_of(page_count(n), random_matrix, n, max(sides))
    x <- by_page(solve, a, b)
    on_device <- as.gpuArray(a)
    expect_no_detours(order = n, {
      for (m in sides) {
        got <- batch_solve(on_device, as.gpuArray(b[, seq_len(m), , drop = FALSE]))
        expect_pages(got, x[, seq_len(m), , drop = FALSE], 1e-11)
      }
      expect_pages(batch_solve(on_device), by_page(solve, a), 1e-11)
    })
  }
})

test_that("large pages take as many right-hand sides as they have rows", {
  set.seed(2)
  for (n in c(385, 700)) {
    a <- pages_of(2, general_matrix, n)
    b <- pages_of(2, random_matrix, n)
    expect_no_detours(expect_pages(batch_solve(a, b), by_page(solve, a, b), 1e-11), n)
  }
})

test_that("a small page takes a great many right-hand sides", {
  set.seed(2)
  for (n in c(1, 3, 17, 32)) {
    a <- pages_of(2, general_matrix, n)
    b <- pages_of(2, random_matrix, n, 1003)
    expect_no_detours(order = n, {
      expect_batch(batch_solve, solve, a, b)
      expect_batch(batch_backsolve, backsolve, a, b, tolerance = 1e-9)
    })
  }
})

test_that("the largest batched order works, as do more mid-size pages than processors", {
  set.seed(2)
  for (size in list(c(min(gpumat:::cpp_batch_routes()$largest_order, 1536), 2), c(301, 150))) {
    n <- size[[1]]
    a <- as.gpuArray(pages_of(2, general_matrix, n))[, , rep_len(1:2, size[[2]])]
    want <- as.gpuArray(pages_of(2, random_matrix, n, 19))[, , rep_len(1:2, size[[2]])]
    definite <- batch_crossprod(a)
    expect_no_detours(order = n, {
      expect_lt(max(abs(batch_solve(a, batch_matmul(a, want)) - want)), 1e-9)
      r <- batch_chol(definite)
    })
    expect_lt(max(abs(batch_crossprod(r) - definite)) / max(definite), 1e-14)
  }
})

test_that("any number of pages is solved on every route", {
  set.seed(3)
  on_each_route(function() {
    for (n in c(5, 24, 25, 65)) {
      for (count in c(1, 2, 17, if (n == 5) 531)) {
        a <- pages_of(count, general_matrix, n)
        expect_batch(batch_solve, solve, a, pages_of(count, random_matrix, n, 3))
        expect_batch(batch_solve, solve, a)
      }
    }
  })
  a <- pages_of(4, general_matrix, 25)
  expect_equal(with_route(detours(batch_solve(a)), 24L)[["singly"]], 4)
})

test_that("a single matrix or vector serves for every page", {
  set.seed(4)
  on_each_route(function() {
    for (n in c(1, 6, 40, 65)) {
      a <- pages_of(19, general_matrix, n)
      b <- pages_of(19, random_matrix, n, 3)
      v <- rnorm(n)
      expect_batch(batch_solve, solve, a, page(b, 1))
      expect_batch(batch_solve, solve, page(a, 1), page(b, 1))
      expect_batch(batch_solve, solve, page(a, 1))
      expect_equal(detours(expect_batch(batch_solve, solve, page(a, 1), b))[["singly"]], 0)
      expect_equal(batch_solve(a, v), matrix(by_page(solve, a, v), n))
      expect_equal(as.matrix(batch_solve(as.gpuArray(a), v)), matrix(by_page(solve, a, v), n))
    }
  })
})

test_that("rows are exchanged as they need to be, with ties or without", {
  set.seed(5)
  for (n in c(2, 4, 8, 16, 32, 64, 128)) {
    hadamard <- Reduce(kronecker, rep(list(matrix(c(1, 1, 1, -1), 2)), log2(n)))
    a <- stacked(list(
      hadamard, hadamard[sample.int(n), ], diag(n)[n:1, ], diag(n)[sample.int(n), ],
      diag(n)[c(2:n, 1), ] + diag(1e-20, n)
    ))
    expect_no_detours(order = n, {
      expect_batch(batch_solve, solve, a, random_matrix(n, 2))
      expect_batch(batch_solve, solve, a)
      expect_equal(batch_det(a), apply(a, 3, det))
    })
  }
  # With a tie going to the first row, as in LAPACK, no row moves and every step is exact.
  for (n in c(7, 20, 31, 50)) {
    growing <- diag(n) - lower.tri(diag(n))
    growing[, n] <- 1
    expect_identical(c(batch_solve(growing, growing[, n])), as.numeric(seq_len(n) == n))
  }
})

test_that("backward errors on hard matrices are at LAPACK's level", {
  set.seed(6)
  backward_error <- function(a, x, b) norm(b - a %*% x, "1") / norm(a, "1") / norm(x, "1")
  for (n in c(8, 23, 32, 61, 130)) {
    hard <- hard_matrices(n)
    b <- random_matrix(n, 9)
    x <- batch_solve(hard, b, tol = 0, on_failure = "NA")
    inverses <- batch_solve(hard, tol = 0, on_failure = "NA")
    for (name in names(hard)) {
      a <- hard[[name]]
      want <- or_na(solve, n)(a, tol = 0)
      # Rounding decides whether the pivots of these reach zero.
      if (name %in% c("hilbert", "rank_deficient") && anyNA(c(want, x[, , name]))) next
      expect_as_accurate(
        backward_error(a, x[, , name], b), backward_error(a, solve(a, b, tol = 0), b), name
      )
      expect_as_accurate(
        backward_error(a, inverses[, , name], diag(n)), backward_error(a, want, diag(n)), name
      )
    }
  }
})

test_that("awkward pages get base R's answers, and leave their neighbours alone", {
  set.seed(7)
  on_each_route(function() {
    for (n in c(1, 3, 8, 13, 24, 32, 33, 70)) {
      a <- stacked(awkward_pages(general_matrix(n)))
      # The last matrix but one is at the edge of overflow, where the order of sums decides.
      a <- a[, , -12, drop = FALSE]
      b <- random_matrix(n, 2)
      lenient <- function(...) batch_solve(..., on_failure = "NA")
      expect_batch(lenient, or_na(solve, n, 2), a[, , -9, drop = FALSE], b, tolerance = 1e-11)
      expect_batch(lenient, or_na(solve, n), a[, , -9, drop = FALSE], tolerance = 1e-11)
      # With subnormal pivots, LAPACKs differ; the page is treated as a gpuMatrix would be.
      single <- function(a, b) as.matrix(solve(as.gpuMatrix(a), b))
      expect_batch(lenient, or_na(single, n, 2), a, b, tolerance = 1e-11)
    }
  })
})

test_that("a right-hand side that is not finite spoils only its own column", {
  set.seed(8)
  for (n in c(4, 20, 40)) {
    a <- pages_of(5, general_matrix, n)
    b <- pages_of(5, random_matrix, n, 3)
    b[1, 2, 2] <- NA
    b[n, 3, 4] <- NaN
    expect_batch(batch_solve, solve, a, b)
    expect_batch(batch_solve, solve, page(a, 1), b)
  }
})

test_that("one error names the singular pages, with base R's cause for the first", {
  set.seed(9)
  on_each_route(function() {
    for (n in c(3, 30, 40)) {
      a <- pages_of(23, general_matrix, n)
      bad <- c(2L, 3L, 7L, 8L, 15L, 22L, 23L)
      a[, 2, bad[-2]] <- 0
      a[, 1, 3] <- a[, 1, 3] * 1e-30
      cause <- tryCatch(solve(a[, , 2]), error = conditionMessage)
      for (x in list(a, as.gpuArray(a))) {
        error <- expect_error(batch_solve(x, rnorm(n)), class = "gpumat_singular_error")
        expect_identical(error$pages, bad)
        listed <- "7 of 23 pages failed [2, 3, 7, 8, 15, ...]. Page 2:"
        expect_identical(conditionMessage(error), paste(listed, cause))
        expect_identical(conditionCall(error), quote(batch_solve(x, rnorm(n))))
        expect_error(batch_solve(x[, , 3:8]), "Page 1: system is computationally singular")
        blanked <- plain(batch_solve(x, on_failure = "NA"))
        expect_identical(c(blanked[, , bad]), rep(NA_real_, n * n * 7))
        expect_pages(blanked[, , -bad], by_page(solve, a[, , -bad]))
      }
    }
  })
  error <- expect_error(
    batch_solve(list(p = diag(2), q = diag(0, 2))), "^page 2 \\('q'\\) of 2 failed: Lapack"
  )
  expect_identical(error$pages, c(q = 2L))
})

test_that("a single matrix that is singular or not finite is so for every page", {
  b <- array(1, c(2, 3, 9))
  for (x in list(b, as.gpuArray(b))) {
    expect_identical(expect_error(batch_solve(matrix(1, 2, 2), x), "exactly singular")$pages, 1:9)
    expect_error(batch_solve(diag(c(1, 1e-20)), x), "9 of 9 .* computationally singular")
    expect_identical(plain(batch_solve(matrix(1, 2, 2), x, on_failure = NA)), b * NA)
    expect_pages(
      batch_solve(diag(c(1, NaN)), x, on_failure = "NA"),
      by_page(or_na(solve, 2, 3), diag(c(1, NaN)), b)
    )
  }
})

test_that("nearly singular pages get base R's verdict, without being taken one by one", {
  set.seed(10)
  for (n in c(2, 8, 19, 40)) {
    a <- pages_of(150, function() with_singular_values(10^seq(0, -runif(1, 5, 8), length.out = n)))
    reciprocals <- apply(a, 3, rcond)
    for (tol in c(1e-6, 1e-7, 1e-8)) {
      counts <- detours({
        x <- batch_solve(a, rnorm(n), tol = tol, on_failure = "NA")
        inverses <- batch_solve(as.gpuArray(a), tol = tol, on_failure = "NA")
      })
      expect_identical(is.na(x[1, ]), reciprocals < tol)
      expect_identical(is.na(as.array(inverses)[1, 1, ]), reciprocals < tol)
      if (is_batched(n)) expect_equal(counts[["singly"]], 0)
    }
  }
  nearly <- array(diag(c(1, 1e-20)), c(2, 2, 3))
  for (tol in c(0, -1, 1e-25)) expect_equal(batch_solve(nearly, 1:2, tol = tol)[2, ], rep(2e20, 3))
  expect_error(batch_solve(0 * nearly, tol = 0), "exactly singular")
})

test_that("determinants are those of determinant(), at every order", {
  set.seed(11)
  for (n in batch_orders) {
    a <- pages_of(page_count(n), random_matrix, n)
    want <- apply(a, 3, function(x) unlist(determinant(x)))
    expect_no_detours(got <- batch_det(as.gpuArray(a), logarithm = TRUE), n)
    expect_equal(got$modulus, want["modulus", ], tolerance = 1e-10)
    expect_identical(got$sign, as.integer(want["sign", ]))
  }
})

test_that("singular and awkward pages have determinants too, however many there are", {
  set.seed(12)
  on_each_route(function() {
    for (n in c(1, 4, 17, 33)) {
      good <- general_matrix(n)
      a <- stacked(c(awkward_pages(good)[-c(9, 12)], list(replace(good, seq_len(n), 0))))
      for (chosen in list(1:12, rep(c(1:3, 12), 70), rep(1:12, 11))) {
        x <- a[, , chosen, drop = FALSE]
        want <- apply(x, 3, function(one) unlist(determinant(one)))
        for (given in list(x, as.gpuArray(x))) {
          expect_equal(batch_det(given), apply(x, 3, det))
          expect_equal(
            batch_det(given, TRUE),
            list(modulus = want["modulus", ], sign = as.integer(want["sign", ]))
          )
        }
      }
      single <- determinant(as.gpuMatrix(good * 1e-310))
      expect_equal(batch_det(good * 1e-310, TRUE)$modulus, c(single$modulus))
    }
  })
})
