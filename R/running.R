# Running statistics and differences.

cumulate <- function(name, x) {
  if (!is_filled_array(x)) {
    return(on_host(get(name, baseenv()), x))
  }
  cpp_cumulate(x, substring(name, 4L))
}

#' @rdname summaries
#' @export
diff.gpuMatrix <- function(x, lag = 1L, differences = 1L, ...) {
  if (!is_filled_matrix(x) || !is_count(lag) || !is_count(differences)) {
    return(on_host(diff, x, lag, differences))
  }
  if (lag * differences >= nrow(x)) {
    return(vector(typeof(x)))
  }
  for (step in seq_len(differences)) {
    x <- x[(lag + 1):nrow(x), , drop = FALSE] - x[seq_len(nrow(x) - lag), , drop = FALSE]
  }
  x
}
