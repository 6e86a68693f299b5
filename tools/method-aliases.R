# For roxygen's @evalRd: the \alias entries of the methods that the package
# registers in loops, where roxygen cannot see them.
function(generics) {
  namespace <- asNamespace("gpumat")
  unlist(lapply(generics, function(name) {
    generic <- methods::getGeneric(name, where = namespace)
    signatures <- methods::findMethods(generic, where = namespace)@names
    # R CMD check wants a trailing ANY only where the method was set with one.
    signatures <- union(signatures, sub("(#ANY)+$", "", signatures))
    signatures <- sort(gsub("#", ",", signatures), method = "radix")
    sprintf("\\alias{%s,%s-method}", gsub("%", "\\\\%", name), signatures)
  }))
}
