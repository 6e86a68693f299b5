#' Print a gpuMatrix
#'
#' `print()` and [str()] download only the corner that they show, and compute
#' only that corner of a deferred result. To see every element, print
#' `as.matrix(x)`.
#'
#' @param x,object A gpuMatrix.
#' @param rows,cols How many rows and columns to show at most.
#' @param ... Passed to the methods for ordinary matrices.
#' @return `print()` returns `x` invisibly.
#' @examples
#' x <- as.gpuMatrix(volcano)
#' x
#' print(x / 7, rows = 2, cols = 3, digits = 3)
#' str(x)
#' @name printing
#' @include class.R
NULL

further_attributes <- function(x) {
  all <- attributes(x)
  all[setdiff(names(all), c("class", "dim", "dimnames", "names", "tsp"))]
}

corner_of <- function(x, rows, cols) {
  i <- seq_len(min(nrow(x), rows))
  j <- seq_len(min(ncol(x), cols))
  elements <- cpp_corner(x, length(i), length(j))
  if (is.null(elements)) {
    return(.subset(x, i, j, drop = FALSE))
  }
  labels <- if (!is.null(dimnames(x))) Map(`[`, dimnames(x), list(i, j))
  matrix(elements, length(i), length(j), dimnames = labels)
}

#' @rdname printing
#' @export
print.gpuMatrix <- function(x, ..., rows = 20L, cols = 10L) {
  if (!is.gpuMatrix(x)) {
    print(to_host(x), ...)
    return(invisible(x))
  }
  cat(sprintf("%d x %d gpuMatrix (%s)\n", nrow(x), ncol(x), typeof(x)))
  corner <- corner_of(x, rows, cols)
  attributes(corner) <- c(attributes(corner), further_attributes(x))
  print(corner, ...)
  hidden <- dim(x) - dim(corner)
  if (any(hidden > 0L)) {
    units <- paste0(c("row", "column"), ifelse(hidden == 1L, "", "s"))
    parts <- paste(hidden, "more", units)[hidden > 0L]
    cat("... and ", paste(parts, collapse = " and "), "\n", sep = "")
  }
  invisible(x)
}

#' @rdname printing
#' @export
setMethod("show", "gpuMatrix", function(object) print.gpuMatrix(object))

#' @rdname printing
#' @importFrom utils str
#' @export
str.gpuMatrix <- function(object, ...) {
  if (!is.gpuMatrix(object)) {
    return(str(to_host(object), ...))
  }
  settings <- utils::modifyList(list(...), list(give.head = FALSE))
  # More than str() shows, so that it ends the line with "...".
  wanted <- 4 * max(settings$vec.len %||% getOption("str")$vec.len, 1)
  corner <- corner_of(object, wanted, ceiling(wanted / max(nrow(object), 1L)))
  type <- c(double = "num", integer = "int", logical = "logi")[[typeof(object)]]
  extents <- ifelse(dim(object) > 0L, paste0("1:", dim(object)), "0")
  cat(sprintf(" gpuMatrix %s [%s] ", type, toString(extents)))
  if (length(corner) > 0L) {
    do.call(str, c(list(as.vector(corner)), settings))
  } else {
    cat("\n")
  }
  shown <- c(list(dimnames = dimnames(object)), further_attributes(object))
  indent <- settings$indent.str %||% " "
  for (name in if (!isFALSE(settings$give.attr)) names(shown)) {
    if (is.null(shown[[name]])) next
    cat(indent, "- attr(*, \"", name, "\")=", sep = "")
    str(shown[[name]], indent.str = paste(indent, ".."))
  }
  invisible()
}
