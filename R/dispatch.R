#' @include class.R
NULL

plain_classes <- c("vector", "array", "matrix", "NULL")

# The methods package has arithmetic for vectors, arrays and matrices, which
# would be chosen over a method for "ANY".
set_binary_methods <- function(generic, method, others = plain_classes) {
  where <- topenv()
  setMethod(generic, c("gpuMatrix", "gpuMatrix"), method, where = where)
  for (other in others) {
    setMethod(generic, c("gpuMatrix", other), method, where = where)
    setMethod(generic, c(other, "gpuMatrix"), method, where = where)
  }
}

# S4 dispatch replaces an error in an argument by one of its own. Attaching
# gpumat would then change the class and the message of an error inside, say,
# diag(solve(a)), for ordinary matrices too. So the generics that gpumat exports
# evaluate their arguments before they dispatch. They remain the generics that
# other packages derive from base R, and share their methods.
evaluating <- function(...) {
  lapply(as.list(substitute(list(...)))[-1L], function(argument) {
    bquote(if (!missing(.(argument))) .(argument))
  })
}

# Dispatch also fails on an argument that a wrapper passes on unset, which base
# R's solve() takes as a request for the inverse.
dropping_unset_b <- quote(
  if (missing(b) && nargs() > 1L && !is.null(match.call()$b)) {
    return(sys.function()(a, , ...))
  }
)

preludes <- list(
  backsolve = evaluating(r, x), chol2inv = evaluating(x),
  crossprod = evaluating(x, y), diag = evaluating(x), drop = evaluating(x),
  forwardsolve = evaluating(l, x), tcrossprod = evaluating(x, y),
  solve = c(evaluating(a, b), dropping_unset_b)
)

# Loading a namespace replaces its generics by the shared ones, after .onLoad()
# and before the load actions.
setLoadAction(function(namespace) {
  for (name in names(preludes)) {
    generic <- get(name, namespace)
    if (is.primitive(generic)) next
    plain <- generic@.Data
    body(plain) <- as.call(c(as.name("{"), preludes[[name]], body(plain)))
    generic@.Data <- plain
    assign(name, generic, namespace)
  }
}, "add_preludes")
