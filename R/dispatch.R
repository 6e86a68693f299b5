#' @include class.R
NULL

# The methods package has arithmetic for vectors, arrays and matrices, which
# would be chosen over a method for "ANY".
set_binary_methods <- function(generic, method) {
  where <- topenv()
  setMethod(generic, c("gpuMatrix", "gpuMatrix"), method, where = where)
  for (other in c("vector", "array", "matrix", "NULL")) {
    setMethod(generic, c("gpuMatrix", other), method, where = where)
    setMethod(generic, c(other, "gpuMatrix"), method, where = where)
  }
}

# S4 dispatch replaces an error in an argument by one of its own. Attaching
# gpumat would then change the class and the message of an error inside, say,
# diag(solve(a)), for ordinary matrices too. So the generics that gpumat exports
# evaluate their arguments before they dispatch. They remain the generics that
# other packages derive from base R, and share their methods.
evaluate_arguments_first <- function(name, arguments, namespace) {
  generic <- get(name, namespace)
  if (is.primitive(generic)) {
    return()
  }
  steps <- lapply(lapply(arguments, as.name), function(argument) {
    bquote(if (!missing(.(argument))) .(argument))
  })
  plain <- generic@.Data
  body(plain) <- as.call(c(as.name("{"), steps, body(plain)))
  generic@.Data <- plain
  assign(name, generic, namespace)
}

# Loading a namespace replaces its generics by the shared ones, after .onLoad()
# and before the load actions.
setLoadAction(function(namespace) {
  dispatched <- list(
    backsolve = c("r", "x"), chol2inv = "x", crossprod = c("x", "y"),
    diag = "x", drop = "x", forwardsolve = c("l", "x"), solve = c("a", "b"),
    tcrossprod = c("x", "y")
  )
  for (name in names(dispatched)) {
    evaluate_arguments_first(name, dispatched[[name]], namespace)
  }
}, "evaluate_arguments_first")
