library(testthat)
library(gpumat)

test_check("gpumat")
