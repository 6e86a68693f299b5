// Products of small pages, on which cuBLAS's tiles are mostly empty. A warp takes one tile of a
// result, and loads its operands straight into fragments.

#include "backend/cuda/batch_kernels.h"
#include "backend/cuda/fragments.h"

namespace gpumat::cuda {
namespace {

constexpr int kThreads = 128;

// A tile has 16 kDown rows and 8 kAcross columns.
template <int kDown, int kAcross>
__global__ void __launch_bounds__(kThreads) multiply_pages(const ProductJob job) {
  if (!has_tensor_cores()) return;
  const unsigned tiles_down = (job.rows + 16 * kDown - 1) / (16 * kDown);
  const unsigned tiles = tiles_down * ((job.cols + 8 * kAcross - 1) / (8 * kAcross));
  const unsigned tile = blockIdx.x * (kThreads / kWarp) + warp_number();
  const Index page = tile / tiles;
  if (page >= job.count) return;
  const int top = tile % tiles % tiles_down * 16 * kDown;
  const int left = tile % tiles / tiles_down * 8 * kAcross;

  const double* a = job.a.at(page, 0, 0);
  const double* b = job.b.at(page, 0, 0);
  SumFragment sums[kDown][kAcross];
#pragma unroll 2
  for (int first = 0; first < job.inner; first += 8) {
    // Rows and columns past the edge repeat the last, and are not stored.
    const auto term = [&](const double* line, Index step, int k) {
      return first + k < job.inner ? line[(first + k) * static_cast<int>(step)] : 0;
    };
    LeftFragment lefts[kDown];
    RightFragment rights[kAcross];
#pragma unroll
    for (int i = 0; i < kDown; ++i) {
      lefts[i].load([&](int row, int k) {
        return term(a + min(top + 16 * i + row, job.rows - 1) * job.a.row_step, job.a.col_step, k);
      });
    }
#pragma unroll
    for (int j = 0; j < kAcross; ++j) {
      rights[j].load([&](int col, int k) {
        return term(b + min(left + 8 * j + col, job.cols - 1) * job.b.col_step, job.b.row_step, k);
      });
    }
#pragma unroll
    for (int at = 0; at < kDown * kAcross; ++at) {
      sums[at % kDown][at / kDown].add(lefts[at % kDown], rights[at / kDown]);
    }
  }
#pragma unroll
  for (int at = 0; at < kDown * kAcross; ++at) {
    sums[at % kDown][at / kDown].for_each([&](int i, int j, double sum) {
      const int row = top + at % kDown * 16 + i;
      const int col = left + at / kDown * 8 + j;
      if (row < job.rows && col < job.cols) *job.c.at(page, row, col) = sum;
    });
  }
}

template <int kDown, int kAcross>
cudaError_t launch(const ProductJob& job, cudaStream_t stream) {
  const Index tiles = job.count * ceil_div(job.rows, 16 * kDown) * ceil_div(job.cols, 8 * kAcross);
  multiply_pages<kDown, kAcross><<<ceil_div(tiles, kThreads / kWarp), kThreads, 0, stream>>>(job);
  return cudaGetLastError();
}

}  // namespace

// A small tile wastes less at the edges, and keeps more warps busy; a large one loads less.
cudaError_t launch_page_products(const ProductJob& job, int processors, cudaStream_t stream) {
  if (job.cols <= 8 || job.count <= processors) return launch<1, 1>(job, stream);
  if (job.cols <= 16) return launch<1, 2>(job, stream);
  if (job.rows > 16 && job.cols > 20 && job.cols <= 32) return launch<2, 4>(job, stream);
  return launch<1, 3>(job, stream);
}

bool has_tensor_kernels() {
  static const bool found = [] {
    cudaFuncAttributes attributes{};
    return cudaFuncGetAttributes(&attributes, multiply_pages<1, 1>) == cudaSuccess &&
           attributes.ptxVersion >= 80;
  }();
  return found;
}

}  // namespace gpumat::cuda
