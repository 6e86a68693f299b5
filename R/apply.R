#' Apply a function to rows or columns
#'
#' [apply()] stays on the device when `MARGIN` is 1 or 2 and `FUN` is one of
#' [sum()], [mean()], [prod()], [min()], [max()], [range()], [var()], [sd()],
#' [median()], [any()], [all()], [which.min()], [which.max()] or [cumsum()], with
#' `na.rm` where the function has it. Any other function gets one download. So
#' does a call in which base R would warn once for each row or column, such as
#' `min` of a row that has nothing but `NA`.
#'
#' @return A vector with no class, or a gpuMatrix.
#' @examples
#' x <- as.gpuMatrix(trees)
#' apply(x, 2, sd)
#' apply(x, 2, range)
#' @name applying
#' @evalRd source("tools/method-aliases.R")$value("apply")
#' @exportMethod apply
#' @include dispatch.R
NULL

# Each of these takes a matrix, a margin and na.rm. It returns a gpuMatrix with a
# row for each row or column, or NULL to leave the call to base R.

line_statistic <- function(name) {
  function(x, margin, skips_missing) cpp_reduce(x, margin, name, skips_missing)
}

line_sums <- function(x, margin, skips_missing) {
  sums <- cpp_reduce(x, margin, "sum", skips_missing)
  fits <- !is.double(x) && !any(abs(sums) > .Machine$integer.max, na.rm = TRUE)
  if (fits) cpp_convert(sums, 0L) else sums
}

line_ends <- function(which) {
  function(x, margin, skips_missing) {
    both <- cpp_reduce(x, margin, if (skips_missing) c("min", "max") else which, skips_missing)
    if (skips_missing) {
      if (any(column(both, 1L) > column(both, 2L))) {
        return(NULL)
      }
      both <- column(both, match(which, c("min", "max")))
    }
    if (is.double(x)) both else cpp_convert(both, 0L)
  }
}

line_deviations <- function(x, margin, skips_missing) {
  sqrt(cpp_reduce(x, margin, "var", skips_missing))
}

# Ordering by line, and within it by value, sorts every line at once.
line_medians <- function(x, margin, skips_missing) {
  if (!is_sortable(x)) {
    return(NULL)
  }
  size <- dim(x)[[3L - margin]]
  count <- cpp_reduce(x, margin, "count", TRUE)
  count <- cpp_choose(count >= (if (skips_missing) 1L else size), count, NA)
  ranks <- cpp_order(list(numbering(x, margin), x), c(FALSE, FALSE))
  before <- (numbering(count, 1L) - 1) * size
  at <- function(rank) as_column(x[ranks[before + rank]])
  low <- at(floor((count + 1) / 2))
  if (!is.double(x) && !any(count %% 2 == 0, na.rm = TRUE)) {
    return(low)
  }
  cpp_reduce(cbind(low, at(floor(count / 2) + 1), deparse.level = 0), 1L, "mean", FALSE)
}

# With FALSE < NA < TRUE, `any` is a maximum and `all` a minimum.
line_truths <- function(statistic) {
  function(x, margin, skips_missing) {
    if (is.double(x)) {
      return(NULL)
    }
    unknown <- if (!skips_missing) 0.5 else if (statistic == "max") 0 else 1
    level <- cpp_reduce(cpp_choose(is.na(x), unknown, x != 0), margin, statistic, FALSE)
    cpp_choose(level == 0.5, NA, level == 1)
  }
}

line_peaks <- function(sign) {
  function(x, margin, skips_missing) {
    positions <- cpp_reduce(sign(x), margin, "first", TRUE)
    if (!anyNA(positions)) positions
  }
}

line_cumsums <- function(x, margin, skips_missing) {
  sums <- cpp_cumulate_columns(if (margin == 1L) t(x) else x, "sum")
  if (!is.null(sums)) t(sums)
}

line_functions <- list(
  sum = line_sums, mean = line_statistic("mean"), prod = line_statistic("prod"),
  min = line_ends("min"), max = line_ends("max"), range = line_ends(c("min", "max")),
  var = line_statistic("var"), sd = line_deviations, median = line_medians,
  any = line_truths("max"), all = line_truths("min"),
  which.max = line_peaks(identity), which.min = line_peaks(`-`), cumsum = line_cumsums
)

# Which of `names` a function of base R or stats is, or is the S4 generic for.
known_name <- function(f, names) {
  if (inherits(f, "genericFunction") && f@package %in% c("base", "stats")) {
    return(if (f@generic %in% names) c(f@generic))
  }
  cpp_name_among(f, names, environment(stats::sd))
}

# The value of na.rm, if the extra arguments are no more than that; else NULL.
only_na_rm <- function(name, extras) {
  has_it <- !name %in% c("which.min", "which.max", "cumsum")
  if (length(extras) == 0L) {
    FALSE
  } else if (has_it && identical(names(extras), "na.rm") && is_flag(extras[[1L]])) {
    extras[[1L]]
  }
}

# Several results for each line make a matrix with a column for each line.
shaped_like_apply <- function(results, x, margin, name) {
  labels <- dimnames(x)
  if (ncol(results) == 1L) {
    return(cpp_to_vector(results, labels[[margin]]))
  }
  within <- if (name == "cumsum") labels[[3L - margin]]
  shown <- c(list(within), labels[margin] %||% list(NULL))
  titles <- names(labels)
  if (!is.null(titles) && length(within) == length(labels[[3L - margin]])) {
    names(shown)[[1L]] <- titles[[3L - margin]]
  }
  `dimnames<-`(t(results), if (!is.null(titles) || any(lengths(shown) > 0L)) shown)
}

# base::apply() starts with aperm(), whose copy takes longer than a download. This
# class makes the download that copy, and leaves a transposition to the device.
as_lines <- function(x) {
  if (!is_filled_matrix(x) || !cpp_is_on_device_alone(x)) {
    return(to_host(x))
  }
  `oldClass<-`(cpp_unclass(x), "gpumat_lines")
}

#' @export
aperm.gpumat_lines <- function(a, perm, ...) {
  a <- cpp_to_device(unclass(a))
  to_host(if (perm[[1L]] == 1L) a else t(a))
}

setMethod("apply", "gpuMatrix", function(X, MARGIN, FUN, ..., simplify = TRUE) {
  f <- match.fun(FUN)
  margin <- single_margin(X, MARGIN)
  name <- if (is_filled_matrix(X) && !is.na(margin) && isTRUE(simplify)) {
    known_name(f, names(line_functions))
  }
  skips_missing <- if (!is.null(name)) only_na_rm(name, list(...))
  results <- if (!is.null(skips_missing)) line_functions[[name]](X, margin, skips_missing)
  if (is.null(results)) {
    X <- if (is.na(margin)) to_host(X) else as_lines(X)
    return(sent_back(base::apply(X, MARGIN, f, ..., simplify = simplify)))
  }
  shaped_like_apply(results, X, margin, name)
})
