test_that("each page is multiplied as %*% and crossprod() do it", {
  set.seed(1)
  shapes <- list(c(1, 1, 1), c(8, 8, 8), c(3, 7, 1), c(1, 5, 4), c(6, 1, 2), c(65, 33, 67))
  on_each_route(function() {
    for (shape in shapes) {
      x <- pages_of(19, random_matrix, shape[1], shape[2])
      y <- pages_of(19, random_matrix, shape[2], shape[3])
      z <- pages_of(19, random_matrix, shape[1], shape[3])
      for (single in list(c(FALSE, FALSE), c(TRUE, FALSE), c(FALSE, TRUE), c(TRUE, TRUE))) {
        side <- function(x, k) if (single[k]) page(x, 1) else x
        expect_batch(batch_matmul, `%*%`, side(x, 1), side(y, 2))
        expect_batch(batch_crossprod, crossprod, side(x, 1), side(z, 2))
      }
    }
  })
  x <- pages_of(3, random_matrix, 513)
  expect_batch(batch_matmul, `%*%`, x, x)
})

test_that("many pages of any small shape are multiplied, and NA stays in its row or column", {
  set.seed(5)
  for (cols in c(1, 8, 9, 16, 17, 21, 32, 33, 47, 48)) {
    rows <- sample(17:47, 1)
    inner <- sample(47, 1)
    x <- pages_of(151, random_matrix, rows, inner)
    y <- pages_of(151, random_matrix, inner, cols)
    x[rows, inner, 3] <- NA
    y[inner, cols, 150] <- Inf
    expect_batch(batch_matmul, `%*%`, x, y)
    expect_batch(batch_crossprod, crossprod, batch_t(x), y)
  }
})

test_that("the cross-products of one argument are exactly symmetric", {
  set.seed(2)
  on_each_route(function() {
    for (shape in list(c(1, 1), c(5, 8), c(40, 7), c(31, 65), c(200, 129), c(33000, 3))) {
      x <- pages_of(3, random_matrix, shape[1], shape[2])
      expect_batch(batch_crossprod, crossprod, x)
      for (got in list(batch_crossprod(x), batch_crossprod(x, x))) {
        expect_identical(got, aperm(got, c(2, 1, 3)))
      }
    }
  })
})

test_that("a vector is a row or a column, whichever conforms", {
  set.seed(3)
  x <- pages_of(5, random_matrix, 3, 4)
  column <- pages_of(5, random_matrix, 3, 1)
  row <- pages_of(5, random_matrix, 1, 3)
  for (pair in list(list(x, 1:4), list(1:3, x), list(column, 1:2), list(1:2, row))) {
    expect_batch(batch_matmul, `%*%`, pair[[1]], pair[[2]])
  }
  for (pair in list(list(x, 1:3), list(1:3, x), list(row, 1:2))) {
    expect_batch(batch_crossprod, crossprod, pair[[1]], pair[[2]])
  }
})

test_that("missing values stay within their page", {
  set.seed(4)
  for (type in storage_types) {
    x <- pages_of(7, random_matrix, 5, 5, type)
    x[2, 3, 4] <- NA
    expect_batch(batch_matmul, `%*%`, x, pages_of(7, random_matrix, 5, 2))
    expect_batch(batch_crossprod, crossprod, x)
  }
})

test_that("a product of many small pages is complete", {
  x <- as.gpuArray(array(as.numeric(seq_len(4 * 70001) %% 7), c(2, 2, 70001)))
  want <- x[1, 1, ] * x[1, 2, ] + x[1, 2, ] * x[2, 2, ]
  expect_identical(batch_matmul(x, x)[1, 2, ], want)
  expect_identical(batch_crossprod(x)[1, 2, ], x[1, 1, ] * x[1, 2, ] + x[2, 1, ] * x[2, 2, ])
})
