# R's own examples run here twice, the second time with every numeric matrix that
# they assign or take from a data set on the device.

example_code <- function(page) {
  file <- tempfile()
  on.exit(unlink(file))
  tools::Rd2ex(page, file, commentDonttest = TRUE)
  if (file.exists(file)) parse(file)
}

on_device <- function(x) {
  is_plain <- is.matrix(x) && !is.object(x) && (is.numeric(x) || is.logical(x))
  if (is_plain) as.gpuMatrix(x) else x
}

# The value, warnings and error of each expression.
run_example <- function(code, convert, outcome_of) {
  frame <- list2env(mget(c("volcano", "state.x77"), inherits = TRUE), parent = globalenv())
  frame$matrix <- function(...) convert(matrix(...))
  # It would count the class as a difference.
  frame$identical <- function(x, y, ...) {
    do.call(identical, c(lapply(list(x, y), \(z) if (is.gpuMatrix(z)) as.matrix(z) else z), ...))
  }
  settings <- options()
  added <- function() options()[setdiff(names(options()), names(settings))]
  on.exit(options(c(settings, lapply(added(), function(value) NULL))))
  frame$Sys.time <- function() .POSIXct(1e9)
  set.seed(1)
  lapply(code, function(expression) {
    for (name in ls(frame)) frame[[name]] <- convert(frame[[name]])
    utils::capture.output(outcome <- outcome_of(function() eval(expression, frame), list()))
    outcome
  })
}

test_that("the examples on R's help pages hold", {
  skip_if_not(file.exists(system.file("help", "base.rdb")), "this R has no help pages")
  topics <- list(
    base = c(
      "Arithmetic", "Comparison", "Logic", "MathFun", "Log", "Trig", "Hyperbolic", "Special",
      "Round", "sign", "sum", "prod", "Extremes", "range", "any", "all", "NA", "is.finite",
      "ifelse", "Extract", "drop", "which", "which.min", "maxCol", "diag", "row", "col",
      "lower.tri", "colSums", "mean", "rowsum", "norm", "isSymmetric", "all.equal", "cumsum",
      "diff", "sort", "order", "cbind", "sweep", "scale", "outer", "kronecker", "aperm",
      "proportions", "marginSums", "apply"
    ),
    stats = c("median", "quantile"), utils = "head"
  )
  pdf(NULL)
  on.exit(dev.off())
  for (package in names(topics)) {
    pages <- tools::Rd_db(package)
    for (topic in topics[[package]]) {
      code <- example_code(pages[[paste0(topic, ".Rd")]])
      want <- suppressMessages(run_example(code, identity, outcome_of))
      got <- suppressMessages(run_example(code, on_device, outcome_of))
      for (k in seq_along(code)) {
        label <- paste(topic, deparse(code[[k]])[[1]])
        expect_identical(got[[k]][-1], want[[k]][-1], label = label)
        if (is.atomic(want[[k]]$value)) {
          expect_null(difference(host(got[[k]]$value), want[[k]]$value, 1e-10), label = label)
        }
      }
    }
  }
})
