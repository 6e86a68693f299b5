#' @include lu.R norm.R
NULL

norm_letter <- function(norm = c("O", "I", "1")) {
  if (at_user_call(match.arg(norm)) == "I") "I" else "O"
}

reciprocal_condition <- function(x, parts, size, letter) {
  if (size == 0) 0 else 1 / cpp_inverse_norm(x, parts, letter == "I") / size
}

rcond_of_factors <- function(x, norm, triangular = FALSE, ...) {
  check_factors(x)
  if (!isFALSE(triangular)) stop_argument("'triangular' needs the matrix, not its LU factors")
  letter <- norm_letter(norm)
  reciprocal_condition(x$lu, "LU", x$norms[[match(letter, c("O", "I"))]], letter)
}

# These two return NULL for what is left to base R.
rcond_of_square <- function(x, letter, triangular = FALSE, uplo = "U", ...) {
  # Older versions of R ignore `uplo`.
  if (!"uplo" %in% names(formals(base::rcond))) uplo <- "U"
  if (isFALSE(triangular)) {
    factors <- factorised(x)
    if (!is.null(factors)) rcond_of_factors(factors, letter)
  } else if (isTRUE(triangular) && (identical(uplo, "U") || identical(uplo, "L"))) {
    check_storable(x)
    within <- if (uplo == "U") upper.tri(x, TRUE) else lower.tri(x, TRUE)
    size <- norm(ifelse(within, x, 0), letter)
    if (is.finite(size)) reciprocal_condition(x, uplo, size, letter)
  }
}

# Base R drops the caller's `triangular`. Its older versions then factorise R again, which leaves
# it as it is.
rcond_of_rectangle <- function(x, letter, ...) {
  rcond_of_square(qr.R(qr(if (nrow(x) < ncol(x)) t(x) else x)), letter, TRUE)
}

rcond_of_matrix <- function(x, norm, ...) {
  letter <- norm_letter(norm)
  estimate <- if (is_filled_matrix(x)) {
    (if (nrow(x) == ncol(x)) rcond_of_square else rcond_of_rectangle)(x, letter, ...)
  }
  estimate %||% on_host(base::rcond, x, letter, ...)
}

setMethod("rcond", "gpuMatrix", rcond_of_matrix)
setMethod("rcond", "gpu_lu", rcond_of_factors)
set_default_norm("rcond", c("ANY", "gpuMatrix", "gpu_lu"), function(x, norm, ...) {
  rcond(x, "O", ...)
})

preludes$rcond <- evaluating(x, norm)
