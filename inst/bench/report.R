# Turns recorded results into tables. run.R and the benchmarks vignette use it.

peer_names <- c(torch = "PyTorch", cupy = "CuPy", jax = "JAX")

engine_names <- c(
  gpumat = "gpumat", peer_names,
  base = "base R", nvblas = "NVBLAS", `gpumat-cpu` = "gpumat, CPU"
)

read_results <- function(file) {
  utils::read.csv(file, colClasses = c(n = "character", note = "character"))
}

# The rate at which gpumat moves the bytes that an operation must, as a percentage
# of the fastest plain copy by any engine. It is given for large sizes only.
share_of_copy <- function(rows, ms, vocabulary, results) {
  elements <- function(n) vapply(strsplit(n, "x"), function(dim) prod(as.double(dim)), 0)
  copies <- results[results$operation == "copy", ]
  rate <- max(0, 16 * elements(copies$n) / copies$ms)
  bytes <- vocabulary$bytes[match(rows$operation, vocabulary$operation)] * elements(rows$n)
  ifelse(elements(rows$n) > 1e7 & rate > 0, 100 * bytes / ms / rate, NA)
}

# One line for each operation and size: the times in ms, and gpumat's speed
# relative to the fastest peer and to base R.
results_table <- function(results, vocabulary, all_results = results) {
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
    `x base R` = times$base / times$gpumat,
    `% of copy` = share_of_copy(rows, times$gpumat, vocabulary, all_results)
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
      "%s, %s, n = %s: %s",
      engine_names[notes$engine], notes$operation, notes$n, notes$note
    )
  )
}
