# Columns 2 and 4 depend on earlier ones, and column 5 is zero.
deficient_matrix <- function(rows, cols) {
  x <- random_matrix(rows, cols)
  x[, 2] <- 3 * x[, 1]
  x[, 4] <- x[, 1] - x[, 3]
  x[, 5] <- 0
  x
}

# Gives f the factorisation in place of the matrix.
factorised <- function(f, lapack = FALSE) function(x, ...) f(qr(x, LAPACK = lapack), ...)
