# What the device cannot do is left to base R, on the host.

`%||%` <- function(x, y) if (is.null(x)) y else x

# Base functions such as rep() and fft() leave the class on objects that are no
# longer numeric matrices, so a method cannot take that for granted.
is_device_matrix <- function(x) cpp_is_operand(x) && is.matrix(x)

is_flag <- function(x) isTRUE(x) || isFALSE(x)

is_number <- function(x) is.numeric(x) && length(x) == 1L && is.finite(x)

to_host <- function(x) {
  if (!inherits(x, "gpuMatrix")) {
    x
  } else if (cpp_is_storable(x)) {
    cpp_to_host(x)
  } else {
    asS4(unclass(x), FALSE, FALSE)
  }
}

# Calls `f` on ordinary copies of the arguments. Its conditions name the user's
# call, and a numeric matrix goes back to the device for the next operation,
# if there is room.
on_host <- function(f, ...) {
  call <- user_call(sys.nframe())
  arguments <- lapply(list(...), to_host)
  result <- withCallingHandlers(
    do.call(f, arguments, quote = TRUE),
    error = function(condition) {
      condition$call <- call
      stop(condition)
    },
    warning = function(condition) {
      condition$call <- call
      warning(condition)
      tryInvokeRestart("muffleWarning")
    }
  )
  if (!is_device_matrix(result)) {
    return(result)
  }
  tryCatch(cpp_to_device(result), gpumat_memory_error = function(full) result)
}
