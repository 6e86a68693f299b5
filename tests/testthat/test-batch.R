# What all the batch_*() functions share: their arguments, and where their results lie.

of_one_argument <- list(
  batch_solve, batch_chol, batch_crossprod, batch_det, function(x) batch_det(x, TRUE),
  function(x) batch_eigen(x)$values
)
of_two_arguments <- list(batch_solve, batch_backsolve, batch_matmul, batch_crossprod)

test_that("the result is on the device if any argument is", {
  set.seed(1)
  a <- pages_of(3, definite_matrix, 4)
  b <- pages_of(3, random_matrix, 4, 2)
  for (f in of_two_arguments) {
    want <- f(a, b)
    expect_identical(class(want), "array")
    on_device <- list(
      f(as.gpuArray(a), b), f(a, as.gpuArray(b)), f(a, lapply(asplit(b, 3), as.gpuMatrix))
    )
    for (got in on_device) {
      expect_true(is.gpuArray(got))
      expect_pages(got, want)
    }
    expect_true(is.gpuArray(f(as.gpuMatrix(a[, , 1]), b)))
    expect_true(is.gpuArray(f(a, as.gpuMatrix(b[, , 1]))))
  }
  expect_true(is.gpuMatrix(batch_solve(as.gpuArray(a), 1:4)))
  expect_true(is.gpuMatrix(batch_eigen(as.gpuArray(a))$values))
  expect_false(is.object(batch_det(as.gpuArray(a))))
})

test_that("work on the device moves no page, and leaves its arguments as they were", {
  set.seed(2)
  a <- pages_of(300, definite_matrix, 4)
  x <- as.gpuArray(a)
  # A collection in mid-call makes the verdicts, of 4 bytes a page, be read.
  for (f in c(of_one_argument, lapply(of_two_arguments, function(f) function(x) f(x, x)))) {
    moved <- traffic(gpu_sync(f(x)))
    expect_equal(moved$up, 0)
    expect_lte(moved$down, 4 * 300)
  }
  expect_identical(as.array(x), a)
})

test_that("integers, logicals, lists and deferred arrays are taken as doubles are", {
  set.seed(3)
  whole <- pages_of(23, function() crossprod(random_matrix(5, 5, "integer")) + diag(5))
  flags <- array(diag(5), dim(whole))
  on_each_route(function() {
    for (f in c(of_one_argument, lapply(of_two_arguments, function(f) function(x) f(x, x + 0)))) {
      for (type in c("integer", "logical")) {
        doubles <- if (type == "integer") whole else flags
        x <- `storage.mode<-`(doubles, type)
        expect_equal(f(x), f(doubles))
        expect_equal(plain(f(as.gpuArray(x))), f(doubles))
      }
      expect_equal(plain(f(as.gpuArray(whole / 2) * 2)), f(whole))
      expect_equal(f(I(whole)), f(whole))
    }
    for (f in of_one_argument) expect_equal(f(asplit(whole, 3)), f(whole))
  })
  missing_one <- replace(`storage.mode<-`(whole, "integer"), 30, NA)
  expect_equal(batch_det(missing_one), apply(missing_one, 3, det))
  expect_equal(batch_solve(as.data.frame(diag(2)), 1:2)[, 1], c(V1 = 1, V2 = 2))
})

test_that("a list of any kind holds pages", {
  set.seed(9)
  a <- pages_of(2, general_matrix, 3)
  dimnames(a) <- list(NULL, NULL, c("u", "v"))
  for (place in list(identity, as.gpuMatrix)) {
    pages <- list(u = a[, , 1], v = place(a[, , 2]))
    for (x in list(as.pairlist(pages), I(pages), as.array(pages))) {
      expect_identical(plain(batch_t(x)), aperm(a, c(2, 1, 3)))
      expect_identical(is.gpuArray(batch_solve(x)), is.gpuMatrix(pages$v))
    }
  }
})

test_that("an old version of an array keeps its own pages", {
  x <- as.gpuArray(array(diag(2), c(2, 2, 20)))
  y <- x
  x[, , 3] <- diag(2, 2)
  expect_equal(with_route(batch_det(y), 24L), rep(1, 20))
  expect_equal(batch_det(x), replace(rep(1, 20), 3, 4))
})

test_that("each page has base R's dimnames, and the pages keep their names", {
  set.seed(4)
  one <- with_labels(definite_matrix(3), margins = c("down", "across"))
  other <- with_labels(random_matrix(3, 2), "s", "t", margins = c("rows", "sides"))
  paged <- function(x, names) array(x, c(dim(x), 2), c(dimnames(x), list(page = names)))
  a <- paged(one, NULL)
  b <- paged(other, c("p", "q"))
  expect_named_like <- function(got, want) {
    expect_identical(dimnames(got)[[3]], c("p", "q"))
    expect_identical(names(dimnames(got))[[3]], "page")
    expect_identical(unname(dimnames(got)[1:2]), unname(c(dimnames(want), list(NULL, NULL))[1:2]))
    expect_identical(names(dimnames(got))[1:2], c(names(dimnames(want)), "", "")[1:2])
  }
  for (place in list(identity, to_device)) {
    expect_named_like(batch_solve(place(a), b), solve(one, other))
    expect_named_like(batch_solve(place(one), b), solve(one, other))
    expect_named_like(batch_backsolve(place(a), b), backsolve(one, other))
    expect_named_like(batch_matmul(place(a), b), one %*% other)
    expect_named_like(batch_crossprod(place(a), b), crossprod(one, other))
    expect_named_like(batch_crossprod(place(b)), crossprod(other))
    named <- place(paged(one, c("p", "q")))
    expect_named_like(batch_solve(named), solve(one))
    expect_named_like(batch_chol(named), chol(one))
    expect_named_like(batch_eigen(named)$vectors, eigen(one)$vectors)
    expect_identical(colnames(batch_eigen(named)$values), c("p", "q"))
    expect_identical(unname(dimnames(batch_solve(named, 1:3))), list(colnames(one), c("p", "q")))
    expect_named(batch_det(named), c("p", "q"))
    expect_named(batch_det(named, TRUE)$sign, c("p", "q"))
  }
  expect_named(batch_det(list(u = one, v = one)), c("u", "v"))
})

