# The call by which the user entered the package. `frame` is a frame inside it;
# its callers are followed outwards for as long as they are the package's own.
user_call <- function(frame) {
  parents <- sys.parents()
  # A function that C++ calls has no parent, and no name. Its caller is the frame before it.
  for (n in which(parents == 0L)) if (is.function(sys.call(n)[[1L]])) parents[n] <- n - 1L
  ours <- function(n) {
    f <- if (n > 0L) sys.function(n)
    n > 0L && (inherits(f, "genericFunction") || identical(topenv(environment(f)), topenv()))
  }
  while (frame > 0L && parents[frame] < frame && ours(parents[frame])) {
    frame <- parents[frame]
  }
  if (frame == 0L) {
    return(NULL)
  }
  call <- sys.call(frame)
  # The user wrote x[i], not the name of the method.
  if (is.name(call[[1L]]) && startsWith(as.character(call[[1L]]), "[")) {
    call[[1L]] <- as.name(sub("[.]gpu(Matrix|Array)$", "", call[[1L]]))
  }
  # Dispatch in the Summary group, like do.call(), puts the data themselves in the call.
  for (class in device_classes) {
    call[vapply(call, inherits, NA, class)] <- list(as.name(paste0("<", class, ">")))
  }
  call
}

# C++ calls these two as well, which is why they count frames, not parents.
stop_gpumat <- function(kind, message, fields = list()) {
  condition <- simpleError(message, user_call(sys.nframe() - 1L))
  condition[names(fields)] <- fields
  class(condition) <- c(
    paste0("gpumat_", kind, "_error"), "gpumat_error", class(condition)
  )
  stop(condition)
}

warn_gpumat <- function(message) {
  warning(simpleWarning(message, user_call(sys.nframe() - 1L)))
}

stop_argument <- function(format, ...) {
  stop_gpumat("argument", sprintf(format, ...))
}
