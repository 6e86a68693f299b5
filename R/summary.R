#' Summaries of all elements
#'
#' [sum()], [prod()], [min()], [max()], [range()], [any()], [all()], [mean()],
#' [anyNA()] and [norm()] run on the device, in the same pass as the deferred
#' steps before them, and return ordinary R values. [cumsum()], [cumprod()],
#' [cummin()], [cummax()] and [diff()] leave their result on the device.
#'
#' Sums and products carry their rounding errors along, so they are at least as
#' accurate as base R's, which use long doubles: the mean of equal numbers is
#' exactly that number. A program gives the same bits from run to run. The order
#' of the additions depends on the model of card, and on whether `x` is still
#' deferred, which seldom shows in a sum but may in the last bits of a variance.
#' Of `NA` and `NaN` together, the result is `NA`.
#'
#' R looks for a method on the first argument alone, so write `max(x, 0)`, not
#' `max(0, x)`.
#'
#' @param x A gpuMatrix or a gpuArray.
#' @param trim,na.rm,lag,differences,... As in base R.
#' @return As in base R; `diff()` returns a gpuMatrix.
#' @examples
#' x <- as.gpuMatrix(volcano)
#' sum((x - mean(x))^2)
#' range(diff(x))
#' norm(x, "F")
#' @name summaries
#' @evalRd source("tools/method-aliases.R")$value(c("Summary", "anyNA", "norm"))
#' @exportMethod Summary anyNA norm
#' @include dispatch.R
NULL

total <- function(name, x, skips_missing) {
  result <- .Call(`_gpumat_cpp_reduce_all`, x, name, skips_missing)
  is_whole <- name == "sum" && !is.double(x) && !isTRUE(abs(result) > .Machine$integer.max)
  if (is_whole) as.integer(result) else result
}

# The least and the greatest element; nothing if there is none.
ends <- function(x, skips_missing) {
  result <- .Call(`_gpumat_cpp_reduce_all`, x, c("min", "max"), skips_missing)
  if (!is.double(x)) result <- as.integer(if (!isTRUE(result[[1L]] == Inf)) result)
  if (isTRUE(result[1L] > result[2L])) numeric() else result
}

# A few elements for which a member of the Summary group gives what it would for
# x. Base R then has the last word on types and warnings.
digest <- function(name, x, skips_missing, finite) {
  if (name != "any" && name != "all") {
    return(if (finite) ends(cpp_choose(is.finite(x), x, NA), TRUE) else ends(x, skips_missing))
  }
  truths <- if (is.logical(x)) x else x != 0
  found <- ends(truths, skips_missing)
  if (anyNA(found)) found <- c(NA, ends(truths, TRUE))
  as.vector(found, typeof(x))
}

summarise <- function(name, arguments, skips_missing) {
  f <- get(name, baseenv())
  finite <- if (name == "range") arguments[["finite"]] %||% FALSE else FALSE
  if (!is_flag(skips_missing) || !is_flag(finite)) {
    return(call_on_host(f, c(arguments, na.rm = list(skips_missing))))
  }
  # A total may be NaN with no element missing, and must not then be dropped.
  is_total <- name == "sum" || name == "prod"
  arguments <- lapply(arguments, function(x) {
    if (inherits(x, device_classes) && is_filled_array(x)) {
      if (is_total) total(name, x, skips_missing) else digest(name, x, skips_missing, finite)
    } else if (is_total && skips_missing) {
      on_host(f, x, na.rm = TRUE)
    } else {
      x
    }
  })
  call_on_host(f, c(arguments, na.rm = skips_missing && !is_total))
}

# nolint start: object_usage_linter.
set_methods("Summary", function(x, ..., na.rm = FALSE) {
  # The usual calls are spared the general route, which takes as long as they do.
  if (...length() == 0L && is_flag(na.rm) && is_filled_array(x)) {
    if (.Generic == "sum" || .Generic == "prod") {
      return(total(.Generic, x, na.rm))
    }
    x <- digest(.Generic, x, na.rm, FALSE)
    if (length(x) > 0L && (is.logical(x) || !.Generic %in% c("any", "all"))) {
      return(baseenv()[[.Generic]](x))
    }
  }
  summarise(.Generic, list(x, ...), na.rm)
})
# nolint end

set_methods("anyNA", function(x, recursive) {
  if (cpp_is_operand(x)) is.na(cpp_reduce_all(x, "max", FALSE)) else anyNA(to_host(x))
})

#' @rdname summaries
#' @export
mean.gpuMatrix <- function(x, trim = 0, na.rm = FALSE, ...) {
  if (!cpp_is_operand(x) || !is_number(trim) || (trim > 0 && !is_sortable(x))) {
    return(on_host(mean, x, trim = trim, na.rm = na.rm))
  }
  if (trim <= 0) {
    return(.Call(`_gpumat_cpp_reduce_all`, x, "mean", isTRUE(na.rm)))
  }
  rising <- cpp_sort(x, FALSE)
  n <- length(rising)
  if (n < length(x) && !isTRUE(na.rm)) {
    NA_real_
  } else if (trim >= 0.5 && n > 0L) {
    middle_of(rising)
  } else {
    cut <- floor(n * trim)
    if (n == 0L) NaN else mean(rising[(cut + 1):(n - cut), , drop = FALSE])
  }
}
