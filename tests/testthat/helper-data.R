storage_types <- c("double", "integer", "logical")

random_values <- function(n, type = "double", special = FALSE) {
  x <- switch(type,
    double = rnorm(n),
    integer = sample(-9:9, n, TRUE),
    logical = runif(n) < 0.5
  )
  if (special && n > 0) {
    unusual <- switch(type,
      double = c(NA, NaN, Inf, -Inf, 0),
      integer = c(NA, .Machine$integer.max, -.Machine$integer.max),
      logical = NA
    )
    at <- sample.int(n, min(n, 4))
    x[at] <- sample(unusual, length(at), TRUE)
  }
  x
}

random_matrix <- function(rows, cols = rows, type = "double", special = FALSE) {
  matrix(random_values(rows * cols, type, special), rows, cols)
}

# Condition numbers stay below about 10, whatever the order.
general_matrix <- function(n) {
  (random_matrix(n) + diag(4 * sqrt(n), n))[sample.int(n), , drop = FALSE]
}

definite_matrix <- function(n) crossprod(random_matrix(n)) + diag(n, n)

with_labels <- function(x, rows = "r", cols = "c", margins = NULL) {
  labels <- function(prefix, n) if (!is.null(prefix)) paste0(prefix, seq_len(n))
  dimnames(x) <- structure(
    list(labels(rows, nrow(x)), labels(cols, ncol(x))),
    names = margins
  )
  x
}

# Sizes on both sides of where padding, tiles and kernels change.
awkward_sizes <- c(1, 2, 3, 7, 8, 17, 33, 63, 64, 65, 129, 193, 257)

pick <- function(choices) choices[[sample.int(length(choices), 1)]]

# In the matrices a, b and t(c), of one shape, and the vectors v and w.
random_expression <- function(depth) {
  if (depth == 0 || runif(1) < 0.1) {
    return(str2lang(pick(c("a", "b", "t(c)", "v", "w", "2.5", "3L"))))
  }
  left <- random_expression(depth - 1)
  switch(pick(c("binary", "binary", "binary", "binary", "minus", "turn")),
    binary = call(pick(c("+", "-", "*", "/")), left, random_expression(depth - 1)),
    minus = call("-", left),
    turn = bquote(t(t(.(left) + a) * c))
  )
}
