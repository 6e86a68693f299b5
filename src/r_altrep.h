#pragma once

// R vectors whose elements are a device value. They download when R reads them.

#include <Rcpp.h>

#include "core/value.h"

namespace gpumat::r {

// Logical, integer or double: what the device can hold.
bool has_device_type(SEXP x);
Type type_of(SEXP x);

// An ordinary vector, not protected.
SEXP new_uninitialised(Type type, Index length);
void* writable_data(SEXP x);

// A vector with no attributes, not protected.
SEXP new_device_vector(ValuePtr value);

// The value behind a vector; null if its current elements are on the host alone.
ValuePtr resident_value(SEXP x);

// Whether reading the elements of x would download them.
bool is_on_device_alone(SEXP x);

// The elements where R can read them, after a download if need be.
const void* readable_data(SEXP x);

// The elements of any vector of a device type, under a shape of its length. Uploads if need be.
ValuePtr device_value(SEXP x, Shape shape);

// An ordinary vector with the elements of a window of a value, not protected.
SEXP new_host_vector(const ValuePtr& value, const Window& window);

// An ordinary vector with the elements of any vector of a device type, not protected.
SEXP host_copy(SEXP x);

}  // namespace gpumat::r
