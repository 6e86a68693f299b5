# Turns any subscript into positions that are in range, or NA. NULL means an
# error, or a rare case, and leaves it to base R.

# From this length, work on a subscript is quicker on the device.
long_subscript <- 20000L

as_column <- function(x) cpp_recycle(x, length(x), 1L)

positions_of_names <- function(i, labels) {
  positions <- match(i, labels)
  if (!is.null(labels) && !anyNA(positions) && !anyNA(i) && all(nzchar(i))) positions
}

positions_of_mask <- function(i, n) {
  if (length(i) == 0L) {
    integer()
  } else if (length(i) > n || (length(i) < n && n > .Machine$integer.max)) {
    NULL
  } else if (n < long_subscript && !any_on_device(list(i))) {
    seq_len(n)[i]
  } else {
    cpp_which(if (length(i) < n) cpp_recycle(i, n, 1L) else i, TRUE)
  }
}

# Dropping either end leaves a range, which takes no memory and is a plain slice.
positions_without <- function(dropped, n) {
  dropped <- dropped[dropped >= 1 & dropped <= n]
  count <- length(dropped)
  is_run <- count > 0L && count < n && max(dropped) - min(dropped) < count &&
    !anyDuplicated(dropped)
  if (is_run && min(dropped) == 1) {
    (count + 1):n
  } else if (is_run && max(dropped) == n) {
    seq_len(n - count)
  } else if (n < long_subscript || n > .Machine$integer.max) {
    if (count > 0L) seq_len(n)[-dropped] else seq_len(n)
  } else {
    cpp_which(cpp_assign(cpp_recycle(TRUE, n, 1L), dropped, NULL, NULL, FALSE), FALSE)
  }
}

positions_of_numbers <- function(i, n, na_past_end) {
  i <- unclass(as.vector(to_host(i)))
  if (is.double(i)) i <- trunc(i)
  highest <- max(i, 0, na.rm = TRUE)
  lowest <- min(i, 0, na.rm = TRUE)
  if (lowest < 0) {
    if (highest == 0 && !anyNA(i) && lowest >= -.Machine$integer.max) positions_without(-i, n)
  } else if (highest <= n || na_past_end) {
    replace(i, i > n, NA)[i != 0]
  }
}

positions_along <- function(i, n, labels = NULL, na_past_end = FALSE) {
  if (is.factor(i)) i <- as.integer(i)
  switch(typeof(i),
    "NULL" = integer(),
    character = positions_of_names(i, labels),
    logical = positions_of_mask(i, n),
    integer = ,
    double = positions_of_numbers(i, n, na_past_end)
  )
}

# `i` has a row for each cell and a column for each dimension. C++ converts a numeric
# one that is on the host.
positions_of_coordinates <- function(i, x) {
  margins <- seq_along(dim(x))
  if (is.character(i)) {
    found <- lapply(margins, function(k) positions_of_names(i[, k], dimnames(x)[[k]]))
    i <- if (all(lengths(found) == nrow(i))) do.call(cbind, found)
  }
  if (is_filled_matrix(i) && cpp_is_on_device_alone(i)) {
    i <- cpp_recycle(i, nrow(i), ncol(i))
    along <- lapply(margins, function(k) trunc(column(i, k)))
    outside <- Map(function(at, extent) at < 1 | at > extent, along, dim(x))
    if (isFALSE(any(Reduce(`|`, outside)))) {
      strides <- cumprod(c(1, dim(x)))[margins]
      return(Reduce(`+`, Map(function(at, stride) (at - 1) * stride, along, strides), 1))
    }
  }
  if (is.numeric(i)) cpp_to_host(i)
}

positions_in <- function(x, i, na_past_end) {
  if (is.matrix(i) && ncol(i) == length(dim(x)) && !is.logical(i)) {
    positions_of_coordinates(i, x)
  } else {
    positions_along(i, length(x), NULL, na_past_end)
  }
}
