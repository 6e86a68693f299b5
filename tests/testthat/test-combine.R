test_that("cbind() and rbind() match base R", {
  m <- matrix(1:9, 3)
  others <- list(
    m / 2, with_labels(m, "a", NULL), with_labels(m > 4, NULL), m[, 0], m[0, ], diag(2),
    1, 1:2, 1:4, c(x = 1, y = 2, z = 3), c(x = 1), NULL, numeric(), "a",
    list(1), factor(1:3), array(1:3),
    data.frame(u = 1:3, v = 4:6, w = 7:9), table(1:3), array(1:3, c(3, 1, 1)),
    array(1:3, 3, list(letters[1:3]))
  )
  for (f in c(cbind, rbind)) {
    for (x in list(m, with_labels(m), m[0, ], m[, 0])) {
      for (other in others) {
        expect_like_base(function(x, y) f(x, y), x, other)
        expect_like_base(function(x, y) f(y, k = TRUE, x, 2 + 3), x, other)
      }
      for (level in 0:2) {
        expect_like_base(function(x, y) f(x, y, 2 + 3, deparse.level = level), x, 1)
      }
      expect_like_base(function(x) do.call(f, list(x, a = 1, x)), x)
    }
  }
})

test_that("sweep() and scale() match base R", {
  set.seed(1)
  m <- with_labels(random_matrix(6, 4, special = TRUE), margins = c("u", "v"))
  for (x in list(m, unname(m), matrix(1:24, 6), m > 0, m[1, , drop = FALSE], m[0, ])) {
    for (margin in list(1, 2, 1:2, "v", 3)) {
      for (stats in list(1:4, c(a = 1), 1:6 / 2, matrix(1:4, 1), matrix(1:4, 2), "a")) {
        expect_like_base(sweep, x, margin, stats)
      }
    }
    expect_like_base(function(x) sweep(x, 2, 1:4, function(a, b, k) pmax(a, b) * k, k = 2), x)
    choices <- list(TRUE, FALSE, 1:4, c(a = 1, b = 2, c = 3, d = 4), 1:3)
    for (center in choices) for (by in choices) expect_like_base(scale, x, center, by)
  }
})

test_that("outer(), kronecker() and aperm() match base R", {
  m <- with_labels(matrix(c(1:5, NA), 2), margins = c("u", "v"))
  others <- list(m, matrix(1:4 / 2), 1:2, c(a = TRUE, b = FALSE), numeric(), array(1:2, c(1, 1, 2)))
  for (y in others) {
    for (f in list("*", `*`, "-", ">", pmax, "atan2", paste, function(a, b) a + sum(b))) {
      expect_like_base(outer, m, y, f)
      expect_like_base(outer, y, m, f)
      expect_like_base(kronecker, m, y, f)
      expect_like_base(kronecker, y, m, f, TRUE)
    }
    expect_like_base(function(x, y) list(x %o% y, x %x% y), m, y)
  }
  for (perm in list(NULL, 1:2, c(2, 1), c("v", "u"), c(1, 1), 1:3)) {
    for (resize in c(TRUE, FALSE)) expect_like_base(aperm, structure(m, note = 1), perm, resize)
  }
})

test_that("vectors that gpumat returned stay on the device", {
  m <- with_labels(random_matrix(300, 200))
  x <- as.gpuMatrix(m)
  program <- function(x) {
    list(
      outer(rowSums(x^2), colSums(x), "+"), rowSums(x) %o% 1:2, x / rowSums(x),
      sum(x[x > 0]), max(rowMeans(x)), min(which(x > 0)), pmax(rowSums(x), 0),
      unname(x)[order(x[, 1]), ], cbind(x, rowSums(x))
    )
  }
  expect_lt(traffic(got <- program(x))$down, 200)
  expect_null(difference(got, program(m), 1e-12))
})
