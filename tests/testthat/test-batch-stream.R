test_that("plain arrays cross to the device and back once, and are counted", {
  set.seed(1)
  a <- pages_of(40, general_matrix, 6)
  b <- pages_of(40, random_matrix, 6, 2)
  on_each_route(function() {
    moved <- traffic(batch_matmul(a, b))
    expect_equal(moved, list(up = 8 * (length(a) + length(b)), down = 8 * length(b)))
    expect_equal(traffic(batch_matmul(a > 0, b[, , 1]))$up, 4 * length(a) + 8 * 12)
    expect_equal(traffic(batch_solve(a, b))$up, 8 * (length(a) + length(b)))
  })
})

test_that("a page that leaves the device for base R is reported as a download", {
  got <- in_new_process(quote({
    set.seed(6)
    a <- array(rnorm(30 * 30 * 3), c(30, 30, 3)) + c(diag(30, 30))
    finite <- as.gpuArray(a)
    a[1, 1, 2] <- NA
    x <- as.gpuArray(a)
    options(gpumat.download = "error", gpumat.download_bytes = 0)
    functions <- list(
      function(x) batch_solve(x, on_failure = "NA"),
      function(x) batch_chol(x, on_failure = "NA"),
      function(x) batch_backsolve(x, 1:30, on_failure = "NA"),
      function(x) batch_eigen(x, on_failure = "NA"),
      function(x) batch_det(x)
    )
    objects <- function(f, x) inherits(tryCatch(f(x), error = identity), "gpumat_download_error")
    found <- lapply(list(x, finite, a), function(x) vapply(functions, objects, NA, x))
    options(gpumat.download = "allow")
    batch_det(x, TRUE)
    list(found, gpu_stats()$downloads)
  }), c(GPUMAT_BACKEND = gpu_backend()))
  expect_identical(got[[1]], list(rep(TRUE, 5), rep(FALSE, 5), rep(FALSE, 5)))
  expect_identical(got[[2]]$bytes[got[[2]]$call == "batch_det(x, TRUE)"], 8 * 900)
})

test_that("chunks that take several threads to copy arrive whole and in order", {
  for (n in c(8, 65)) {
    count <- round(2e7 / n^2)
    a <- array(seq_len(n * n * count) + 0, c(n, n, count))
    expect_true(identical(batch_matmul(a, diag(2, n)), 2 * a))
  }
})

test_that("a batch may be larger than the device's memory", {
  result <- with_limit(3e6, {
    set.seed(2)
    lapply(c(8, 65), function(n) {
      count <- round(6e5 / n^2)
      a <- array(rnorm(n * n * count), c(n, n, count)) + c(diag(4 * sqrt(n), n))
      b <- array(sample(9L, n * 2 * count, TRUE), c(n, 2, count))
      bad <- c(2, count %/% 2, count)
      a[, 1, bad] <- a[, 1, bad] * c(0, 1e-30, 0)[col(a[, 1, bad])]
      x <- batch_solve(a, b, on_failure = "NA")
      good <- a[, , -bad]
      squares <- batch_crossprod(good)
      list(
        failed = which(is.na(x[1, 1, ])), bad = bad,
        errors = c(
          max(abs(batch_matmul(a, x) - b)[, , -bad]),
          max(abs(batch_matmul(a[, , 1], batch_solve(a[, , 1], a)) - a)),
          max(abs(batch_det(batch_chol(squares)) / abs(batch_det(good)) - 1)),
          max(abs(batch_det(good) / apply(good, 3, det) - 1))
        )
      )
    })
  })
  for (one in result) {
    expect_equal(one$failed, one$bad)
    expect_lt(max(one$errors), 1e-10)
  }
})

test_that("an argument and its result may nearly fill the device", {
  result <- with_limit(2.2e7, {
    set.seed(3)
    n <- 40
    a <- array(rnorm(n * n * 750), c(n, n, 750)) + c(diag(30, n))
    x <- as.gpuArray(a)
    list(
      inverse = max(abs(batch_solve(x * 2)[, , 750] - solve(a[, , 750] * 2))),
      values = max(abs(batch_eigen(x, TRUE)$values[, 750] - eigen(a[, , 750], TRUE)$values))
    )
  })
  expect_lt(max(unlist(result)), 1e-10)
})

test_that("a long call reports its progress, as the option says", {
  a <- array(diag(2), c(2, 2, 700))
  reports <- function(option) {
    old <- options(gpumat.progress = option)
    on.exit(options(old))
    seen <- list()
    withCallingHandlers(with_route(batch_solve(a), 24L), gpumat_progress = function(report) {
      seen <<- c(seen, list(report))
      invokeRestart("muffleMessage")
    })
    seen
  }
  seen <- reports(0)
  expect_true(length(seen) %in% 10:20)
  expect_match(conditionMessage(seen[[1]]), "^6 of 700 pages done, about [0-9]+ s to go")
  expect_identical(conditionCall(seen[[1]]), quote(batch_solve(a)))
  expect_false(is.unsorted(vapply(seen, `[[`, 1, "done")))
  expect_length(reports(FALSE), 0)
  expect_length(reports(1000), 0)
  expect_error(reports("yes"), "'gpumat.progress' must be", class = "gpumat_argument_error")
})

test_that("a handler may run a batch of its own, or leave, while copies are in flight", {
  set.seed(4)
  old <- options(gpumat.progress = 0)
  on.exit(options(old))
  a <- pages_of(30, general_matrix, 30)
  want <- by_page(solve, a)
  in_use <- gpu_gc()$bytes_in_use
  with_route(block = 24L, {
    got <- withCallingHandlers(batch_solve(a), gpumat_progress = function(report) {
      expect_pages(suppressMessages(batch_matmul(a, want)), array(diag(30), dim(a)))
      invokeRestart("muffleMessage")
    })
    expect_identical(tryCatch(batch_solve(a), gpumat_progress = function(report) report$done), 1L)
  })
  expect_pages(got, want)
  expect_identical(gpu_gc()$bytes_in_use, in_use)
})

test_that("an interrupted batch leaves no memory behind", {
  set.seed(5)
  a <- pages_of(2000, general_matrix, 5)
  x <- as.gpuArray(a)
  missing <- a * NA
  in_use <- gpu_gc()$bytes_in_use
  # R checks a time limit just where it checks for Ctrl-C.
  stopped_in <- function(f) {
    tryCatch(
      with_route(block = 8L, {
        setTimeLimit(elapsed = 0.01, transient = TRUE)
        repeat f()
      }),
      error = function(e) paste(conditionMessage(e), deparse(conditionCall(e)[[1]])[[1]]),
      finally = setTimeLimit()
    )
  }
  for (call in expression(batch_solve(a), batch_solve(x, a), batch_crossprod(a))) {
    expect_match(replicate(3, stopped_in(function() eval(call))), "limit cpp_batch", all = FALSE)
    expect_identical(gpu_gc()$bytes_in_use, in_use)
  }
  expect_match(stopped_in(function() batch_solve(missing, on_failure = "NA")), "time limit")
  expect_pages(batch_solve(a[, , 1:3]), by_page(solve, a[, , 1:3]))
})
