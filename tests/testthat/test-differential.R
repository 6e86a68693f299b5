test_that("random programs match base R in values, attributes and conditions", {
  set.seed(as.integer(Sys.getenv("GPUMAT_TEST_SEED", "1")))
  for (round in 1:150) {
    shape <- c(pick(awkward_sizes), pick(awkward_sizes[1:10]))
    statements <- replicate(20, random_statement(shape), simplify = FALSE)
    inputs <- replicate(3, simplify = FALSE, {
      x <- random_matrix(shape[1], shape[2], pick(storage_types), runif(1) < 0.5)
      if (runif(1) < 0.3) with_labels(x) else x
    })
    program <- function(a, b, d) run_program(statements, a, b, d)
    expect_like_base(program, inputs[[1]], inputs[[2]], inputs[[3]], .tolerance = 0)
  }
})
