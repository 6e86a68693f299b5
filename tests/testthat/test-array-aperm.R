permutations <- list(1:3, c(1, 3, 2), c(2, 1, 3), c(2, 3, 1), c(3, 1, 2), 3:1)

test_that("aperm() moves every element, whatever the shape", {
  set.seed(1)
  dims <- c(
    list(
      c(1, 1, 1), c(8, 8, 300), c(33, 65, 7), c(515, 67, 3), c(100, 70, 1), c(9, 3001, 1),
      c(1, 1, 5000), c(2, 1, 70001), c(3, 2500, 2), c(5000, 2, 3), c(31, 31, 31)
    ),
    replicate(20, sample(40, 3, replace = TRUE), simplify = FALSE)
  )
  for (dim in dims) {
    whole <- array(seq_len(prod(dim)), dim)
    for (a in list(whole, whole + 0.5)) {
      x <- as.gpuArray(a)
      is_right <- function(perm) identical(as.array(aperm(x, perm)), aperm(a, perm))
      expect_true(all(vapply(permutations, is_right, NA)), label = toString(dim))
    }
  }
})

test_that("aperm() follows base R in names, `resize` and errors", {
  set.seed(2)
  odd <- list(NULL, c("w", "u", "v"), c("w", "u", "z"), 1:2, c(1, 1, 2), c(1, 2, 4), c(2.5, 1, 3))
  arrays <- c(array_of_each_type(c(2, 3, 4), 2:3, c("u", "v", "w")), list(array(1, c(2, 0, 3))))
  for (x in arrays) {
    attr(x, "note") <- "dropped"
    for (perm in c(permutations, odd)) {
      expect_like_base(function(x) list(aperm(x, perm), aperm(x * 2L, perm, resize = FALSE)), x)
    }
  }
  x <- as.gpuArray(numbered_array(c(9, 8, 7)))
  expect_no_traffic(lapply(permutations, aperm, a = x))
})

test_that("batch_t() transposes each page, and keeps the kind of its input", {
  set.seed(3)
  a <- numbered_array(c(2, 3, 4), 1:3)
  want <- aperm(a, c(2, 1, 3))
  expect_identical(batch_t(a), want)
  expect_identical(batch_t(asplit(a, 3)), want)
  for (x in list(as.gpuArray(a), lapply(asplit(a, 3), as.gpuMatrix))) {
    expect_true(is.gpuArray(batch_t(x)))
    expect_identical(as.array(batch_t(x)), want)
  }
  expect_identical(batch_t(a[, , 1]), want[, , 1])
  expect_identical(as.matrix(batch_t(as.gpuMatrix(a[, , 1]))), want[, , 1])
  expect_identical(dim(batch_t(as.gpuArray(a[, , 0]))), c(3L, 2L, 0L))
  expect_error(batch_t(array("a", c(1, 1, 1))), "'x' is of type 'character'")
  for (x in list(1:3, Titanic)) {
    expect_error(batch_t(x), "three dimensions", class = "gpumat_argument_error")
  }
})
