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

# Base R binds stand-ins that have no cells, and so raises its errors and warnings,
# and finds the names along the margin that the parts share.
dimnames_of_stand_ins <- function(parts, bind, margin) {
  stand_ins <- lapply(unname(parts), function(x) {
    if (!is.matrix(x)) {
      return(`names<-`(logical(length(x)), names(x)))
    }
    kept <- 1:2 == margin
    array(NA, dim(x) * kept, replace(dimnames(x) %||% list(NULL, NULL), !kept, list(NULL)))
  })
  dimnames(at_user_call(do.call(bind, stand_ins))) %||% list(NULL, NULL)
}

bind_unusual <- function(parts, labels, margin) {
  bind <- if (margin == 1L) cbind else rbind
  storable <- vapply(parts, function(x) is.null(x) || cpp_is_operand(x), NA)
  if (!all(storable) || !isTRUE(dim(Find(is.matrix, parts))[margin] > 0L)) {
    names(parts) <- labels
    return(call_on_host(bind, c(parts, deparse.level = 0)))
  }
  cpp_bind(parts, labels, margin - 1L, dimnames_of_stand_ins(parts, bind, margin))
}

# The method of the first argument, such as a data frame, that has one of its own.
other_method <- function(generic, parts) {
  for (class in setdiff(unlist(lapply(parts, oldClass)), device_classes)) {
    method <- utils::getS3method(generic, class, optional = TRUE)
    if (!is.null(method)) {
      return(method)
    }
  }
  NULL
}

# `margin` is the one that the parts share: 1 for cbind().
binding_method <- function(generic, margin) {
  function(..., deparse.level = 1) {
    # R 4.2 does not pass this argument on.
    level <- get0("deparse.level", parent.frame(), inherits = FALSE, ifnotfound = deparse.level)
    parts <- list(...)
    labels <- argument_labels(as.list(substitute(list(...)))[-1L], level)
    result <- cpp_bind(parts, labels, margin - 1L, NULL)
    if (!is.null(result)) {
      return(result)
    }
    method <- other_method(generic, parts)
    if (!is.null(method)) {
      return(if (level == 1) method(...) else method(..., deparse.level = level))
    }
    bind_unusual(parts, labels, margin)
  }
}

#' @rdname binding
#' @export
cbind.gpuMatrix <- binding_method("cbind", 1L)

#' @rdname binding
#' @export
rbind.gpuMatrix <- binding_method("rbind", 2L)