test_that("empty extents give empty or zero results", {
  for (place in list(identity, as.gpuArray)) {
    empty <- function(...) place(array(0, c(...)))
    for (f in of_two_arguments) {
      expect_identical(dim(f(empty(3, 3, 0), empty(3, 2, 0))), c(3L, 2L, 0L))
      expect_identical(dim(f(diag(3), empty(3, 2, 0))), c(3L, 2L, 0L))
    }
    expect_identical(dim(batch_solve(empty(3, 3, 0), 1:3)), c(3L, 0L))
    expect_identical(dim(batch_chol(empty(3, 3, 0))), c(3L, 3L, 0L))
    expect_identical(lapply(batch_eigen(empty(3, 3, 0)), dim), list(
      values = c(3L, 0L), vectors = c(3L, 3L, 0L)
    ))
    expect_identical(batch_det(empty(3, 3, 0)), numeric())
    expect_identical(batch_det(empty(0, 0, 200)), rep(1, 200))
    expect_identical(batch_det(empty(0, 0, 2), TRUE), list(modulus = c(0, 0), sign = c(1L, 1L)))
    expect_identical(plain(batch_matmul(empty(2, 0, 4), empty(0, 3, 4))), array(0, 2:4))
    expect_identical(plain(batch_crossprod(empty(0, 2, 4))), array(0, c(2, 2, 4)))
    expect_identical(dim(batch_matmul(empty(0, 2, 4), empty(2, 3, 4))), c(0L, 3L, 4L))
    expect_identical(dim(batch_backsolve(diag(2), empty(2, 0, 4))), c(2L, 0L, 4L))
    expect_identical(dim(batch_backsolve(empty(2, 2, 4) + 1, empty(2, 0, 4))), c(2L, 0L, 4L))
  }
  expect_identical(batch_det(list()), numeric())
})

test_that("bad arguments get errors that name the cause", {
  a <- array(diag(2), c(2, 2, 3))
  wide <- array(1, c(2, 3, 3))
  refused <- function(code, message) {
    error <- expect_error(code, message, fixed = TRUE, class = "gpumat_argument_error")
    expect_identical(conditionCall(error), substitute(code))
  }
  refused(batch_solve(wide), "the pages of 'a' (2 x 3) must be square")
  refused(batch_chol(wide), "must be square")
  refused(batch_det(wide), "must be square")
  refused(batch_eigen(wide), "must be square")
  refused(batch_solve(array(0, c(0, 0, 2))), "must not be empty")
  refused(batch_backsolve(array(0, c(0, 0, 2)), 1), "must not be empty")
  refused(batch_solve(a, 1:3), "'b' (3 x 1) must be compatible with 'a' (2 x 2)")
  refused(batch_solve(a, matrix(0, 2, 0)), "no right-hand side in 'b'")
  refused(batch_solve(a, a[, , 1:2]), "must have as many pages, but have 3 and 2")
  refused(batch_backsolve(wide, 1:3), "must each have a row for every column")
  refused(batch_matmul(wide, wide), "non-conformable arguments: 'x' (2 x 3) and 'y' (2 x 3)")
  refused(batch_crossprod(a, 1:3), "non-conformable")
  refused(batch_solve(a, NULL), "'b' is of type 'NULL'")
  refused(batch_matmul(a, NULL), "'y' is of type 'NULL'")
  refused(batch_solve(a + 1i), "'a' is of type 'complex'")
  refused(batch_det(factor(1)), "'x' is of type 'factor'")
  refused(batch_det(quote(stop("no"))), "'x' is of type 'language'")
  refused(batch_det(array(1, rep(1, 4))), "three dimensions, but 'x' has 4")
  refused(batch_det(list(diag(2), diag(3))), "must be of one size")
  refused(batch_det(list(diag(2), "a")), "element 2 is of type 'character'")
  for (tol in list(NA, NaN, "a", 1:2, NULL)) refused(batch_solve(a, tol = tol), "'tol' must be")
  for (choice in list("warn", TRUE, NULL, sum)) {
    refused(batch_chol(a, on_failure = choice), "'on_failure' must be")
  }
  refused(batch_det(a, NA), "'logarithm' must be TRUE or FALSE")
  refused(batch_backsolve(a, a, transpose = 1:2), "'transpose' must be TRUE or FALSE")
  huge <- function(...) array(0, c(...))
  for (place in list(identity, as.gpuArray)) {
    expect_error(
      batch_matmul(place(huge(2e9, 0, 2e9)), huge(0, 2e9, 2e9)), class = "gpumat_memory_error"
    )
  }
})
