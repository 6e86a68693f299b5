#pragma once

// Where C++ exceptions become R conditions. R code is called through Rcpp, which turns R's long
// jumps into exceptions, so that destructors run and no device memory leaks.

#include <Rcpp.h>

#include <exception>

#include "ops/elementwise.h"

namespace gpumat::r {

// One of the package's own R functions.
Rcpp::Function internal(const char* name);

[[noreturn]] void raise(const std::exception& error);

// A warning at the user's call.
void warn(const char* message);

// The value, after its warning if it has one.
ValuePtr with_warning(const Mapped& mapped);

// Runs the body of an entry point.
template <class Body>
SEXP guarded(Body body) {
  try {
    return body();
  } catch (const std::exception& error) {
    raise(error);
  }
}

}  // namespace gpumat::r
