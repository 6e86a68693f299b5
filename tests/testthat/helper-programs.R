# Random programs over the matrices a, b and d, which keep one shape. Their steps
# are exact, so that base R and gpumat must agree on every branch.

# nolint start: object_usage_linter.
random_subscript <- function(n) {
  switch(pick(1:8),
    sample.int(n, 1),
    sample.int(n, pick(1:n), TRUE),
    -sample.int(n, 1),
    sort(sample.int(n, 2, TRUE)) |> (\(ends) call(":", ends[1], ends[2]))(),
    sample(c(TRUE, TRUE, FALSE), pick(1:n), TRUE),
    c(0, sample.int(n, 1), if (runif(1) < 0.3) NA),
    TRUE,
    call(":", n, 1L)
  )
}

random_operand <- function(depth, shape) {
  if (runif(1) < 0.7) {
    return(random_term(depth, shape))
  }
  length <- pick(c(1, 1, 1, shape, min(5, prod(shape))))
  round(random_values(length, pick(storage_types), runif(1) < 0.2) * 4) |>
    as.vector(pick(storage_types)) |>
    suppressWarnings()
}

random_term <- function(depth, shape) {
  if (depth <= 0) {
    return(as.name(pick(c("a", "b", "d"))))
  }
  x <- random_term(depth - 1, shape)
  y <- random_operand(depth - pick(1:2), shape)
  operators <- c("+", "-", "*", "/", "<", ">=", "==", "!=", "&", "|")
  unary <- c("-", "!", "abs", "sign", "floor", "round", "sqrt", "is.na", "is.finite")
  switch(pick(c(1, 1, 1, 2, 2, 3, 3, 4:12)),
    call(pick(operators), x, y),
    call(pick(operators), y, x),
    call(pick(unary), x),
    call(pick(c("pmin", "pmax")), x, y, na.rm = runif(1) < 0.5),
    bquote(ifelse(.(x) > 0, .(y), .(random_term(depth - 1, shape)))),
    bquote(t(t(.(x)) - 1L)),
    bquote(sweep(.(x), 2, colSums(is.na(.(random_term(depth - 1, shape)))))),
    bquote(.(x)[.(sample.int(shape[1], shape[1], TRUE)), , drop = FALSE]),
    bquote(rbind(.(x), 0L)[-1, , drop = FALSE]),
    bquote(.(x)^2 + row(a)),
    bquote(pmax(pmin(round(.(x)), 99L), -99L) %% 7L),
    bquote(.(x) * upper.tri(a))
  )
}

random_statement <- function(shape) {
  to <- as.name(pick(c("a", "b", "d")))
  x <- random_term(pick(0:4), shape)
  i <- random_subscript(shape[1])
  j <- random_subscript(shape[2])
  k <- random_subscript(prod(shape))
  switch(pick(c(1, 1, 1, 2:11)),
    bquote(.(to) <- .(x)),
    bquote(.(to)[.(i), .(j)] <- .(x)[.(i), .(j)]),
    bquote(.(to)[.(pick(1:shape[1])), ] <- .(x)[1, ]),
    bquote(.(to)[.(i), .(j)] <- .(pick(list(0, 3L, NA, 1:2)))),
    bquote(.(to)[.(k)] <- .(x)[.(k)]),
    bquote(.(to)[.(x) > 1] <- .(pick(list(-1, 2L, 1:3)))),
    bquote(.(to)[.(pick(1:shape[1])), .(pick(1:shape[2]))] <- 5L),
    bquote(keep(.(x))),
    bquote(keep(.(x)[.(i), .(j)], .(x)[.(k)])),
    bquote(keep(range(.(x), na.rm = TRUE), rowSums(.(x) > 0), which(.(x) < 0))),
    bquote(keep(apply(.(x), .(pick(1:2)), max), order(.(x)), which.min(.(x))))
  )
}

# Results are read only at the end, long after the assignments that followed
# them. Which of NA and NaN comes of the two together is not defined.
run_program <- function(statements, a, b, d) {
  kept <- list()
  keep <- function(...) kept <<- c(kept, list(...))
  frame <- environment()
  for (statement in statements) {
    tryCatch(eval(statement, frame), error = function(e) keep(conditionMessage(e)))
  }
  lapply(c(kept, list(a, b, d)), function(x) {
    x <- host(x)
    if (is.double(x)) x[is.na(x)] <- NA
    x
  })
}
# nolint end
