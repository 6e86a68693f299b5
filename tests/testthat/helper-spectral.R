# nolint start: object_usage_linter.
# Vectors are defined only up to a factor of modulus 1, which this settles.
with_signs_fixed <- function(vectors) {
  vectors <- host(vectors)
  if (is.null(vectors)) {
    return(NULL)
  }
  weights <- colSums(vectors * sqrt(seq_len(nrow(vectors)) + 1))
  vectors * rep(Conj(weights) / Mod(weights), each = nrow(vectors))
}

# On a graded spectrum, the residual of LAPACK's divide and conquer varies up to about twice this,
# with the matrix and the version.
deflation_error <- 25 * .Machine$double.eps

# These two are relative errors in the Frobenius norm.
orthogonality_error <- function(q) {
  norm(crossprod(host(q)) - diag(ncol(q)), "F") / sqrt(ncol(q))
}

relative_error <- function(got, want) norm(got - want, "F") / norm(want, "F")
# nolint end
