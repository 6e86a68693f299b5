#' Arithmetic
#'
#' `+`, `-`, `*` and `/` run on the device when either operand is a gpuMatrix.
#' The other may be a gpuMatrix, a matrix, or a vector, which is recycled.
#' Types, `NA`, attributes, warnings and errors are as in base R.
#'
#' These operations are deferred: a chain of them runs as one pass, with no
#' temporaries, when its result is needed. Integer arithmetic runs at once,
#' because it has to warn of overflow. Other operators and the mathematical
#' functions run on the host, and their result is sent back.
#'
#' @return A gpuMatrix.
#' @examples
#' x <- gpuMatrix(1:6, 2)
#' (x - c(10, 20)) / 2 + x * x
#' @name arithmetic
#' @evalRd source("tools/method-aliases.R")$value(
#'   c("+", "-", "*", "/", "Ops", "Math", "Math2", "log")
#' )
#' @exportMethod + - * / Ops Math Math2 log
#' @include dispatch.R
NULL

set_arithmetic_methods <- function(name) {
  operator <- get(name, baseenv())
  # In a loop of small operations, every R function on the way counts.
  set_binary_methods(name, function(e1, e2) {
    result <- .Call(`_gpumat_cpp_arithmetic`, name, e1, e2)
    if (is.null(result)) on_host(operator, e1, e2) else result
  })
  unary <- function(e1, e2) cpp_sign(name, e1) %||% on_host(operator, e1)
  setMethod(name, c("gpuMatrix", "missing"), unary, where = topenv())
}

invisible(lapply(c("+", "-", "*", "/"), set_arithmetic_methods))

# The rest of these groups run on the host. They would otherwise inherit methods
# from the methods package that lose attributes, and even log()'s base.
# nolint start: object_usage_linter.
set_binary_methods("Ops", function(e1, e2) {
  on_host(get(.Generic, baseenv()), e1, e2)
}, c(plain_classes, "structure", "ANY"))

setMethod("Math", "gpuMatrix", function(x) on_host(get(.Generic, baseenv()), x))

setMethod("Math2", "gpuMatrix", function(x, digits) {
  f <- get(.Generic, baseenv())
  if (missing(digits)) on_host(f, x) else on_host(f, x, digits)
})
# nolint end

setMethod("log", "gpuMatrix", function(x, ...) on_host(log, x, ...))
