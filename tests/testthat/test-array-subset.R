# Each kind of subscript for a margin of three or more, whose names start with `prefix`.
subscript_kinds <- function(prefix) {
  list(
    TRUE, 2, 2:3, 3:1, c(1, 3), c(3, 1, 3), 2.7, -2, c(TRUE, FALSE), c(0, 1), c(2, NA), NA,
    integer(), NULL, paste0(prefix, c(3, 1)), factor("z"), 9, c(-1, 1), "none"
  )
}

random_subscripts <- function() {
  lapply(letters[1:3], function(prefix) sample(subscript_kinds(prefix), 1L)[[1L]])
}

test_that("x[i, j, k] follows base R", {
  set.seed(1)
  arrays <- c(
    array_of_each_type(c(4, 3, 5), 1:3, c("u", "v", "w")),
    list(numbered_array(c(65, 4, 3), 3), numbered_array(c(3, 3, 3), 2, c("u", "v", "w")))
  )
  picks <- function(x, i, j, k) {
    list(x[i, j, k], x[i, j, k, drop = FALSE], x[, j, k], x[i, , k], x[, , k], x[i, j, ])
  }
  for (round in 1:50) {
    for (x in arrays) do.call(expect_like_base, c(list(picks, x), random_subscripts()))
  }
  for (named in list(integer(), 1, 3, 1:2)) {
    x <- numbered_array(c(3, 3, 3), named)
    expect_like_base(function(x) list(x[1, 2, 3], x[0, 1, 1], x[, , ], x[], x[[1, 2, 3]]), x)
  }
  expect_like_base(function(x) list(x[, , 2], x[1, , ], x[1]), array(1, c(2, 0, 3)))
})

test_that("x[i, j, k] <- value follows base R", {
  set.seed(2)
  arrays <- c(array_of_each_type(c(4, 3, 5), 1:3), list(numbered_array(c(65, 4, 3), 1:3)))
  filled <- function(x, i, j, k) {
    x[i, j, k] <- -seq_along(x[i, j, k])
    x
  }
  set <- function(x, i, j, k, value) {
    x[, j, k] <- value
    x[i, , ] <- value
    x
  }
  for (round in 1:50) {
    for (x in arrays) {
      value <- sample(list(NA, 7L, 0.5, 1:2, 1:7, numeric(), "a"), 1L)
      do.call(expect_like_base, c(list(filled, x), random_subscripts()))
      do.call(expect_like_base, c(list(set, x), random_subscripts(), value))
    }
  }
  expect_like_base(function(x) `[[<-`(x, 2, 3, 4, value = 0), arrays[[2]])
  expect_like_base(function(x) `[[<-`(x, 2, 3, 6, value = 0), arrays[[2]])
  expect_like_base(function(x, y) `[<-`(x, , , 2:3, value = y), arrays[[1]], arrays[[2]][, , 4:5])
})

test_that("one subscript counts through the elements, or gives their coordinates", {
  set.seed(3)
  x <- numbered_array(c(65, 3, 4), 1:3)
  cells <- cbind(c(65, 1, 7), c(3, 1, 2), c(4, 2, 1))
  subscripts <- list(
    700, 60:140, c(780, 1, NA), -(2:779), 781, x > 190, c(TRUE, FALSE, FALSE), cells,
    replace(cells, 4, 0), replace(cells, 7, NA), replace(cells, 7, 5), replace(cells, 4, -1),
    cells[, 1:2], cbind("a2", "b3", "c4"), array(1:8, c(2, 2, 2))
  )
  for (i in subscripts) {
    expect_like_base(function(x, i) x[i], x, i)
    expect_like_base(function(x, i) `[<-`(x, i, value = -1), x, i)
    expect_like_base(function(x, i) `[<-`(x, i, value = -seq_along(x[i])), x, i)
  }
})

test_that("subscripts leave the data on the device", {
  set.seed(4)
  x <- as.gpuArray(numbered_array(c(65, 20, 30), 3))
  expect_no_traffic(parts <- list(x[, , 2], x[, , "c3"], x[2, , ], x[, 5:9, 30:21], x[, , -1]))
  expect_identical(vapply(parts, is.gpuArray, NA), c(FALSE, FALSE, FALSE, TRUE, TRUE))
  expect_true(all(vapply(parts[1:3], is.gpuMatrix, NA)))
  expect_no_traffic({
    x[, , 4] <- x[, , 5] * 2
    x[2:3, 4:5, ] <- 0
    x[x > 100] <- NA
    x
  })
  expect_lt(traffic(gpu_sync(x[which(x > 1, arr.ind = TRUE), drop = FALSE]))$down, 5000)
})

test_that("a loop over pages does not copy the array, and leaves other variables alone", {
  set.seed(5)
  a <- numbered_array(c(65, 33, 40))
  x <- as.gpuArray(a)
  original <- x
  page <- x[, , 1]
  gpu_gc()
  before <- gpu_stats()$bytes_in_use
  versions <- lapply(1:4, function(k) {
    x[, , k] <<- x[, , k] + page
    x
  })
  expect_lt(gpu_gc()$bytes_in_use - before, 8 * length(a) / 4)
  expect_identical(as.array(original), a)
  first <- a[, , 1]
  for (k in 1:4) {
    a[, , k] <- a[, , k] + first
    expect_identical(as.array(versions[[k]]), a)
  }
  expect_identical(as.matrix(page), first)
})
