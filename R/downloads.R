# Which of the user's calls download, for gpu_stats() and its options.

downloads <- new.env()
most_download_calls <- 500L

# The latest call made by code outside any package, before `frame`.
latest_user_call <- function(frame) {
  parents <- sys.parents()
  n <- frame - 1L
  while (n > 0L && parents[[n]] > 0L && isNamespace(topenv(sys.frame(parents[[n]])))) n <- n - 1L
  # An S3 method has the caller of its generic, whose frame comes just before.
  is_method <- n > 1L && parents[[n - 1L]] == parents[[n]] &&
    any(all.names(sys.call(n - 1L)[[1L]]) == sys.frame(n)$.Generic)
  if (n > 0L) sys.call(n - is_method)
}

# do.call() puts the data themselves in a call. To deparse them would be slow,
# and might download them.
without_data <- function(code) {
  if (is.call(code) && !identical(code[[1L]], quote(`function`))) {
    as.call(lapply(code, without_data))
  } else if (is.language(code) || (is.atomic(code) && length(code) <= 1L && !is.object(code))) {
    code
  } else {
    as.name(sprintf("<%s>", class(code)[[1L]]))
  }
}

is_explicit_download <- function(call) {
  is.call(call) && any(all.names(call[[1L]]) %in% c("as.matrix", "as.matrix.gpuMatrix", "as"))
}

object_to_download <- function(call, bytes) {
  action <- getOption("gpumat.download", "allow")
  if (identical(action, "allow")) {
    return()
  }
  least <- getOption("gpumat.download_bytes", 2^20)
  if (!isTRUE(action %in% c("warn", "error")) || !is.numeric(least) || !isTRUE(least >= 0)) {
    stop_gpumat("argument", paste(
      "the option gpumat.download must be \"allow\", \"warn\" or \"error\",",
      "and gpumat.download_bytes a number"
    ), list(call = call))
  }
  if (bytes < least || is_explicit_download(call)) {
    return()
  }
  size <- format(structure(bytes, class = "object_size"), units = "auto", standard = "IEC")
  message <- sprintf("this downloads %s from the device (option gpumat.download)", size)
  if (action == "warn") {
    class <- "gpumat_download_warning"
    warning(warningCondition(message, bytes = bytes, class = class, call = call))
  } else {
    stop_gpumat("download", message, list(bytes = bytes, call = call))
  }
}

# C++ calls this before a download.
note_download <- function(bytes) {
  call <- latest_user_call(sys.nframe())
  if (!is.null(call)) call <- without_data(call)
  object_to_download(call, bytes)
  text <- if (is.null(call)) "<top level>" else deparse(call, 120L, nlines = 1L)
  if (is.null(downloads[[text]]) && length(downloads) >= most_download_calls) text <- "<other>"
  downloads[[text]] <- (downloads[[text]] %||% 0) + c(1, bytes)
}

download_table <- function() {
  totals <- vapply(as.list(downloads, all.names = TRUE, sorted = TRUE), identity, c(0, 0))
  ranks <- base::order(-totals[2L, ])
  list2DF(list(
    call = as.character(colnames(totals)[ranks]),
    count = unname(totals[1L, ranks]), bytes = unname(totals[2L, ranks])
  ))
}
