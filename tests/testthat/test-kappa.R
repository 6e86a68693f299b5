test_that("kappa() gives LINPACK's estimate", {
  set.seed(1)
  inputs <- list(
    random_matrix(1), random_matrix(2), random_matrix(40), random_matrix(130, 21), diag(3),
    random_matrix(5, 9), random_matrix(9, 4, "integer"), 1 / outer(1:5, 0:4, "+"), cbind(1:3, 0),
    random_matrix(6) * 1e200, random_matrix(6) * 1e-200, matrix(0, 2, 2), matrix(0, 0, 2),
    matrix(c(1, NA, 2, 3), 2)
  )
  on_each_route(function() {
    for (z in inputs) {
      expect_like_base(kappa, z, .tolerance = 1e-9)
      expect_like_base(factorised(kappa), z, .tolerance = 1e-9)
    }
  })
  # More columns than a block has threads.
  expect_like_base(kappa, general_matrix(530), .tolerance = 1e-9)
})

test_that("kappa() takes the arguments of the running version of R", {
  set.seed(2)
  for (z in list(random_matrix(7), random_matrix(9, 4), random_matrix(3, 5))) {
    for (norm in list(NULL, "2", "1", "O", "I", "F", "x")) {
      for (exact in c(FALSE, TRUE)) {
        for (method in c("qr", "d")) {
          expect_like_base(kappa, z, exact, norm, method, .tolerance = 1e-10)
        }
        expect_like_base(factorised(kappa), z, exact = exact, norm = norm, .tolerance = 1e-10)
      }
      expect_like_base(kappa, z, norm = norm, LINPACK = FALSE, .tolerance = 1e-10)
    }
    for (uplo in c("U", "L")) {
      expect_like_base(kappa, z, method = "direct", triangular = TRUE, uplo = uplo)
    }
    expect_like_base(kappa, z, exact = TRUE, norm = "1", inv_z = t(z))
    expect_like_base(kappa, z, method = "other")
    expect_like_base(kappa, z, exact = NA)
  }
})
