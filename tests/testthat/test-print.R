test_that("printing shows a corner and says what it left out", {
  m <- with_labels(matrix(1:6, 2))
  expect_identical(
    capture.output(as.gpuMatrix(m)),
    c("2 x 3 gpuMatrix (integer)", capture.output(m))
  )
  expect_identical(
    capture.output(print(as.gpuMatrix(m) / 7, rows = 1, cols = 1, digits = 2)),
    c(
      "2 x 3 gpuMatrix (double)", "     c1", "r1 0.14",
      "... and 1 more row and 2 more columns"
    )
  )
  scaled <- scale(m / 7)
  expect_identical(
    capture.output(print(as.gpuMatrix(scaled), 3))[-1],
    capture.output(print(scaled, 3))
  )
  expect_output(str(gpuMatrix(1:400, 20), vec.len = 10), " 25 [.][.][.]")
  expect_output(print(gpuMatrix(0, 0, 0)), "0 x 0 gpuMatrix")
})

test_that("print() and str() download only what they show", {
  set.seed(1)
  m <- random_matrix(300, 200)
  x <- as.gpuMatrix(m)
  cases <- list(list(x, m), list(t(x), t(m)), list(t(x) * 1:8, t(m) * 1:8))
  for (case in cases) {
    moved <- traffic(shown <- capture.output(case[[1]]))
    expect_identical(moved$down, 20 * 10 * 8)
    expect_identical(
      shown[-c(1, length(shown))], capture.output(case[[2]][1:20, 1:10])
    )
    expect_lte(traffic(capture.output(str(list(case[[1]]))))$down, 32 * 8)
  }
})

test_that("str() is base R's, with the class in front", {
  set.seed(2)
  matrices <- list(
    random_matrix(30), with_labels(random_matrix(3, 40, "integer")),
    random_matrix(2, 2, "logical"), scale(random_matrix(5, 3))
  )
  for (m in matrices) {
    got <- capture.output(str(list(a = as.gpuMatrix(m))))
    expect_match(got[2], "gpuMatrix")
    expect_identical(
      sub("gpuMatrix ", "", got), capture.output(str(list(a = m)))
    )
  }
})
