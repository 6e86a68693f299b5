#' @include class.R array.R
NULL

plain_classes <- c("vector", "array", "matrix", "NULL")

# One method serves a gpuMatrix and a gpuArray. It goes by the dimensions, since base R
# can leave either class on an object of any rank. `...` is the rest of the signature.
set_methods <- function(generic, method, ...) {
  for (class in device_classes) setMethod(generic, c(class, ...), method, where = topenv())
}

# The methods package has arithmetic for vectors, arrays and matrices, which
# would be chosen over a method for "ANY".
set_binary_methods <- function(generic, method, others = plain_classes) {
  for (class in device_classes) {
    set_methods(generic, method, class)
    for (other in others) {
      setMethod(generic, c(class, other), method, where = topenv())
      setMethod(generic, c(other, class), method, where = topenv())
    }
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

preludes <- list2env(list(
  all.equal = evaluating(target, current), apply = evaluating(X),
  atan2 = evaluating(y, x), backsolve = evaluating(r, x),
  crossprod = evaluating(x, y), forwardsolve = evaluating(l, x),
  max.col = evaluating(m),
  norm = evaluating(x, type), ts = evaluating(data),
  solve = c(evaluating(a, b), dropping_unset_b), tcrossprod = evaluating(x, y)
))
for (name in c(
  "chol2inv", "col", "I", "colMeans", "colSums", "diag", "drop", "lower.tri",
  "margin.table", "marginSums", "prop.table", "proportions", "row",
  "rowMeans", "rowSums", "sweep", "upper.tri", "which", "which.max", "which.min"
)) {
  preludes[[name]] <- evaluating(x)
}
rm(name)

# Dispatch cannot see into `...`, nor tell that a vector with no class is on the
# device. So the generic for `name` looks at the arguments `watched` itself, and
# hands all of its own to `handler` if it finds data on the device.
divert <- function(name, handler, watched = "...") {
  setGeneric(name, where = topenv())
  arguments <- lapply(names(formals(handler)), as.name)
  names(arguments) <- sub("...", "", names(formals(handler)), fixed = TRUE)
  seen <- as.call(lapply(c("list", watched), as.name))
  preludes[[name]] <- list(bquote(
    if (.(any_on_device)(.(seen))) return(.(as.call(c(handler, arguments))))
  ))
}

any_on_device <- function(arguments) .Call(`_gpumat_cpp_any_on_device`, arguments)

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
