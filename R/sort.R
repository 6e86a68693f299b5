#' Sorting and quantiles
#'
#' [sort()], [order()], [median()] and [quantile()] run on the device, for up to
#' 2^31 - 1 elements. `order()` takes several keys, and also runs there for a
#' long vector that gpumat returned and that has not been read, as in
#' `x[order(x[, 1]), ]`.
#'
#' @param x A gpuMatrix.
#' @param decreasing,na.last,na.rm,probs,names,type,... As in base R.
#' @return As in base R. A long vector stays on the device until it is read.
#' @examples
#' x <- as.gpuMatrix(volcano)
#' quantile(x)
#' head(sort(x, decreasing = TRUE))
#' @name sorting
#' @aliases order
#' @exportMethod order
#' @include dispatch.R
NULL

is_sortable <- function(x) cpp_is_operand(x) && length(x) > 0L && length(x) <= .Machine$integer.max

is_na_last <- function(x) is.logical(x) && length(x) == 1L

# The device puts missing elements last. Another key before each moves them.
ranks_of <- function(keys, na_last, decreasing) {
  decreasing <- rep_len(decreasing, length(keys))
  if (isTRUE(na_last)) {
    return(as.vector(cpp_order(keys, decreasing)))
  }
  absent <- lapply(keys, function(key) is.na(as_column(key)))
  if (isFALSE(na_last)) {
    return(as.vector(cpp_order(c(rbind(absent, keys)), c(rbind(TRUE, decreasing)))))
  }
  absent <- Reduce(`|`, absent)
  cpp_order(c(list(absent), keys), c(FALSE, decreasing))[seq_len(sum(!absent))]
}

divert("order", function(..., na.last, decreasing, method) {
  keys <- unname(list(...))
  sizes <- lengths(keys)
  fits <- all(vapply(keys, is_sortable, NA)) && all(sizes == sizes[[1L]]) && is_na_last(na.last) &&
    is.logical(decreasing) && !anyNA(decreasing) && isTRUE(method[1L] %in% c("auto", "shell", "radix")) &&
    (length(decreasing) == 1L || (length(decreasing) == length(keys) && method[[1L]] != "shell"))
  if (fits) {
    ranks_of(keys, na.last, decreasing)
  } else {
    call_on_host(base::order, c(keys, list(na.last = na.last, decreasing = decreasing, method = method)))
  }
})

#' @rdname sorting
#' @export
sort.gpuMatrix <- function(x, decreasing = FALSE, na.last = NA, ...) {
  is_plain <- ...length() == 0L || (identical(...names(), "method") && isTRUE(..1 %in% c("auto", "shell", "quick", "radix")))
  if (!is_sortable(x) || !is_searchable(x) || !is_plain || !is_flag(decreasing) || !is_na_last(na.last)) {
    on_host(sort, x, decreasing = decreasing, na.last = na.last, ...)
  } else if (is.na(na.last)) {
    as.vector(cpp_sort(x, decreasing))
  } else {
    x[ranks_of(list(x), na.last, decreasing)]
  }
}

middle_of <- function(rising) {
  half <- (length(rising) + 1) %/% 2
  if (length(rising) %% 2L == 1L) rising[half] else mean(rising[half + 0:1])
}

#' @rdname sorting
#' @importFrom stats median
#' @export
median.gpuMatrix <- function(x, na.rm = FALSE, ...) {
  if (!is_sortable(x)) {
    return(on_host(median, x, na.rm))
  }
  rising <- cpp_sort(x, FALSE)
  least <- if (na.rm) 1L else length(x)
  if (length(rising) < least) as.vector(NA, typeof(x)) else middle_of(rising)
}

# Hyndman and Fan's nine definitions, as ?quantile gives them: a quantile lies a
# share `weight` of the way from order statistic `below` to the next.
quantile_places <- function(n, probs, type, fuzz) {
  if (type == 7L) {
    place <- 1 + (n - 1) * probs
  } else if (type <= 3L) {
    place <- n * probs - (type == 3L) / 2
  } else {
    a <- c(0, 1 / 2, 0, NA, 1 / 3, 3 / 8)[[type - 3L]]
    place <- a + probs * (n + 1 - a - (if (type == 4L) 1 else a))
  }
  below <- floor(place * (1 + fuzz))
  past <- place > below
  weight <- switch(min(type, 4L),
    past,
    (past + 1) / 2,
    place != below | below %% 2 == 1,
    (place - below) * (place - below >= fuzz)
  )
  list(below = below, weight = weight)
}

# R 4.5 has an argument for the rounding error that it allows for.
quantile_fuzz <- function(type) {
  has_argument <- "fuzz" %in% names(formals(utils::getS3method("quantile", "default")))
  if (type == 7L || (type <= 3L && !has_argument)) 0 else 4 * .Machine$double.eps
}

#' @rdname sorting
#' @importFrom stats quantile
#' @export
quantile.gpuMatrix <- function(x, probs = seq(0, 1, 0.25), na.rm = FALSE, names = TRUE, type = 7, ...) {
  # Base R checks the arguments on one element, and gives the names and the type.
  for_few <- function(few) at_user_call(quantile(few, probs, na.rm, names, type, ...))
  if (!is_sortable(x) || !is_count(type) || type > 9 || "fuzz" %in% ...names()) {
    return(for_few(to_host(x)))
  }
  rising <- cpp_sort(x, FALSE)
  n <- length(rising)
  result <- for_few(as.vector(c(if (n > 0L) 1, if (n < length(x)) NA), typeof(x)))
  known <- !is.na(result)
  if (!any(known)) {
    return(result)
  }
  places <- quantile_places(n, pmin(pmax(probs[known], 0), 1), type, if (type == 7) 0 else quantile_fuzz(type))
  sides <- matrix(rising[pmin(pmax(c(places$below, places$below + 1), 1), n)], ncol = 2L)
  weight <- places$weight
  values <- ifelse(weight == 1, sides[, 2L], sides[, 1L])
  between <- weight > 0 & weight < 1 & sides[, 1L] != sides[, 2L]
  if (any(between)) values[between] <- ((1 - weight) * sides[, 1L] + weight * sides[, 2L])[between]
  result[known] <- values
  result
}
