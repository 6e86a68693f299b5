# The R side of src/r_downloads.cpp.

# The functions themselves stand in its body, so running it looks up no variable.
read_stack <- as.function(list(as.call(c(list, lapply(
  list(sys.calls, sys.frames, sys.parents), function(f) as.call(list(f))
)))))

# C++ passes the user's call as an expression, which must not be evaluated.
object_to_download <- function(call, bytes) {
  call <- substitute(call)
  action <- getOption("gpumat.download")
  least <- getOption("gpumat.download_bytes", 2^20)
  if (!isTRUE(action %in% c("warn", "error")) || !is.numeric(least) || !isTRUE(least >= 0)) {
    stop_gpumat("argument", paste(
      "the option gpumat.download must be \"allow\", \"warn\" or \"error\",",
      "and gpumat.download_bytes a number"
    ), list(call = call))
  }
  if (bytes < least || any(c("as.matrix", "as.array") %in% all.names(call))) {
    return()
  }
  size <- sprintf(if (bytes < 2^27) "%.3g" else "%.0f", bytes / 2^20)
  message <- paste("this downloads", size, "MiB from the device (option gpumat.download)")
  if (action == "warn") {
    class <- "gpumat_download_warning"
    warning(warningCondition(message, bytes = bytes, class = class, call = call))
  } else {
    stop_gpumat("download", message, list(bytes = bytes, call = call))
  }
}

.onLoad <- function(libname, pkgname) cpp_watch_downloads(read_stack, object_to_download)

download_table <- function() {
  tallies <- cpp_downloads()
  describe <- function(call) if (is.null(call)) "<top level>" else deparse(call, 120L, nlines = 1L)
  bytes <- vapply(tallies, `[[`, 0, 3L)
  tallies <- tallies[base::order(-bytes)]
  list2DF(list(
    call = vapply(tallies, function(tally) describe(tally[[1L]]), ""),
    count = vapply(tallies, `[[`, 0, 2L), bytes = vapply(tallies, `[[`, 0, 3L)
  ))
}
