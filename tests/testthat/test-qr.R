test_that("qr() gives base R's object for every shape, on every route", {
  set.seed(1)
  shapes <- list(
    c(1, 1), c(5, 1), c(1, 5), c(2, 2), c(7, 4), c(4, 7), c(65, 65), c(33, 70), c(131, 23),
    c(257, 65), c(130, 129), c(1101, 67)
  )
  on_each_route(function() {
    for (shape in shapes) {
      x <- random_matrix(shape[1], shape[2])
      expect_like_base(qr, x, .tolerance = 1e-11)
      expect_like_base(qr, x, LAPACK = TRUE, .tolerance = 1e-11)
    }
  })
})

test_that("qr() takes any type, attributes, recipe or empty shape", {
  set.seed(2)
  labelled <- with_labels(random_matrix(6, 3), margins = c("a", "b"))
  inputs <- list(
    random_matrix(9, 4, "integer"), matrix(c(TRUE, TRUE, TRUE, FALSE, TRUE, FALSE), 3), labelled,
    with_labels(labelled, cols = NULL), scale(labelled) * rep(1:3, each = 6), matrix(0, 0, 3),
    matrix(0, 3, 0), matrix(0, 0, 0)
  )
  for (x in inputs) {
    for (lapack in c(FALSE, TRUE)) {
      expect_like_base(qr, x, LAPACK = lapack)
      expect_like_base(function(x) qr(t(x + 1), LAPACK = lapack)[1:2], x)
    }
  }
  for (tol in list(0, -1, 0.9, 2, NA, "a", 1:2)) expect_like_base(qr, labelled, tol)
  expect_like_base(qr, labelled, LAPACK = NA)
})

test_that("qr() refuses what is not finite", {
  set.seed(3)
  on_each_route(function() {
    for (shape in list(c(3, 2), c(200, 20), c(30, 60))) {
      for (bad in c(NA, NaN, Inf)) {
        x <- random_matrix(shape[1], shape[2])
        x[length(x)] <- bad
        expect_like_base(qr, x)
        expect_like_base(function(x) dim(qr(x, LAPACK = TRUE)$qr), x)
      }
    }
  })
})

test_that("LINPACK's signs hold where a column needs no reflector", {
  set.seed(4)
  triangle <- (random_matrix(30) + diag(c(9, -9), 30)) * upper.tri(diag(30), TRUE)
  inputs <- list(
    diag(3), -diag(3), diag(1, 2, 4), triangle, rbind(triangle, matrix(0, 170, 30)),
    -cbind(0:2, c(1, 5, 2)), matrix(0, 3, 2), matrix(0, 2, 3), cbind(1:3, 0)
  )
  on_each_route(function() for (x in inputs) expect_like_base(qr, x))
  for (x in inputs) expect_like_base(qr, x, LAPACK = TRUE)
})

test_that("rank and pivot are base R's", {
  set.seed(5)
  groups <- cbind(1, outer(rep(1:4, 50), 1:4, "=="), random_matrix(200, 10))
  inputs <- list(
    deficient_matrix(9, 6), deficient_matrix(200, 20), deficient_matrix(40, 40), groups,
    deficient_matrix(3, 9), deficient_matrix(5, 6), deficient_matrix(30, 50), matrix(1, 12, 8),
    deficient_matrix(9, 6) * 1e200, deficient_matrix(9, 6) * 1e-200, outer(1:200 / 200, 0:14, "^"),
    random_matrix(60, 3) %*% random_matrix(3, 40), cbind(0, random_matrix(4, 2))
  )
  # Beyond the rank there is only rounding noise.
  settled <- function(x, tol) {
    factors <- qr(with_labels(x), tol)
    list(factors$rank, factors$pivot, abs(qr.R(factors)[seq_len(factors$rank), , drop = FALSE]))
  }
  on_each_route(function() {
    for (x in inputs) {
      for (tol in c(1e-7, 1e-2)) expect_like_base(settled, x, tol, .tolerance = 1e-8)
    }
  })
  expect_like_base(function(x) qr(x, LAPACK = TRUE)$pivot, groups[, 2:5])
})

test_that("qr.Q(), qr.R() and qr.X() follow base R", {
  set.seed(6)
  inputs <- list(
    random_matrix(1), with_labels(random_matrix(7, 4)), random_matrix(4, 7), random_matrix(30),
    structure(with_labels(random_matrix(110, 26)), note = 1), diag(3), matrix(0, 3, 2)
  )
  on_each_route(function() {
    for (x in inputs) {
      for (f in c(qr.Q, qr.R, qr.X)) {
        for (lapack in c(FALSE, TRUE)) {
          expect_like_base(factorised(f, lapack), x)
          expect_like_base(factorised(f, lapack), x, complete = TRUE)
        }
      }
    }
  })
  x <- structure(with_labels(deficient_matrix(9, 6)), note = 1)
  for (cols in c(0, 2, 6, 7, 12)) {
    expect_like_base(factorised(qr.X), x, ncol = cols)
    expect_like_base(factorised(qr.X), inputs[[2]], ncol = cols)
  }
  for (scales in list(c(2, -1, 3, 0), 1:7, 2, c(1, NA, 1, 1), c(a = 1, b = 2, c = 3, d = 4))) {
    expect_like_base(factorised(qr.Q), inputs[[2]], Dvec = scales)
    expect_like_base(factorised(qr.Q), inputs[[2]], TRUE, scales)
  }
})

