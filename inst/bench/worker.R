# Times rows of the benchmark in R, and prints one line of CSV for each.
#
#   Rscript worker.R gpumat|base OPERATION:N ...
#
# peers.py has the same operations and the same method.

here <- dirname(sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
source(file.path(here, "vocabulary.R"))

arguments <- commandArgs(TRUE)
with_gpumat <- arguments[[1L]] == "gpumat"
if (with_gpumat) library(gpumat)
convert <- if (with_gpumat) as.gpuMatrix else identity
finish <- if (with_gpumat) gpu_sync else identity

uniform <- function(rows, cols) {
  structure(runif(rows * cols, -0.5, 0.5), dim = c(rows, cols))
}

inputs <- list(
  general = function(n) convert(uniform(n, n)),
  column = function(n) convert(uniform(n, 1L)),
  definite = function(n) {
    a <- convert(uniform(n, n))
    a + t(a) + diag(n, n)
  },
  rotation = function(n) convert(qr.Q(qr(uniform(n, n)))),
  host = function(n) uniform(n, n)
)

loop_steps <- 5000L

operation <- function(inputs, run, steps = 1L) {
  list(inputs = inputs, run = run, steps = steps)
}

two <- c("general", "general")
operations <- list(
  product = operation(two, function(a, b) a %*% b),
  crossprod = operation("general", function(a, b) crossprod(a)),
  tcrossprod = operation("general", function(a, b) tcrossprod(a)),
  solve = operation(c("general", "column"), function(a, b) solve(a, b)),
  inverse = operation("general", function(a, b) solve(a)),
  det = operation("general", function(a, b) determinant(a)),
  chol = operation("definite", function(a, b) chol(a)),
  chol2inv = operation("definite", function(r, b) chol2inv(r)),
  backsolve = operation(
    c("definite", "general"), function(r, b) backsolve(r, b)
  ),
  forwardsolve = operation(
    c("definite", "column"), function(l, b) forwardsolve(l, b)
  ),
  diag = operation("general", function(a, b) diag(a)),
  transpose = operation("general", function(a, b) t(a)),
  add = operation(two, function(a, b) a + b),
  chain = operation(two, function(a, b) (a - b) * (a + b) / 2 + 1),
  upload = operation("host", function(a, b) convert(a)),
  download = operation("general", function(a, b) as.matrix(a)),
  product_loop = operation(c("general", "rotation"), function(x, y) {
    for (i in seq_len(loop_steps)) x <- x %*% y
    as.matrix(x)
  }, loop_steps),
  add_loop = operation(two, function(x, y) {
    for (i in seq_len(loop_steps)) x <- x + y
    as.matrix(x)
  }, loop_steps)
)

# Sys.time() would add microseconds of its own, to set a class.
now <- function() .Internal(Sys.time())

# Every repetition gets inputs that nothing has seen, and ends when its result
# is complete. The first ones warm up, unless they are slow.
median_seconds <- function(run, originals) {
  times <- numeric()
  began <- now()
  while (length(times) < 2L || (now() - began < 0.25 && length(times) < 60L) ||
           (sum(times) < 1.5 && length(times) < 7L)) {
    scale <- 1 + 1e-6 * (length(times) + 1L)
    fresh <- finish(lapply(originals, function(x) if (is.double(x)) x * scale else x))
    times <- c(times, seconds_for(run, fresh))
  }
  median(times[-seq_len(min(2L, length(times) - 1L))])
}

seconds_for <- function(run, inputs) {
  a <- inputs[[1L]]
  b <- inputs[[min(2L, length(inputs))]]
  c <- inputs[[length(inputs)]]
  start <- now()
  finish(run(a, b, c))
  now() - start
}

time_operation <- function(operation, n) {
  originals <- finish(lapply(inputs[operation$inputs], function(make) make(n)))
  run <- operation$run
  formals(run)$unused <- NA
  median_seconds(compiler::cmpfun(run), originals) / operation$steps
}

vocabulary <- read_vocabulary(here)
made <- new.env()

# Large inputs take far longer to make than to use, so a size's rows share them.
# nolint start: object_usage_linter.
time_expression <- function(name, size) {
  if (!identical(made$size, size)) {
    made$size <- size
    made$inputs <- vocabulary_inputs(as.integer(strsplit(size, "x")[[1L]]), convert)
  }
  entry <- as_entry(vocabulary$r[vocabulary$operation == name])
  median_seconds(compiler::cmpfun(entry$run), finish(mget(entry$inputs, made$inputs))) / entry$steps
}
# nolint end

# A loop whose results total ten times the pool's limit, with no call of gc().
time_temporaries <- function(n) {
  x <- inputs$general(n)
  limit <- gpu_gc()$bytes_limit
  steps <- ceiling(10 * limit / (8 * n^2))
  highest <- 0
  collecting <- gc.time()[[3L]]
  start <- now()
  for (i in seq_len(steps)) {
    x <- gpu_sync(x + 1)
    if (i %% 16L == 0L) highest <- max(highest, gpu_stats()$bytes_in_use)
  }
  seconds <- now() - start
  collecting <- gc.time()[[3L]] - collecting
  list(seconds = seconds / steps, note = sprintf(
    "%.1f%% of the time collecting; at most %.0f%% of the pool",
    100 * collecting / seconds, 100 * highest / limit
  ))
}

measure <- function(name, n) {
  if (!with_gpumat && name %in% c("upload", "download", "temporaries")) {
    NULL
  } else if (name == "temporaries") {
    time_temporaries(as.integer(n))
  } else if (grepl("x", n, fixed = TRUE)) {
    list(seconds = time_expression(name, n), note = "")
  } else {
    list(seconds = time_operation(operations[[name]], as.integer(n)), note = "")
  }
}

libraries <- if (with_gpumat) {
  info <- gpu_info()
  info <- info[intersect(names(info), c("cuda_runtime", "cublas", "cusolver"))]
  c(paste("gpumat", packageVersion("gpumat")), paste(names(info), info))
} else {
  c(basename(extSoftVersion()[["BLAS"]]), paste("LAPACK", La_version()))
}
libraries <- paste(c(paste("R", getRversion()), libraries), collapse = "; ")

set.seed(1)
for (row in strsplit(arguments[-1L], ":", fixed = TRUE)) {
  result <- measure(row[[1L]], row[[2L]])
  invisible(gc())
  if (is.null(result)) next
  cat(sprintf(
    "row,%s,%s,%.4g,%s,%s\n",
    row[[1L]], row[[2L]], 1000 * result$seconds, result$note, libraries
  ))
}
