# Most functions take a gpuMatrix for the matrix that it is. These would be
# misled by its class.

#' @export
as.table.gpuMatrix <- function(x, ...) as.table(to_host(x), ...)

#' @importFrom stats diffinv
#' @export
diffinv.gpuMatrix <- function(x, ...) on_host(diffinv, x, ...)

#' @export
as.vector.gpuMatrix <- function(x, mode = "any") {
  refuse_matrix_constructor()
  if (identical(mode, "any") && is_device_matrix(x)) {
    cpp_to_vector(x, NULL)
  } else {
    as.vector(to_host(x), mode)
  }
}
