#' Join matrices
#'
#' [cbind()] and [rbind()] run on the device when an argument is a gpuMatrix and
#' the others are numeric or logical matrices and vectors.
#'
#' @param ...,deparse.level As in base R.
#' @return A gpuMatrix.
#' @examples
#' x <- as.gpuMatrix(trees)
#' head(cbind(intercept = 1, x), 3)
#' @name binding
NULL

# The names that the arguments give to vectors.
argument_labels <- function(expressions, deparse_level) {
  labels <- names(expressions) %||% character(length(expressions))
  for (k in which(!nzchar(labels))) {
    if (deparse_level >= 1 && is.name(expressions[[k]])) {
      labels[[k]] <- as.character(expressions[[k]])
    } else if (deparse_level == 2 && !is.matrix(expressions[[k]])) {
      labels[[k]] <- deparse(expressions[[k]], 100L, nlines = 1L)
    }
  }
  labels
}

# The names along the margin that the parts share. Where it is not plain, base R
# binds stand-ins that have no cells, and also raises its errors and warnings.
shared_names <- function(parts, margin, extent) {
  fits <- function(x) {
    if (is.matrix(x)) dim(x)[[margin]] == extent else is.null(names(x)) && extent %% length(x) == 0L
  }
  if (isTRUE(all(vapply(parts, fits, NA)))) {
    labels <- lapply(parts, function(x) if (is.matrix(x)) dimnames(x)[[margin]])
    return(Find(Negate(is.null), labels))
  }
  stand_ins <- lapply(unname(parts), function(x) {
    if (!is.matrix(x)) {
      return(`names<-`(logical(length(x)), names(x)))
    }
    kept <- 1:2 == margin
    array(NA, dim(x) * kept, replace(dimnames(x) %||% list(NULL, NULL), !kept, list(NULL)))
  })
  dimnames(at_user_call(do.call(if (margin == 1L) cbind else rbind, stand_ins)))[[margin]]
}

joined_names <- function(parts, labels, margin) {
  pieces <- Map(function(x, label) {
    if (is.matrix(x)) dimnames(x)[[margin]] else if (nzchar(label)) label
  }, parts, labels)
  if (all(lengths(pieces) == 0L)) {
    return(NULL)
  }
  unlist(use.names = FALSE, Map(function(piece, x) {
    piece %||% character(if (is.matrix(x)) dim(x)[[margin]] else 1L)
  }, pieces, parts))
}

# `margin` is the one that the parts share: 1 for cbind().
bind <- function(parts, labels, margin) {
  extent <- dim(Find(is.matrix, parts))[margin]
  storable <- vapply(parts, function(x) is.null(x) || cpp_is_operand(x), NA)
  if (!all(storable) || !isTRUE(extent > 0L)) {
    names(parts) <- labels
    return(call_on_host(if (margin == 1L) cbind else rbind, c(parts, deparse.level = 0)))
  }
  dimnames <- list(NULL, NULL)
  dimnames[margin] <- list(shared_names(parts, margin, extent))
  example <- unlist(lapply(parts, function(x) if (!is.null(x)) vector(typeof(x))))
  used <- vapply(parts, function(x) is.matrix(x) || length(x) > 0L, NA)
  dimnames[3L - margin] <- list(joined_names(parts[used], labels[used], 3L - margin))
  result <- cpp_bind(parts[used], extent, margin == 1L, example)
  if (any(lengths(dimnames) > 0L)) dimnames(result) <- dimnames
  result
}

# The method of the first argument, such as a data frame, that has one of its own.
other_method <- function(generic, parts) {
  for (class in setdiff(unlist(lapply(parts, oldClass)), "gpuMatrix")) {
    method <- utils::getS3method(generic, class, optional = TRUE)
    if (!is.null(method)) {
      return(method)
    }
  }
  NULL
}

binding_method <- function(generic, margin) {
  function(..., deparse.level = 1) {
    # R 4.2 does not pass this argument on.
    level <- get0("deparse.level", parent.frame(), inherits = FALSE, ifnotfound = deparse.level)
    parts <- list(...)
    method <- other_method(generic, parts)
    if (!is.null(method)) {
      return(if (level == 1) method(...) else method(..., deparse.level = level))
    }
    bind(parts, argument_labels(as.list(substitute(list(...)))[-1L], level), margin)
  }
}

#' @rdname binding
#' @export
cbind.gpuMatrix <- binding_method("cbind", 1L)

#' @rdname binding
#' @export
rbind.gpuMatrix <- binding_method("rbind", 2L)
