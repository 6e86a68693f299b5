# Least squares on real data, then a large linear system, each beside base R.

library(gpumat)
print(gpu_info())

# Times one function on plain and on converted input, transfers included.
compare <- function(f, x, y) {
  # A first call loads kernels and touches new memory.
  f(x, y)
  f(as.gpuMatrix(x), y)
  base_time <- system.time(want <- f(x, y))[["elapsed"]]
  own_time <- system.time(got <- c(f(as.gpuMatrix(x), y)))[["elapsed"]]
  error <- max(abs(got - want)) / max(abs(want))
  cat(sprintf(
    "  base R %.3f s, gpumat %.3f s (%.1fx); relative difference %.0e\n",
    base_time, own_time, base_time / own_time, error
  ))
  stopifnot(error < 1e-8)
}

least_squares <- function(x, y) {
  r <- chol(crossprod(x))
  backsolve(r, forwardsolve(t(r), crossprod(x, y)))
}

knex <- get(data("KNex", package = "Matrix"))
cat("\nLeast squares on Koenker and Ng's KNex data, 1850 x 712\n")
compare(least_squares, as.matrix(knex$mm), knex$y)

n <- if (gpu_backend() == "cuda") 8000L else 3000L
cat(sprintf("\nsolve(a, b) with %d unknowns\n", n))
set.seed(1)
compare(solve, matrix(runif(n * n, -1, 1), n), runif(n))
