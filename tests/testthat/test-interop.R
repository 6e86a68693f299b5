test_that("models, optimisers and data frames get base R's answers", {
  set.seed(1)
  m <- with_labels(cbind(1, random_matrix(60, 3)))
  y <- m[, 2] + rnorm(60)
  functions <- list(
    function(x) coef(lm(y ~ x[, -1])), function(x) coef(lm(x[, 2:3] ~ y)),
    function(x) coef(glm(y > 0 ~ x - 1, binomial)), function(x) lm.fit(x, y)$residuals,
    function(x) optim(numeric(4), function(b) sum((y - x %*% b)^2), method = "BFGS")$value,
    function(x) prcomp(x[, -1], scale. = TRUE)$sdev, function(x) c(dist(x)),
    function(x) cor(x[, -1]),
    as.data.frame, function(x) data.frame(x, y), function(x) c(summary(x)), unique,
    function(x) c(table(x > 0)), function(x) kmeans(x, x[1:3, ])$cluster, function(x) cut(x, 3),
    mad, IQR, function(x) weighted.mean(x, abs(x)), zapsmall,
    rank, function(x) split(x, row(x) %% 2), function(x) cov2cor(crossprod(x)),
    function(x) mahalanobis(x[, -1], 1:3, cov(x[, -1])), function(x) svd(x)$d, sd,
    function(x) is.element(1, x), function(x) format(x[1:2, ]), function(x) embed(x, 2),
    plogis, function(x) sapply(1:4, function(j) x[j, ]), function(x) subset(x, y > 0),
    function(x) toeplitz(x[1:3, 2]), function(x) aggregate(x, list(y > 0), max), na.omit
  )
  for (f in functions) expect_like_base(f, m, .tolerance = 1e-8)
})

test_that("plots take a gpuMatrix", {
  pdf(NULL)
  on.exit(dev.off())
  m <- volcano[1:20, 1:4]
  for (f in c(plot, matplot, image, contour, barplot, pairs, boxplot)) {
    expect_like_base(function(x) {
      f(x)
      par("usr")
    }, m)
  }
  expect_like_base(function(x) hist(x)$counts, m)
})

test_that("MASS gets base R's answers", {
  skip_if_not_installed("MASS")
  m <- as.matrix(iris[1:4])
  functions <- list(
    MASS::ginv, function(x) abs(MASS::lda(x, iris$Species)$scaling),
    function(x) MASS::cov.trob(x)$cov, function(x) coef(MASS::rlm(x[, 1:2], x[, 3])),
    function(x) {
      set.seed(1)
      # Whole numbers, because the last bit of a product can flip an eigenvector.
      MASS::mvrnorm(3, numeric(4), crossprod(round(x)))
    }
  )
  for (f in functions) expect_like_base(f, m, .tolerance = 1e-8)
})

test_that("Matrix's objects mix with a gpuMatrix", {
  skip_if_not_installed("Matrix")
  m <- with_labels(matrix(c(4, 0, 1, 0, 5, 2, 1, 2, 6), 3), "k", "k")
  plain <- function(x) if (is(x, "Matrix")) as.matrix(x) else x
  others <- list(
    Matrix::Matrix(m + 1:9), Matrix::Matrix(m, sparse = TRUE), Matrix::Diagonal(3, 1:3),
    Matrix::sparseMatrix(1:3, c(2, 3, 1), x = 1:3), Matrix::Matrix(m) > 1,
    as(Matrix::sparseMatrix(1:3, c(2, 3, 1), x = 1:3), "TsparseMatrix")
  )
  for (other in others) {
    for (f in c(`+`, `*`, `^`, `>`, `&`, `%*%`, cbind, rbind, kronecker)) {
      both_ways <- function(x) lapply(list(f(x, other), f(other, x)), plain)
      suppressMessages(both_ways(m))
      expect_message(expect_like_base(both_ways, m), NA)
    }
    expect_like_base(function(x) suppressMessages(other[x > 1]), m)
    expect_like_base(function(x) plain(`[<-`(other, 1:2, , value = x[1:2, ])), m)
  }
  for (class in c("CsparseMatrix", "sparseMatrix", "denseMatrix", "generalMatrix", "Matrix")) {
    expect_like_base(function(x) plain(as(x, class)), m)
  }
  functions <- list(
    Matrix::expm, function(x) Matrix::crossprod(others[[2]], x),
    Matrix::rowSums, Matrix::mean, Matrix::isSymmetric, Matrix::forceSymmetric,
    Matrix::tril, function(x) Matrix::nearPD(x)$mat, function(x) Matrix::bdiag(x, x),
    function(x) Matrix::norm(x, "F"), function(x) Matrix::which(x > 1),
    function(x) Matrix::solve(others[[2]], x), function(x) Matrix::`diag<-`(x, 0), Matrix::head
  )
  for (f in functions) expect_like_base(function(x) plain(f(x)), m)
})

test_that("objects of other classes made from a gpuMatrix behave as usual", {
  m <- matrix(c(1, 3, 6, 10, 8, 4, 9, 2))
  functions <- list(
    function(x) ts(x, start = 1) + ts(x, start = 3), function(x) diff(as.ts(x)),
    function(x) ts(x, frequency = 4, end = 9), function(x) ar(x)$x.mean,
    function(x) cbind(x, ts(1:8)), function(x) coef(lm(m ~ I(x^2))),
    function(x) list(rep(x, 2), rep_len(x, 3), rep.int(x, 2), duplicated(x)),
    function(x) {
      residuals <- lm.fit(cbind(1, 1:8), x)$residuals
      list(c(summary(residuals)), unique(residuals), data.frame(r = residuals)$r)
    }
  )
  for (f in functions) expect_like_base(f, m)
})

test_that("Matrix's own objects get the same answers in any order of loading", {
  skip_if_not_installed("Matrix")
  skip_if_not_installed("MASS")
  results <- function(packages) {
    in_new_process(bquote({
      notes <- capture.output(type = "message", {
        for (p in .(packages)) library(p, character.only = TRUE)
        answers <- lapply(c(TRUE, FALSE), function(sparse) {
          m <- Matrix(c(1, 0, 2, 3), 2, sparse = sparse)
          lapply(list(
            norm(m), norm(m, "F"), rowSums(m), colMeans(m), which(m > 0), all.equal(m, m),
            kronecker(m, m), apply(m, 1, sum), sweep(m, 1, 1:2), pmax(m, 1), ifelse(m > 0, 1, 2),
            upper.tri(m), row(m), mean(m), log(m + 1, 2), round(m / 3, 1), ginv(diag(2))
          ), as.matrix)
        })
      })
      list(notes, answers)
    }), attach = FALSE)
  }
  want <- results(c("Matrix", "MASS"))
  expect_identical(results(c("gpumat", "Matrix", "MASS")), want)
  expect_identical(results(c("MASS", "Matrix", "gpumat")), want)
})
