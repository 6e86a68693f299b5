# Runs code in a new R process, and returns its value. `env` is a named vector.
in_new_process <- function(code, env = character(), attach = TRUE) {
  files <- tempfile(fileext = c(".R", ".rds"))
  on.exit(unlink(files))
  script <- bquote({
    .libPaths(.(.libPaths()))
    if (.(attach)) library(gpumat)
    saveRDS(local(.(code)), .(files[[2]]))
  })
  writeLines(deparse(script), files[[1]])
  env <- c(env, R_TESTS = "")
  output <- suppressWarnings(system2(
    file.path(R.home("bin"), "Rscript"), c("--vanilla", shQuote(files[[1]])),
    env = paste0(names(env), "=", shQuote(env)), stdout = TRUE, stderr = TRUE
  ))
  if (!is.null(attr(output, "status"))) stop(paste(output, collapse = "\n"))
  readRDS(files[[2]])
}

no_card <- c(CUDA_VISIBLE_DEVICES = "", GPUMAT_BACKEND = "")

skip_without_gpu <- function() {
  testthat::skip_if(gpu_backend() != "cuda", "this test needs a GPU")
}

with_limit <- function(bytes, code) {
  in_new_process(substitute(code), c(GPUMAT_MEMORY_LIMIT = format(bytes)))
}
