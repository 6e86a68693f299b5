# For roxygen's @evalRd: the \alias entries of the methods that the package
# registers in loops, where roxygen cannot see them.
function(generics) {
  namespace <- asNamespace("gpumat")
  unlist(lapply(generics, function(name) {
    generic <- methods::getGeneric(name, where = namespace)
    signatures <- methods::findMethods(generic, where = namespace)@names
    signatures <- gsub("#", ",", sub("(#ANY)+$", "", signatures))
    escaped <- gsub("%", "\\%", name, fixed = TRUE)
    sprintf("\\alias{%s,%s-method}", escaped, sort(signatures, method = "radix"))
  }))
}
