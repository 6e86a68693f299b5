# Runs the tests against the installed gpumat. An argument picks files by name.
library(gpumat)
cat(R.version.string, "with the", gpu_backend(), "back end\n")
filter <- commandArgs(TRUE)
results <- as.data.frame(testthat::test_dir(
  "tests/testthat",
  filter = if (length(filter) > 0L) filter[[1L]],
  reporter = "check", package = "gpumat", load_package = "installed",
  stop_on_failure = FALSE
))
failed <- results$failed > 0L | results$error | results$warning > 0L
cat(sprintf(
  "%d passed, %d failed, %d skipped\n",
  sum(!failed & !results$skipped), sum(failed), sum(results$skipped)
))
quit(status = as.integer(any(failed)))
