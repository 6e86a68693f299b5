# An array of distinct numbers, with names along the chosen margins.
numbered_array <- function(dim, named = integer(), titles = NULL) {
  x <- array(sample(prod(dim)) / 4, dim)
  if (length(named) > 0L || !is.null(titles)) {
    labels <- lapply(1:3, function(k) if (k %in% named) paste0(letters[[k]], seq_len(dim[[k]])))
    dimnames(x) <- `names<-`(labels, titles)
  }
  x
}

# One array of each type, with missing elements.
array_of_each_type <- function(dim, ...) {
  x <- numbered_array(dim, ...) - 2
  x[sample(length(x), 2L)] <- NA
  list(x, `storage.mode<-`(x, "integer"), x > 0)
}
