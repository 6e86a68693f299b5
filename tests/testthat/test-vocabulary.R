test_that("every function in the benchmark gives base R's answer without a download", {
  folder <- system.file("bench", package = "gpumat")
  source(file.path(folder, "vocabulary.R"), local = TRUE)
  vocabulary <- read_vocabulary(folder)
  for (dim in list(c(517L, 259L), c(9L, 20011L), c(20011L, 9L))) {
    set.seed(1)
    inputs <- vocabulary_inputs(dim, identity)
    for (k in seq_len(nrow(vocabulary))) {
      name <- vocabulary$operation[[k]]
      entry <- as_entry(vocabulary$r[[k]])
      is_slow <- grepl("apply|for", vocabulary$r[[k]]) && !grepl("max|min", name)
      if (dim[[1]] != 517L && (is_slow || !nzchar(vocabulary$large[[k]]))) next
      plain <- mget(entry$inputs, inputs)
      converted <- lapply(plain, function(x) if (is.matrix(x)) as.gpuMatrix(x) else x)
      set.seed(2)
      want <- do.call(entry$run, plain)
      set.seed(2)
      moved <- traffic(got <- gpu_sync(do.call(entry$run, converted)))
      expect_null(difference(host(got), want, 1e-12), label = name)
      if (name != "apply_other") {
        expect_lt(moved$down, prod(dim) / 4, label = name)
      }
    }
  }
})
