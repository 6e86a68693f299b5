#' @include dispatch.R
NULL

# Squares can overflow or underflow where the norm does not.
frobenius_norm <- function(x) {
  norm <- sqrt(sum(x^2))
  if (is.na(norm) || (norm > 1e-140 && norm < Inf)) {
    return(norm)
  }
  largest <- max(abs(x))
  if (largest == 0 || largest == Inf) as.double(largest) else largest * sqrt(sum((x / largest)^2))
}

# The generic comes with a method for "ANY" that goes straight to base R. Loading
# gpumat would put that in the place of Matrix's own.
for (class in c("ANY", "gpuMatrix")) {
  setMethod("norm", c(class, "missing"), function(x, type, ...) norm(x, "O", ...))
}
rm(class)

setMethod("norm", c("gpuMatrix", "ANY"), function(x, type, ...) {
  if (!is_filled_matrix(x)) {
    return(on_host(base::norm, x, type))
  }
  if (identical(type, "2")) {
    return(cpp_spectral_norm(x) %||% if (anyNA(x)) NA_real_ else stop_not_finite())
  }
  at_user_call(base::norm(matrix(0), type)) # checks the type
  switch(EXPR = toupper(type[[1L]]),
    M = as.double(max(abs(x))),
    I = max(cpp_reduce(abs(x), 1L, "sum", FALSE)),
    E = ,
    "F" = frobenius_norm(x),
    max(cpp_reduce(abs(x), 2L, "sum", FALSE))
  )
})
