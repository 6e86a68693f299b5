#pragma once

// The kernels for batches. Each launch function queues its work and returns the status.

#include <cuda_runtime_api.h>

#include "backend/batch.h"

namespace gpumat::cuda {

// Pages with steps of their own, which can transpose them or turn them back to front.
struct PageGrid {
  double* data = nullptr;
  Index row_step = 0;
  Index col_step = 0;
  Index page_step = 0;

  GPUMAT_SHARED double* at(Index page, Index row, Index col) const {
    return data + page * page_step + row * row_step + col * col_step;
  }
};

inline PageGrid grid_of(const Pages& pages, bool transposed = false) {
  const Oriented first{pages.first, transposed};
  return {first.view.doubles(), first.row_stride(), first.col_stride(), pages.stride};
}

// Whether this build has code for the card's tensor cores. Products and strips need it.
bool has_tensor_kernels();

// c = a b.
struct ProductJob {
  Index count;
  int rows;
  int cols;
  int inner;
  PageGrid a;
  PageGrid b;
  PageGrid c;
};

cudaError_t launch_page_products(const ProductJob& job, int processors, cudaStream_t stream);

// One call of BatchRoutines. What it does not have or want has no data.
struct BatchJob {
  Index count = 0;
  int order = 0;
  Verdicts verdicts{};
  PageGrid a;
  PageGrid x;  // the solutions, or Cholesky's factors

  bool triangular = false;  // only the upper triangle of `a` counts
  PageGrid b;
  Index sides = 0;
  PageGrid probes;
  int probe_count = 0;
  double limit = 0;

  double* logarithms = nullptr;
  int* signs = nullptr;

  GPUMAT_SHARED bool solves() const { return x.data != nullptr; }
};

// Up to this order, a page takes a warp or part of one, and never leaves the chip.
constexpr int kMaxSmallOrder = 32;
cudaError_t launch_small_lu(const BatchJob& job, cudaStream_t stream);
cudaError_t launch_small_cholesky(const BatchJob& job, cudaStream_t stream);

// A larger page takes a block, which works through it a strip of columns at a time.
struct StripLimits {
  int processors;
  std::size_t shared_bytes;  // of a block
};

int largest_strip_order(const StripLimits& limits);
// The workspace for each page.
std::size_t strip_lu_bytes(Index order);
cudaError_t launch_strip_lu(const BatchJob& job, void* workspace, const StripLimits& limits,
                            cudaStream_t stream);
// `counters` has room for two on each processor.
cudaError_t launch_strip_cholesky(const BatchJob& job, int* counters, const StripLimits& limits,
                                  cudaStream_t stream);

}  // namespace gpumat::cuda
