#' Matrix products
#'
#' `%*%`, [crossprod()] and [tcrossprod()] run on the device when either operand
#' is a gpuMatrix. The other may be a gpuMatrix, a matrix or a vector; a plain
#' one is uploaded at every call. Vector promotion, dimnames, `NA` and errors
#' are as in base R.
#'
#' A product may return before it is computed, so time it with [gpu_sync()].
#' `crossprod(x)`, `tcrossprod(x)` and `t(x) %*% x` are exactly symmetric.
#'
#' Before R 4.4, `crossprod()` and `tcrossprod()` are not generic, so a call
#' from inside a package that does not import gpumat runs on the host.
#'
#' @return A gpuMatrix of type double.
#' @examples
#' x <- as.gpuMatrix(trees)
#' crossprod(x)
#' t(x %*% c(1, 0, -1))
#' @name products
#' @evalRd source("tools/method-aliases.R")$value(
#'   c("%*%", "crossprod", "tcrossprod")
#' )
#' @exportMethod %*% crossprod tcrossprod
#' @include dispatch.R
NULL

# In a loop of small operations, every R function on the way counts.
set_binary_methods("%*%", function(x, y) {
  result <- .Call(`_gpumat_cpp_product`, x, y, FALSE, FALSE)
  if (is.null(result)) on_host(`%*%`, x, y) else result
})

set_crossproduct_methods <- function(name, transpose_x) {
  original <- get(name, baseenv())
  method <- function(x, y = NULL, ...) {
    result <- if (...length() == 0L) {
      cpp_product(x, y %||% x, transpose_x, !transpose_x)
    }
    result %||% on_host(original, x, y, ...)
  }
  set_binary_methods(name, method)
  setMethod(name, c("gpuMatrix", "missing"), method, where = topenv())
}

set_crossproduct_methods("crossprod", TRUE)
set_crossproduct_methods("tcrossprod", FALSE)
