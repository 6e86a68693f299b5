// Carries each strip's factorisation over to the rest of its panel. These steps take a few
// microseconds, which is less than cuBLAS takes to launch one.

#include <algorithm>

#include "backend/cuda/fragments.h"
#include "backend/cuda/hopper_instructions.h"
#include "backend/cuda/lu_strip.h"

namespace gpumat::cuda {
namespace {

constexpr int kColumnsPerBlock = 2;
constexpr int kUpdateWarps = 8;
constexpr int kUpdateRows = 16 * kUpdateWarps;
constexpr int kUpdateCols = 32;

// A warp swaps the rows of a column outside the strip. To its right, it then solves for U's part.
// `top` is the panel from the strip's first row down.
__global__ void swap_and_solve(double* top, Index ld, int cols, int first, int width,
                               const StripMoves* moves) {
  if (!is_hopper_code()) return;
  await_previous_kernel();
  const int lane = threadIdx.x;
  int col = blockIdx.x * kColumnsPerBlock + threadIdx.y;
  if (col >= first) col += width;
  if (col >= cols) return;
  const int source = lane < width ? moves->source[lane] : 0;
  const int destination = lane < width ? moves->destination[lane] : 0;
  double lower[kMaxStripWidth - 1];
#pragma unroll
  for (int k = 0; k < kMaxStripWidth - 1; ++k) {
    lower[k] = col > first && k < lane && lane < width ? top[lane + (first + k) * ld] : 0;
  }
  double* column = top + col * ld;
  const double leaving = lane < width ? column[lane] : 0;
  double x = column[source];
  __syncwarp();
  if (destination >= width) column[destination] = leaving;
  if (col > first) {
#pragma unroll
    for (int k = 0; k < kMaxStripWidth - 1; ++k) {
      if (k + 1 >= width) break;
      const double solved = __shfl_sync(kAllLanes, x, k);
      if (lane > k) x = fma(-lower[k], solved, x);
    }
  }
  if (lane < width) column[lane] = x;
}

// c -= l u, where l lies to the left of c, and u above it.
__global__ void __launch_bounds__(kUpdateWarps* kWarp)
    subtract_strip(double* c, Index ld, int rows, int cols, int width) {
  if (!is_hopper_code()) return;
  __shared__ double u[kUpdateCols][kMaxStripWidth + 4];
  await_previous_kernel();
  const int warp = threadIdx.x / kWarp;
  const int top = blockIdx.x * kUpdateRows + 16 * warp;
  const int left = blockIdx.y * kUpdateCols;
  const auto element = [&](int row, int col) -> double& { return c[row + col * ld]; };

  double staged[kUpdateCols / kUpdateWarps];
  const int lane = threadIdx.x % kWarp;
#pragma unroll
  for (int pass = 0; pass < kUpdateCols / kUpdateWarps; ++pass) {
    const int col = left + pass * kUpdateWarps + warp;
    staged[pass] = lane < width && col < cols ? element(lane - width, col) : 0;
  }
  LeftFragment l[kMaxStripWidth / 8];
#pragma unroll
  for (int step = 0; step < kMaxStripWidth / 8; ++step) {
    l[step].load([&](int i, int k) {
      return top + i < rows && 8 * step + k < width ? element(top + i, 8 * step + k - width) : 0;
    });
  }
  SumFragment sums[kUpdateCols / 8];
#pragma unroll
  for (int part = 0; part < kUpdateCols / 8; ++part) {
    sums[part].for_each([&](int i, int j, double& sum) {
      if (top + i < rows && left + 8 * part + j < cols) sum = element(top + i, left + 8 * part + j);
    });
  }
#pragma unroll
  for (int pass = 0; pass < kUpdateCols / kUpdateWarps; ++pass) {
    u[pass * kUpdateWarps + warp][lane] = -staged[pass];
  }
  __syncthreads();
#pragma unroll
  for (int step = 0; step < kMaxStripWidth / 8; ++step) {
    if (8 * step >= width) break;
#pragma unroll
    for (int part = 0; part < kUpdateCols / 8; ++part) {
      RightFragment right;
      right.load([&](int j, int k) { return u[8 * part + j][8 * step + k]; });
      sums[part].add(l[step], right);
    }
  }
#pragma unroll
  for (int part = 0; part < kUpdateCols / 8; ++part) {
    sums[part].for_each([&](int i, int j, double sum) {
      if (top + i < rows && left + 8 * part + j < cols) element(top + i, left + 8 * part + j) = sum;
    });
  }
}

}  // namespace

cudaError_t launch_lu_panel(const View& a, const View& pivots, void* scratch, cudaStream_t stream) {
  auto* moves = static_cast<StripMoves*>(scratch);
  const auto cols = static_cast<int>(a.shape.cols);
  const auto order = static_cast<int>(pivots.shape.rows);
  for (int first = 0, width = 0; first < order; first += width) {
    const int rows = static_cast<int>(a.shape.rows) - first;
    width = std::min(strip_width(rows), order - first);
    const int end = first + width;
    const cudaError_t status =
        launch_lu_strip(a.block({first, first, {rows, width}}),
                        static_cast<int*>(pivots.data) + first, moves, stream);
    if (status != cudaSuccess) return status;  // and the moves are not there
    if (width == cols) break;
    const EarlyLaunch swaps(ceil_div(cols - width, kColumnsPerBlock), dim3(kWarp, kColumnsPerBlock),
                            0, stream);
    cudaLaunchKernelEx(swaps.config(), swap_and_solve, a.doubles() + first, a.ld, cols, first,
                       width, moves);
    if (end == order) break;
    const EarlyLaunch update(
        dim3(ceil_div(rows - width, kUpdateRows), ceil_div(cols - end, kUpdateCols)),
        kUpdateWarps * kWarp, 0, stream);
    cudaLaunchKernelEx(update.config(), subtract_strip, a.doubles() + end * (a.ld + 1), a.ld,
                       rows - width, cols - end, width);
  }
  return cudaGetLastError();
}

}  // namespace gpumat::cuda
