#pragma once

// Linear algebra on each page of a batch. The caller has checked the shapes, and the outputs are
// Double unless it says otherwise here.

#include "ops/batch_verdicts.h"

namespace gpumat {

// From a and b, or for the inverse from a alone.
Failures batch_solve(const Batch& batch, double tol, const BaseRoute& base);

// From the leading square of the first input, and as many rows of the second.
Failures batch_substitute(const Batch& batch, Part part, bool transposed, const BaseRoute& base);

Failures batch_cholesky(const Batch& batch, Error (*indefinite)(Index failed_minor),
                        const BaseRoute& base);

// Into one output, the determinants. Into two, the logarithms of their moduli and their Integer
// signs. The pages may be empty.
void batch_determinant(const Batch& batch, const BaseRoute& base);

// From the lower triangles: a column of falling values, and if there is a second output the
// vectors.
Failures batch_eigen(const Batch& batch, const BaseRoute& base);

// The product a b, or a'b; of a single input, a'a. Any extent may be zero.
void batch_product(const Batch& batch, bool transposes_left);

}  // namespace gpumat
