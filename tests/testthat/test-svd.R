# nolint start: object_usage_linter.
# Vectors beyond the shorter side are arbitrary, so only their number is kept.
comparable_svd <- function(x, ..., f = svd) {
  result <- f(x, ...)
  fixed <- function(vectors) {
    list(dim(vectors), with_signs_fixed(vectors)[, seq_len(min(dim(x), ncol(vectors)))])
  }
  if (!is.null(result[["vt"]])) result$vt <- t(result$vt)
  result[-1L] <- lapply(result[-1L], fixed)
  result
}

svd_errors <- function(x, result) {
  kept <- seq_along(result$d)
  c(
    residual = relative_error(host(result$u)[, kept] %*% (result$d * t(host(result$v)[, kept])), x),
    u = orthogonality_error(result$u), v = orthogonality_error(result$v)
  )
}

expect_accurate_svd <- function(x, label, ...) {
  want <- base::svd(x, ...)
  got <- svd(as.gpuMatrix(x), ...)
  reference <- max(svd_errors(x, want), deflation_error)
  expect_as_accurate(max(svd_errors(x, got)), reference, label)
  expect_true(!is.unsorted(rev(got$d)) && min(got$d) >= 0, label = label)
  for (d in list(got$d, svd(as.gpuMatrix(x), 0, 0)$d)) {
    expect_as_accurate(relative_error(cbind(d), cbind(want$d)), reference, label)
  }
}

# Rounding does not give these full rank.
patterned_matrices <- function(n) {
  x <- random_matrix(n)
  list(
    centred = x - rep(colMeans(x), each = n),
    empty_lines = x * (row(x) > 3) * (col(x) %% 7 > 0),
    repeated_rows = x[rep_len(1:5, n), ],
    shift = (row(x) == col(x) + 1) + 0,
    one_element = replace(x * 0, 2, 1),
    identity = diag(n)
  )
}
# nolint end

test_that("svd() and La.svd() give base R's results for every shape and number of vectors", {
  set.seed(1)
  shapes <- list(c(1, 1), c(1, 5), c(5, 1), c(6, 6), c(9, 4), c(4, 9), c(65, 65), c(35, 67))
  inputs <- lapply(shapes, function(shape) with_labels(random_matrix(shape[1], shape[2])))
  on_each_route(function() {
    for (x in inputs) {
      for (f in list(svd, La.svd)) {
        expect_like_base(comparable_svd, x, f = f, .tolerance = 1e-10)
        for (counts in list(c(0, 0), c(0, 2), c(1, 0), c(2, 3), dim(x), c(99, 1), c(0, 99))) {
          expect_like_base(comparable_svd, x, counts[1], counts[2], f = f, .tolerance = 1e-10)
        }
      }
    }
  })
})

test_that("svd() takes any storage type, and deferred matrices", {
  set.seed(2)
  on_each_route(function() {
    for (type in storage_types) {
      for (x in list(random_matrix(40, 40, type), random_matrix(50, 7, type))) {
        expect_like_base(comparable_svd, x, .tolerance = 1e-10)
        expect_like_base(function(x) comparable_svd(t(x)), x, .tolerance = 1e-10)
        expect_like_base(function(x) list(comparable_svd(x + 1), x), x, .tolerance = 1e-10)
      }
    }
  })
})

test_that("svd() fails as base R does", {
  x <- matrix(c(2, 1, 5, 3, 7, 4), 3)
  bad <- c(
    lapply(c(NA, NaN, Inf, -Inf), function(element) replace(x, 5, element)),
    list(matrix(c(1L, NA), 2), matrix(NA), matrix(0, 0, 3), matrix(0, 3, 0))
  )
  for (f in list(svd, La.svd)) {
    for (m in bad) expect_like_base(f, m)
    for (nu in list(-1, 1.5, NA, "a", TRUE, NULL, Inf, 1e10)) {
      expect_like_base(comparable_svd, x, nu, f = f)
    }
  }
  for (m in bad) expect_like_base(norm, m, "2")
  expect_like_base(svd, x, LINPACK = TRUE)
})

test_that("svd() is as accurate as LAPACK on hard matrices", {
  set.seed(3)
  inputs <- c(
    hard_matrices(65), patterned_matrices(65), hard_matrices(90, 40),
    lapply(hard_matrices(70, 33), t), hard_matrices(2600, 40)
  )
  on_each_route(function() {
    for (k in seq_along(inputs)) {
      expect_accurate_svd(inputs[[k]], paste(names(inputs)[k], toString(dim(inputs[[k]]))))
    }
  })
})

