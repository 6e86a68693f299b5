#' Subscripts
#'
#' `[` and `[<-` run on the device with every kind of subscript: positive,
#' negative, zero, `NA`, logical, character, a matrix of two columns, or a
#' logical gpuMatrix. So do the functions built on them, such as [head()],
#' [tail()], [rev()], [replace()] and `diag<-`.
#'
#' An assignment changes the cells where they lie, so a loop that sets one row
#' at a time does not copy the matrix. Other variables that hold the old matrix
#' are not affected. `x[mask] <- value`, with a single value, is deferred like
#' [arithmetic], and so is a slice that covers at least half of the matrix.
#'
#' Reading one cell waits for the device, which takes over ten microseconds. To
#' loop over many cells, use [as.matrix()] first.
#'
#' @param x A gpuMatrix.
#' @param i,j,...,drop,value As in base R.
#' @return A gpuMatrix, or a vector with no class; see [shapes].
#' @examples
#' x <- as.gpuMatrix(trees)
#' x[x[, "Girth"] > 17, -2]
#' x[x > 70] <- NA
#' x[1, ] <- 0
#' head(x, 3)
#' @name subscripts
NULL

column <- function(x, j) x[, j, drop = FALSE]

# Calls `f` on the subscripts as positions, unless one has none.
with_positions <- function(f, x, i, j, last, na_past_end = FALSE) {
  if (!is_filled_matrix(x)) {
    return(NULL)
  }
  if (is.null(j)) {
    i <- positions_in(x, i, na_past_end)
    return(if (!is.null(i)) f(x, i, NULL, last))
  }
  if (!isTRUE(i)) i <- positions_along(i, nrow(x), dimnames(x)[[1L]])
  if (!isTRUE(j)) j <- positions_along(j, ncol(x), dimnames(x)[[2L]])
  if (!is.null(i) && !is.null(j)) f(x, i, j, last)
}

# Base R finds an error in a subscript before it reads any element, so that takes
# no download.
from_default <- function(result) {
  result <- at_user_call(result)
  sent_back(asS4(unclass(to_host(result)), FALSE, FALSE))
}

# In these two, C++ takes TRUE for an empty subscript and NULL for no second one.

#' @rdname subscripts
#' @export
`[.gpuMatrix` <- function(x, i, j, ..., drop = TRUE) {
  count <- nargs() - 1L - !missing(drop)
  if (count <= 1L && missing(i)) {
    return(x)
  }
  if (count <= 2L) {
    rows <- if (missing(i)) TRUE else i
    cols <- if (count == 1L) NULL else if (missing(j)) TRUE else if (is.null(j)) integer() else j
    result <- .Call(`_gpumat_cpp_extract`, x, rows, cols, drop)
    if (is.null(result)) result <- with_positions(cpp_extract, x, rows, cols, drop, TRUE)
    if (!is.null(result)) {
      return(result)
    }
  }
  from_default(NextMethod())
}

assign_through_whole <- function(x, i, value) {
  is_mask <- is.logical(i) && length(i) == length(x) && length(value) == 1L
  if (is_mask) cpp_assign_where(x, i, value) else with_positions(cpp_assign, x, i, NULL, value)
}

#' @rdname subscripts
#' @export
`[<-.gpuMatrix` <- function(x, i, j, ..., value) {
  count <- nargs() - 2L
  if (count <= 2L) {
    rows <- if (missing(i)) TRUE else i
    cols <- if (count <= 1L) NULL else if (missing(j)) TRUE else if (is.null(j)) integer() else j
    result <- .Call(`_gpumat_cpp_assign`, x, rows, cols, value)
    if (is.null(result)) {
      result <- if (is.null(cols)) {
        assign_through_whole(x, rows, value)
      } else {
        with_positions(cpp_assign, x, rows, cols, value)
      }
    }
    if (!is.null(result)) {
      return(result)
    }
  }
  from_default(NextMethod())
}

#' @rdname subscripts
#' @export
`[[<-.gpuMatrix` <- function(x, i, j, ..., value) {
  count <- nargs() - 2L
  is_cell <- count <= 2L && !missing(i) && is_count(i) && length(value) == 1L &&
    (count == 1L || (!missing(j) && is_count(j)))
  result <- if (is_cell) cpp_assign(x, i, if (count == 2L) j, value)
  result %||% from_default(NextMethod())
}
