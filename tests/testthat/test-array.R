test_that("an array goes to the device and comes back", {
  set.seed(1)
  for (dim in list(c(2, 3, 4), c(1, 1, 2), c(65, 3, 23), c(513, 1, 3))) {
    for (a in array_of_each_type(dim, c(1, 3), c("u", "v", "w"))) {
      x <- as.gpuArray(a)
      expect_true(is.gpuArray(x) && is.array(x) && validObject(x))
      expect_false(is.gpuMatrix(x) || is.matrix(x) || is.gpuArray(a))
      expect_identical(as.array(x), a)
      expect_identical(as(as(a, "gpuArray"), "array"), a)
      expect_no_traffic(as.gpuArray(x))
    }
  }
  expect_false(is.gpuArray(gpuMatrix(1)))
  expect_identical(as.array(as.gpuArray(HairEyeColor)), unclass(HairEyeColor))
})

test_that("empty extents are kept", {
  for (dim in list(c(0, 2, 3), c(2, 0, 3), c(2, 3, 0), c(0, 0, 0))) {
    a <- array(numeric(), dim)
    expect_identical(as.array(as.gpuArray(a)), a)
  }
  expect_identical(as.array(as.gpuArray(list())), array(NA, c(0, 0, 0)))
  expect_identical(dim(as.gpuArray(rep(list(matrix(0, 2, 0)), 3))), c(2L, 0L, 3L))
})

test_that("a list becomes pages of the widest type, with its names", {
  m <- matrix(1:6, 3, dimnames = list(letters[1:3], c("u", "v")))
  pages <- list(p = m, q = m > 2, r = as.gpuMatrix(m / 2), s = as.data.frame(m), t = m * 3)
  want <- array(c(m, m > 2, m / 2, m, m * 3), c(3, 2, 5), c(dimnames(m), list(names(pages))))
  expect_identical(traffic(x <- as.gpuArray(pages))$down, 0)
  expect_identical(as.array(x), want)
  expect_identical(as.array(as(pages, "gpuArray")), want)
  expect_identical(as.array(as.gpuArray(list(1:2, 3:4))), array(1:4, c(2, 1, 2)))
})

test_that("pages arrive in order, whether they travel alone or together", {
  set.seed(2)
  for (dim in list(c(65, 31, 300), c(201, 199, 3))) {
    a <- array(runif(prod(dim)), dim)
    pages <- lapply(seq_len(dim[[3]]), function(k) a[, , k])
    pages[[2]] <- t(as.gpuMatrix(t(pages[[2]])))
    moved <- traffic(x <- as.gpuArray(pages))
    expect_identical(moved, list(up = 8 * (length(a) - length(a[, , 2])), down = 0))
    expect_true(identical(as.array(x), a))
  }
})

test_that("what cannot be a gpuArray gets an error that names the cause", {
  refused <- function(x, message) {
    expect_error(as.gpuArray(x), message, fixed = TRUE, class = "gpumat_argument_error")
  }
  m <- diag(2)
  refused(m, "three dimensions, but the input has 2")
  refused(as.gpuMatrix(m), "three dimensions, but the input has 2")
  refused(trees, "three dimensions, but the input has 2")
  refused(1:3, "three dimensions, but the input has 1")
  refused(Titanic, "three dimensions, but the input has 4")
  refused(NULL, "the input is of type 'NULL'")
  refused(array(1i, c(1, 1, 1)), "the input is of type 'complex'")
  refused(list(m, b = matrix("a", 2, 2)), "element 2 ('b') is of type 'character'")
  refused(list(m, NULL), "element 2 is of type 'NULL'")
  refused(list(m, list(m)), "element 2 is of type 'list'")
  refused(list(iris), "column 5 ('Species') of element 1 is of type 'factor'")
  refused(list(m, as.gpuArray(list(m))), "a page has two dimensions, but element 2 has 3")
  refused(list(a = m, m, c = diag(3)), "element 1 ('a') is 2 x 2 and element 3 ('c') is 3 x 3")
  expect_error(as.gpuMatrix(as.gpuArray(list(m))), "two dimensions, but the input has 3")
})

test_that("dim<-, dimnames<- and drop choose the class by the rank, and move nothing", {
  set.seed(3)
  a <- numbered_array(c(65, 1, 4), 1:3)
  x <- as.gpuArray(a)
  for (dim in list(c(65, 4), c(5, 13, 4), c(2, 2, 65), c(5, 13, 2, 2), 260, NULL, c(2, 2, 2))) {
    expect_like_base(function(x) `dim<-`(x, dim), a)
    expect_like_base(function(x) `dim<-`(x, dim) * 2, a[, 1, ])
  }
  expect_no_traffic({
    m <- `dim<-`(x, c(13, 20))
    y <- `dim<-`(m, c(2, 10, 13))
    dimnames(y) <- list(c("a", "b"), NULL, NULL)
    d <- drop(x)
  })
  expect_true(is.gpuMatrix(m) && is.gpuArray(y) && is.gpuMatrix(d))
  expect_false(is.object(`dim<-`(x, c(5, 13, 2, 2))))
  expect_like_base(function(x) `dimnames<-`(x, list(1:2)), a)
  for (dim in list(c(1, 3, 2), c(2, 3, 1), c(1, 1, 4), c(1, 1, 1), c(2, 2, 2), c(0, 1, 2))) {
    expect_like_base(drop, numbered_array(dim, 3))
  }
})
