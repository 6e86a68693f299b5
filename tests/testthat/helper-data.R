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
  labels <- function(prefix, n) if (!is.null(prefix) && n > 0) paste0(prefix, seq_len(n))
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

# For a matrix of 4 rows and 3 columns; many are errors.
unusual_subscripts <- list(
  1, 2:3, c(3, 1, 3), 3:1, c(1, 3), 2.9, 0, 0.5, c(0, 2), integer(), NULL, 5, 13, c(1, NA), NA,
  NA_real_, Inf, -Inf, -1, -4, -9, c(-1, -3, 0), -(1:4), -0.5, c(-1, 1), c(-1, NA), TRUE, FALSE,
  c(TRUE, FALSE), c(NA, TRUE, FALSE), rep(TRUE, 13), logical(), "r1", c("c3", "c1"), "", "x",
  NA_character_, character(), factor(c("b", "a")), list(1), 1i, cbind(1:2, 3:2), cbind(c(1, NA), 2),
  cbind(c(0, 1, NA), c(NA, 2, 0)), cbind(5, 1), cbind(-1, 1), cbind("r1", "c2"), cbind("r1", "x"),
  matrix(1:3, 1), matrix(c(TRUE, FALSE, NA), 4, 3), matrix(c(TRUE, FALSE), 4, 3),
  matrix(TRUE, 1, 2), matrix(0, 0, 2)
)

summarised_inputs <- function() {
  set.seed(1)
  shapes <- list(c(1, 1), c(7, 5), c(0, 3), c(3, 0), c(1, 40), c(515, 3), c(2, 1500), c(131, 67))
  inputs <- list(matrix(NA, 2, 2), matrix(c(NA, NA, 1, NaN), 2), matrix(c(Inf, -Inf, 1, 1), 2))
  for (shape in shapes) {
    for (type in storage_types) {
      plain <- random_matrix(shape[1], shape[2], type)
      inputs <- c(inputs, list(plain, with_labels(random_matrix(shape[1], shape[2], type, TRUE))))
    }
  }
  inputs
}
