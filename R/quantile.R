# Order statistics, read off a sorted copy.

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
  has_argument <- function() "fuzz" %in% names(formals(utils::getS3method("quantile", "default")))
  if (type == 7L || (type <= 3L && !has_argument())) 0 else 4 * .Machine$double.eps
}

#' @rdname sorting
#' @importFrom stats quantile
#' @export
quantile.gpuMatrix <- function(x, probs = seq(0, 1, 0.25), na.rm = FALSE, names = TRUE,
                               type = 7, ...) {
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
  places <- quantile_places(n, pmin(pmax(probs[known], 0), 1), type, quantile_fuzz(type))
  sides <- matrix(rising[pmin(pmax(c(places$below, places$below + 1), 1), n)], ncol = 2L)
  weight <- places$weight
  values <- ifelse(weight == 1, sides[, 2L], sides[, 1L])
  between <- weight > 0 & weight < 1 & sides[, 1L] != sides[, 2L]
  if (any(between)) values[between] <- ((1 - weight) * sides[, 1L] + weight * sides[, 2L])[between]
  result[known] <- values
  result
}
