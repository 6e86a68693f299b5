# Most functions take a gpuMatrix for the matrix that it is. These would be
# misled by its class.

#' @method all.equal gpuMatrix
#' @export
all.equal.gpuMatrix <- function(target, current, ...) {
  all.equal(to_host(target), to_host(current), ...)
}

#' @export
as.table.gpuMatrix <- function(x, ...) as.table(to_host(x), ...)

#' @importFrom stats diffinv
#' @export
diffinv.gpuMatrix <- function(x, ...) on_host(diffinv, x, ...)

is_called_by <- function(f) {
  parents <- sys.parents()
  frame <- sys.parent()
  while (frame > 0L && parents[frame] < frame) {
    if (identical(sys.function(frame), f)) {
      return(TRUE)
    }
    frame <- parents[frame]
  }
  FALSE
}

# Matrix::Matrix() flattens any S4 matrix with as.vector() and returns one
# column. This is the only point in it where gpumat has a say.
#' @export
as.vector.gpuMatrix <- function(x, mode = "any") {
  if (isNamespaceLoaded("Matrix") && is_called_by(Matrix::Matrix)) {
    stop_argument("Matrix() cannot read a gpuMatrix; give it as.matrix(x)")
  }
  if (identical(mode, "any") && is_device_matrix(x)) {
    cpp_to_vector(x, NULL)
  } else {
    as.vector(to_host(x), mode)
  }
}
