test_that("loops whose temporaries far exceed the limit need no gc()", {
  # Room for twelve of these matrices.
  got <- with_limit(12 * 8 * 200^2, {
    x <- gpuMatrix(1, 200, 200)
    total <- x
    for (i in 1:150) total <- total + x %*% x
    y <- x
    for (i in 1:500) y <- gpu_sync(y + 1)
    c(list(total = range(total), y = range(y)), gpu_stats())
  })
  expect_identical(got$total, c(30001, 30001))
  expect_identical(got$y, c(501, 501))
  expect_lte(got$bytes_peak, 12 * 8 * 200^2)
  expect_gt(got$minor_collections, 5 * got$full_collections)
})

test_that("garbage is collected long before it fills the device", {
  got <- in_new_process(quote({
    x <- gpuMatrix(1, 2000, 2000)
    # A collection is allowed once enough time has passed, which this ensures.
    for (i in 1:1000) {
      gpu_sync(x + i)
      if (gpu_stats()$minor_collections > 0) break
      Sys.sleep(0.02)
    }
    gpu_stats()
  }))
  expect_gt(got$minor_collections, 0)
  expect_lt(got$bytes_peak, 16 * 8 * 2000^2)
})

test_that("running out is a classed error, after which all is well", {
  got <- with_limit(1e6, {
    x <- gpuMatrix(1, 100, 100)
    kept <- list()
    error <- tryCatch(
      for (i in 1:100) kept[[i]] <- x %*% (x * i),
      error = identity
    )
    sums <- vapply(kept, sum, 0)
    rm(kept)
    list(error = error, sums = sums, after = sum(x %*% x))
  })
  expect_s3_class(got$error, c("gpumat_memory_error", "gpumat_error"))
  expect_identical(unclass(got$error)[c("requested", "limit")], list(
    requested = 80000, limit = 1e6
  ))
  expect_gt(got$error$in_use, 1e6 - 80000)
  expect_match(conditionMessage(got$error), "78.12 KiB .* 976.6 KiB")
  expect_identical(got$sums, 1e6 * seq_along(got$sums))
  expect_gte(length(got$sums), 9)
  expect_identical(got$after, 1e6)
})

test_that("pending results fit wherever computed ones would", {
  got <- with_limit(100 * 8 * 100^2, {
    x <- gpuMatrix(1, 100, 100)
    sums <- lapply(1:88, function(i) {
      if (i %% 2 == 0) x %*% x + i * t(x %*% x) else t(x %*% x) * i + t(x %*% x)
    })
    vapply(sums, function(s) unique(c(as.matrix(s))), 0)
  })
  expect_identical(got, 100 + 100 * (1:88))
})

test_that("a function on the host still answers when the pool is full", {
  got <- with_limit(1.5 * 8 * 100^2, sum(gpuMatrix(3, 100, 100)^2))
  expect_identical(got, 9e4)
})

test_that("an absurd size is refused without a collection", {
  tall <- gpuMatrix(1, 2e6, 1)
  before <- gpu_stats()
  error <- expect_error(tall %*% t(tall), class = "gpumat_memory_error")
  expect_identical(error$requested, 3.2e13)
  expect_identical(gpu_stats()$full_collections, before$full_collections)
  widest <- gpuMatrix(0, .Machine$integer.max, 0)
  expect_error(tcrossprod(widest), "EiB", class = "gpumat_memory_error")
  expect_identical(sum(tall * 2), 4e6)
})

test_that("a factorisation refuses a deferred matrix of absurd size before it scans it", {
  x <- outer(gpuMatrix(1, 1e6, 1)[, 1], seq_len(1e6), "+")
  calls <- expression(
    qr(x), svd(x), svd(x, 0, 0), norm(x, "2"), eigen(x, TRUE), eigen(x, FALSE), kappa(x), rcond(x),
    rcond(x, triangular = TRUE), chol(x, pivot = TRUE), gpu_lu(x), svd(x[, 1:2], nu = 1e6)
  )
  for (call in calls) expect_error(eval(call), class = "gpumat_memory_error")
})

test_that("a pending result is read and saved when the pool is full", {
  # The matrices are larger than the reserve, so they pass through it in tiles.
  got <- with_limit(3.5 * 8 * 1000^2, {
    m <- matrix(seq_len(1e6) + 0.5, 1000)
    x <- as.gpuMatrix(m)
    recipes <- function(x) list(x * 2, t(x), t(x) - 1:8)
    pending <- recipes(x)
    for (i in 1:2) x %*% x
    file <- tempfile()
    saveRDS(pending[[1]], file, compress = FALSE)
    read <- list(as.matrix(readRDS(file)), pending[[2]], pending[[3]])
    identical(lapply(read, c), lapply(recipes(m), c))
  })
  expect_true(got)
})

test_that("errors and dead objects leave no memory behind", {
  before <- gpu_gc()$bytes_in_use
  local({
    x <- gpuMatrix(1, 70, 70)
    big <- gpuMatrix(.Machine$integer.max, 70, 70)
    for (f in list(solve, chol, function(x) big + big, function(x) x + 1:3)) {
      tryCatch(f(x), condition = function(condition) NULL)
    }
  })
  expect_identical(gpu_gc()$bytes_in_use, before)
})

test_that("matrices of more than 2^31 elements work", {
  skip_without_gpu()
  skip_if(gpu_stats()$bytes_limit < 6e10, "the card is too small")
  n <- 46501
  x <- as.gpuMatrix(seq_len(n)) %*% gpuMatrix(1, 1, n)
  y <- gpu_sync(gpu_sync(t(x)) * 2 - x)
  expect_identical(y[n, n - 1], n - 2)
  expect_identical(diag(y), as.double(seq_len(n)))
  expect_identical(c(y %*% rep(1, n)), n * (n + 1 - seq_len(n)))
  rm(x, y)
  gpu_gc()

  # Columns that lie further apart than a strided copy can step.
  tall <- tcrossprod(gpuMatrix(1, 17000, 1), gpuMatrix(1, 17000, 1))
  dim(tall) <- c(17000^2, 1)
  expect_output(print(tall %*% t(2:3), rows = 1), "\\[1,\\] +2 +3")
  rm(tall)
  gpu_gc()
})

test_that("which() gives rows and columns where the device has no room for them", {
  got <- with_limit(14e6, which(gpuMatrix(TRUE, 1000, 1000), arr.ind = TRUE)[1e6 - 0:1, ])
  expect_identical(got, cbind(row = 1000:999, col = 1000L))
})
