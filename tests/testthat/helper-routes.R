# Runs code with blocks of a given size (0 for the back end's own), and with
# `vendor`, without the kernels that only some cards have.
with_route <- function(code, block = 0L, vendor = FALSE) {
  gpumat:::cpp_force_route(block, vendor)
  on.exit(gpumat:::cpp_force_route(0L, FALSE))
  code
}

# Calls f() on each route that the back end has, with its own blocks and with small ones.
on_each_route <- function(f, block = 24L) {
  for (vendor in unique(c(FALSE, gpu_backend() == "cuda"))) {
    with_route(f(), 0L, vendor)
    with_route(f(), block, vendor)
  }
}
