# The rows of the benchmark whose size is n x n x pages. worker.R uses this.

sample_pages <- function(kind, order, pages) {
  dim <- c(order, if (kind == "column") 1L else order, pages)
  a <- array(runif(prod(dim), -0.5, 0.5), dim)
  if (kind == "definite") a + aperm(a, c(2L, 1L, 3L)) + c(diag(order, order)) else a
}

batch_operations <- local({
  row <- function(run, ...) list(run = run, inputs = c(...))
  list(
    batch_solve = row(function(a, b, c) batch_solve(a, b), "general", "general"),
    batch_solve_one = row(function(a, b, c) batch_solve(a, b), "general", "column"),
    batch_solve_host = row(function(a, b, c) batch_solve(a, b), "general", "general"),
    batch_inverse = row(function(a, b, c) batch_solve(a), "general"),
    batch_det = row(function(a, b, c) batch_det(a, logarithm = TRUE), "general"),
    batch_chol = row(function(a, b, c) batch_chol(a), "definite"),
    batch_backsolve = row(function(a, b, c) batch_backsolve(a, b), "definite", "general"),
    batch_matmul = row(function(a, b, c) batch_matmul(a, b), "general", "general"),
    batch_crossprod = row(function(a, b, c) batch_crossprod(a), "general"),
    batch_t = row(function(a, b, c) batch_t(a), "general"),
    batch_eigen = row(function(a, b, c) batch_eigen(a), "definite")
  )
})

# Base R has two ways to use every core: BLAS's threads, or a process for each.
solve_in_base <- function(cores) {
  function(a, b, c) {
    solve_page <- function(k) solve(a[, , k], b[, , k])
    solutions <- parallel::mclapply(seq_len(dim(a)[[3L]]), solve_page, mc.cores = cores)
    structure(unlist(solutions), dim = dim(b))
  }
}

# The pages repeat a sample, so that nothing else need be kept beside a batch
# that fills the card.
batch_row <- function(name, dim, engine) {
  count <- min(dim[[3L]], max(2^20 %/% dim[[1L]]^2, 3L))
  operation <- batch_operations[[name]]
  samples <- lapply(operation$inputs, sample_pages, dim[[1L]], count)
  picks <- rep_len(seq_len(count), dim[[3L]])
  list(
    samples = if (endsWith(name, "_host")) samples else lapply(samples, gpumat::as.gpuArray),
    expand = function(x) x[, , picks, drop = FALSE],
    run = switch(engine,
      gpumat = operation$run,
      base = solve_in_base(1L),
      forked = solve_in_base(parallel::detectCores())
    )
  )
}
