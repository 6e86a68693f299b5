# Turns recorded results into tables. run.R and the benchmarks vignette use it.

peer_names <- c(torch = "PyTorch", cupy = "CuPy", jax = "JAX")

engine_names <- c(
  gpumat = "gpumat", peer_names,
  base = "base R", nvblas = "NVBLAS", `gpumat-cpu` = "gpumat, CPU"
)

read_results <- function(file) {
  utils::read.csv(file, colClasses = c(note = "character"))
}

# One line for each operation and size: the times in ms, and gpumat's speed
# relative to the fastest peer and to base R.
results_table <- function(results) {
  rows <- unique(results[c("operation", "n")])
  key <- function(x) paste(x$operation, x$n)
  times <- lapply(names(engine_names), function(engine) {
    own <- results[results$engine == engine, ]
    own$ms[match(key(rows), key(own))]
  })
  names(times) <- names(engine_names)
  fastest_peer <- do.call(pmin, c(times[names(peer_names)], na.rm = TRUE))
  columns <- c(stats::setNames(times, engine_names), list(
    `x peer` = fastest_peer / times$gpumat,
    `x base R` = times$base / times$gpumat
  ))
  columns <- Filter(function(x) !all(is.na(x)), columns)
  shown <- lapply(columns, function(x) {
    ifelse(is.na(x), "", trimws(formatC(signif(x, 3), format = "fg")))
  })
  data.frame(rows, shown, check.names = FALSE, row.names = NULL)
}

describe_run <- function(results) {
  engines <- unique(results[c("engine", "libraries", "date")])
  notes <- results[nzchar(results$note), ]
  c(
    paste("Hardware:", unique(results$hardware)),
    sprintf(
      "%s (%s): %s",
      engine_names[engines$engine], engines$date, engines$libraries
    ),
    sprintf(
      "%s, %s, n = %d: %s",
      engine_names[notes$engine], notes$operation, notes$n, notes$note
    )
  )
}