test_that("the full set of vectors is orthogonal", {
  set.seed(4)
  inputs <- hard_matrices(150, 36)[c("condition_1e7", "rank_deficient")]
  on_each_route(function() {
    for (x in inputs) {
      expect_accurate_svd(x, "tall", nu = 150)
      expect_accurate_svd(t(x), "wide", nv = 150)
    }
  })
})

test_that("the polar route serves matrices of any rank but zero", {
  set.seed(5)
  by_polar <- function(x) with_route(gpumat:::cpp_svd(as.gpuMatrix(x), 1L, 1L)$by_polar, 64L)
  inputs <- c(hard_matrices(130), patterned_matrices(130), hard_matrices(130, 50))
  expect_identical(names(Filter(Negate(by_polar), inputs)), character())
  zeros <- matrix(0, 40, 40)
  expect_false(by_polar(zeros))
  on_each_route(function() {
    result <- svd(as.gpuMatrix(zeros))
    expect_identical(result$d, numeric(40))
    expect_lt(orthogonality_error(result$u), 1e-15)
  })
})

test_that("svd() makes do with less memory than the polar route needs", {
  skip_if(gpu_backend() == "cuda", "the limit is set for LAPACK's workspace")
  got <- with_limit(8 * 8 * 300^2, {
    gpumat:::cpp_force_route(128L, FALSE)
    gpumat:::cpp_svd(as.gpuMatrix(diag(300:1 / 2)), 1L, 1L)[c("d", "by_polar")]
  })
  expect_equal(got, list(d = 300:1 / 2, by_polar = FALSE))
})

test_that("singular values keep their digits at the ends of the range", {
  set.seed(6)
  on_each_route(function() {
    for (scale in c(1e-310, 1e-300, 1e-130, 1, 1e130, 1e306)) {
      for (x in list(random_matrix(33), random_matrix(50, 3), random_matrix(1, 9))) {
        expect_like_base(function(x) svd(x)$d, x * scale)
        expect_like_base(norm, x * scale, "2")
      }
    }
  })
})

test_that("the spectral norm is base R's", {
  set.seed(7)
  for (x in c(hard_matrices(70, 40), list(matrix(0, 3, 2), matrix(-3L), diag(3) > 0))) {
    expect_like_base(norm, x, "2", .tolerance = 1e-14)
  }
})

test_that("svd() leaves its matrices on the device", {
  set.seed(8)
  on_each_route(function() {
    for (x in list(random_matrix(150), random_matrix(1500, 60), random_matrix(130, 200))) {
      x <- as.gpuMatrix(x)
      moved <- traffic(result <- list(svd(x), La.svd(x, nrow(x)), norm(x, "2")))
      expect_lt(moved$up + moved$down, 2 * length(x))
      expect_true(all(vapply(c(result[[1]][-1], result[[2]][-1]), is.gpuMatrix, NA)))
      expect_null(attributes(result[[1]]$d))
    }
  })
})

test_that("the generics leave ordinary matrices and Matrix's alone", {
  skip_if_not_installed("Matrix")
  calls <- quote(list(
    svd(s), svd(s, 0), svd(s[, 1], nv = 0), La.svd(s, 1), svd(s + 1i), svd(trees),
    eigen(s), eigen(s + 0:3), eigen(s + 0:3, TRUE, TRUE), eigen(2), norm(s, "2"),
    (function(x, symmetric) eigen(x, symmetric))(s), chol(s, pivot = TRUE),
    svd(m), eigen(m), norm(m, "2"),
    lapply(list(svd, La.svd, eigen), function(f) tryCatch(f(stop("own")), error = conditionMessage))
  ))
  run <- function(packages) {
    in_new_process(bquote({
      notes <- capture.output(type = "message", {
        for (p in .(packages)) library(p, character.only = TRUE)
      })
      s <- matrix(c(4, 2, 2, 10), 2)
      m <- Matrix::Matrix(s)
      list(notes, .(calls))
    }), attach = FALSE)
  }
  want <- run("Matrix")
  expect_identical(run(c("gpumat", "Matrix")), want)
  expect_identical(run(c("Matrix", "gpumat")), want)
})
