# Turns recorded results into tables. run.R and the benchmarks vignette use it.

peer_names <- c(torch = "PyTorch", cupy = "CuPy", jax = "JAX")

engine_names <- c(
  gpumat = "gpumat", peer_names,
  base = "base R", forked = "base R, forked", nvblas = "NVBLAS", `gpumat-cpu` = "gpumat, CPU"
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

# For each engine, its times for the given operations and sizes.
times_of <- function(rows, results) {
  key <- function(x) paste(x$operation, x$n)
  lapply(stats::setNames(nm = names(engine_names)), function(engine) {
    own <- results[results$engine == engine, ]
    own$ms[match(key(rows), key(own))]
  })
}

peer_ratios <- function(times) {
  do.call(pmin, c(times[names(peer_names)], na.rm = TRUE)) / times$gpumat
}

# One line for each of rows.csv's operations that has three sizes or more of a
# million elements, or of a batch: the geometric mean and the range of its "x peer" at those.
mean_ratios <- function(results, vocabulary) {
  rows <- unique(results[!results$operation %in% vocabulary$operation, c("operation", "n")])
  extents <- strsplit(rows$n, "x")
  elements <- vapply(extents, function(dim) prod(rep_len(as.double(dim), 2L)), 0)
  ratios <- peer_ratios(times_of(rows, results))
  counted <- (elements >= 1e6 | lengths(extents) == 3L) & !is.na(ratios)
  ratios <- split(ratios[counted], factor(rows$operation, unique(rows$operation))[counted])
  ratios <- ratios[lengths(ratios) >= 3L]
  summarised <- function(f) round(vapply(ratios, f, 0), 2L)
  data.frame(
    operation = names(ratios), sizes = lengths(ratios),
    `mean x peer` = summarised(function(x) exp(mean(log(x)))),
    least = summarised(min), most = summarised(max), check.names = FALSE, row.names = NULL
  )
}

# One line for each operation and size: the times in ms, and gpumat's speed
# relative to the fastest peer and to base R.
results_table <- function(results, vocabulary, all_results = results) {
  rows <- unique(results[c("operation", "n")])
  times <- times_of(rows, results)
  columns <- c(stats::setNames(times, engine_names), list(
    `x peer` = peer_ratios(times),
    `x base R` = pmin(times$base, times$forked, na.rm = TRUE) / times$gpumat,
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