test_that("the factors are as accurate as LAPACK's on hard matrices", {
  set.seed(7)
  errors <- function(x, factors) {
    q <- host(qr.Q(factors))
    x <- x[, factors$pivot]
    sizes <- rep(apply(abs(x), 2, max), each = nrow(x))
    change <- (q %*% host(qr.R(factors)) - x) / sizes
    c(sqrt(max(colSums(change^2) / colSums((x / sizes)^2))), max(abs(crossprod(q) - diag(ncol(q)))))
  }
  for (shape in list(c(1100, 66), c(300, 20), c(70, 70))) {
    matrices <- c(
      hard_matrices(shape[1], shape[2]),
      list(easy = random_matrix(shape[1], shape[2]), ones = matrix(1, shape[1], shape[2]))
    )
    for (name in names(matrices)) {
      x <- matrices[[name]]
      reference <- errors(x, qr(x, LAPACK = TRUE))
      # Equal terms round alike, so these errors add up, by how much depending on the BLAS.
      if (name == "ones") reference[] <- nrow(x) * .Machine$double.eps
      on_each_route(function() {
        for (lapack in c(FALSE, TRUE)) {
          got <- errors(x, qr(as.gpuMatrix(x), tol = 0, LAPACK = lapack))
          expect_as_accurate(got[1], reference[1], paste(name, "backward error"), factor = 8)
          expect_as_accurate(got[2], reference[2], paste(name, "orthogonality"))
        }
      })
    }
  }
})

test_that("functions that know nothing of gpumat read the object", {
  set.seed(8)
  x <- with_labels(random_matrix(1100, 64))
  y <- rnorm(1100)
  file <- tempfile()
  on.exit(unlink(file))
  for (lapack in c(FALSE, TRUE)) {
    want <- qr(x, LAPACK = lapack)
    saveRDS(got <- base::qr(as.gpuMatrix(x), LAPACK = lapack), file)
    expect_true(is.gpuMatrix(got$qr))
    expect_equal(base::qr.coef(got, y), qr.coef(want, y))
    expect_equal(base::qr.Q(got), qr.Q(want))
    expect_equal(host(base::qr.X(got)), qr.X(want))
    expect_equal(qr.coef(readRDS(file), y), qr.coef(want, y))
  }
  expect_equal(hat(qr(as.gpuMatrix(x))), hat(qr(x)))
})

test_that("only vectors leave the device", {
  set.seed(9)
  for (x in list(random_matrix(1100, 100), deficient_matrix(300, 300))) {
    x <- as.gpuMatrix(with_labels(x))
    moved <- traffic({
      factors <- qr(x)
      list(
        qr.Q(factors), qr.R(factors), qr.X(factors), qr.coef(factors, x), qr.resid(factors, x),
        qr.fitted(factors, x), qr.qty(qr(x, LAPACK = TRUE), x), kappa(x), kappa(factors)
      )
    })
    expect_lt(moved$down, 8 * 40 * ncol(x))
    expect_lt(moved$up, 8 * 60 * ncol(x))
  }
})

test_that("a vector on the device becomes a column there", {
  set.seed(10)
  x <- with_labels(random_matrix(2000, 3))
  on_device <- as.gpuMatrix(x)
  factors <- qr(on_device, LAPACK = TRUE)
  y <- rowSums(on_device)
  moved <- traffic(got <- list(as.gpuMatrix(y), qr.qty(factors, y)))
  expect_lt(moved$down + moved$up, 1000)
  expect_equal(host(got[[1]]), as.matrix(rowSums(x)))
  expect_equal(host(got[[2]]), qr.qty(qr(x, LAPACK = TRUE), rowSums(x)))
})

test_that("attaching gpumat changes nothing for ordinary or sparse matrices", {
  skip_if_not_installed("Matrix")
  calls <- quote({
    f <- qr(x)
    list(
      qr.Q(f), qr.R(f, TRUE), qr.X(f), qr.X(f, ncol = 1), qr.coef(f, 1:3), qr.qy(f, 1:3),
      qr.qty(f, 1:3), qr.resid(f, 3:1), qr.fitted(f, 1:3), qr.fitted(f, 1:3, 1), solve(f, 1:3),
      qr.solve(x, 1:3), qr.solve(x[-1, ]), kappa(x), kappa(f),
      tryCatch(qr.coef(f, 1:2), error = function(e) list(conditionMessage(e), conditionCall(e)))
    )
  })
  of_sparse <- quote({
    f <- Matrix::qr(Matrix::Matrix(c(4, 0, 1, 0, 5, 2), 3, sparse = TRUE))
    lapply(list(qr.coef(f, 1:3), qr.Q(f), qr.resid(f, 1:3), suppressWarnings(qr.R(f))), as.matrix)
  })
  x <- matrix(c(4, 0, 1, 2, 5, 2), 3)
  want <- eval(calls, list(x = x), baseenv())
  for (packages in list("gpumat", c("gpumat", "Matrix"), c("Matrix", "gpumat"))) {
    got <- in_new_process(bquote({
      x <- .(x)
      notes <- capture.output(type = "message", {
        for (p in .(packages)) library(p, character.only = TRUE)
        plain <- .(calls)
        x <- as.gpuMatrix(x)
        converted <- .(calls)
        sparse <- .(of_sparse)
      })
      kinds <- vapply(converted, is.gpuMatrix, NA)
      converted[kinds] <- lapply(converted[kinds], as.matrix)
      list(notes = notes, plain = plain, converted = converted, kinds = kinds, sparse = sparse)
    }), c(GPUMAT_BACKEND = gpu_backend()), attach = FALSE)
    expect_identical(got$notes, character())
    expect_identical(got$plain, want)
    expect_equal(got$converted, want)
    expect_identical(which(got$kinds), c(1:4, 13L))
    expect_equal(got$sparse, eval(of_sparse, list(), asNamespace("Matrix")))
  }
})
