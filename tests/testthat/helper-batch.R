# nolint start: object_usage_linter.
stacked <- function(pages) array(unlist(pages), c(dim(pages[[1]]), length(pages)))

pages_of <- function(count, make, ...) stacked(lapply(seq_len(count), function(k) make(...)))

page <- function(x, k) {
  if (length(dim(x)) == 3L) array(x[, , k], dim(x)[1:2]) else x
}

# f on each page of the arguments, as an array.
by_page <- function(f, ...) {
  arguments <- list(...)
  count <- max(vapply(arguments, function(x) c(dim(x), 1, 1, 1)[[3]], 1))
  stacked(lapply(seq_len(count), function(k) as.matrix(do.call(f, lapply(arguments, page, k)))))
}

to_device <- function(x) {
  if (length(dim(x)) == 3L) as.gpuArray(x) else if (is.matrix(x)) as.gpuMatrix(x) else x
}

plain <- function(x) if (is.list(x)) lapply(x, plain) else gpumat:::to_host(x)

# Each page is held to the tolerance relative to its own largest element.
expect_pages <- function(got, want, tolerance = 1e-12, label = NULL) {
  got <- plain(got)
  problems <- if (!identical(attributes(got), attributes(want))) "attributes"
  for (k in seq_len(if (is.null(problems)) dim(want)[[3]] else 0)) {
    problem <- numeric_difference(c(got[, , k]), c(want[, , k]), tolerance)
    if (!is.null(problem)) problems <- c(problems, paste0("page ", k, ": ", problem))
  }
  testthat::expect(is.null(problems), paste(label, toString(dim(want)), toString(problems)))
}

# Compares `batched` with `f` on each page, with plain arguments and with all on the device.
expect_batch <- function(batched, f, ..., tolerance = 1e-12) {
  want <- by_page(f, ...)
  expect_pages(batched(...), want, tolerance, "plain")
  expect_pages(do.call(batched, lapply(list(...), to_device)), want, tolerance, "on the device")
}

or_na <- function(f, rows, cols = rows) {
  function(...) tryCatch(f(...), error = function(e) matrix(NA_real_, rows, cols))
}

# How many pages the code sends to the routines for one matrix, and how many get a second look.
detours <- function(code) {
  counts <- function() unlist(gpumat:::cpp_batch_routes()[c("singly", "reviewed")])
  before <- counts()
  force(code)
  counts() - before
}

is_batched <- function(order) order <= gpumat:::cpp_batch_routes()$largest_order

expect_no_detours <- function(code, order) {
  counts <- detours(code)
  if (is_batched(order)) testthat::expect_equal(sum(counts), 0, label = paste("detours at", order))
}

# On both sides of where the kernels change.
batch_orders <- c(
  1:5, 8, 9, 12, 13, 16, 17, 20, 21, 24, 25, 28, 29, 32, 33, 47, 63, 64, 65, 100, 128, 129, 255,
  384, 385, 512, 513, 700, 768, 769, 1001
)

# Never a multiple of 16.
page_count <- function(order) if (order <= 33) 37 else if (order <= 129) 5 else 2

# Pages that no batched routine can take in its stride, made from an ordinary one.
awkward_pages <- function(good) {
  last <- length(good)
  list(
    good, 0 * good, good, replace(good, 1, NA), replace(good, last, NaN), good,
    replace(good, last, Inf), replace(good, 1, -Inf), good * 1e-310, good * 1e-300, good * 1e300,
    good * (1e308 / max(abs(good))), good
  )
}
# nolint end
