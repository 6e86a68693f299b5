# Matrices on which a careless factorisation loses accuracy. None is wide.

# nolint start: object_usage_linter.
orthonormal_columns <- function(rows, cols = rows) qr.Q(qr(random_matrix(rows, cols)))

with_singular_values <- function(values, rows = length(values)) {
  orthonormal_columns(rows, length(values)) %*% (values * orthonormal_columns(length(values)))
}

hard_matrices <- function(rows, cols = rows) {
  falling <- function(digits, n = cols) 10^seq(0, -digits, length.out = n)
  list(
    hilbert = 1 / outer(seq_len(rows), seq_len(cols) - 1, "+"),
    condition_1e7 = with_singular_values(falling(7), rows),
    condition_1e10 = with_singular_values(falling(10), rows),
    condition_1e15 = with_singular_values(falling(15), rows),
    nearly_singular = with_singular_values(c(rep(1, cols - 1), 1e-15), rows),
    rank_deficient = random_matrix(rows, cols %/% 2) %*% random_matrix(cols %/% 2, cols),
    graded = random_matrix(rows, cols) * outer(falling(7, rows), falling(8)),
    scaled_rows = random_matrix(rows, cols) * sample(falling(15, rows)),
    scaled_columns = random_matrix(rows, cols) * rep(sample(falling(15)), each = rows),
    huge = random_matrix(rows, cols) * 1e200,
    tiny = random_matrix(rows, cols) * 1e-200
  )
}
# nolint end

# An error counts as LAPACK's own if it is within a small factor of it, or of one rounding.
expect_as_accurate <- function(error, reference, label, factor = 4) {
  testthat::expect_lte(error / max(reference, .Machine$double.eps), factor, label = label)
}
