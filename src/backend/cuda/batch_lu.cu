// LU by strips. Right-hand sides are strips too, with a block for each.

#include "backend/cuda/batch_strips.h"

namespace gpumat::cuda {
namespace {

// A page's part of the workspace: L and U by rows, each row under the number that it had at first.
struct Factors {
  double* cells;
  std::uint16_t* rows;  // that end up at each place
  double* norm;
  int length;

  GPUMAT_SHARED static std::size_t bytes(int order) {
    const std::size_t length = padded(order);
    return (length * (length * sizeof(double) + sizeof(std::uint16_t)) + sizeof(double) + 255) &
           ~255;
  }

  __device__ Factors(char* workspace, Index page, int order) : length(padded(order)) {
    cells = reinterpret_cast<double*>(workspace + page * bytes(order));
    rows = reinterpret_cast<std::uint16_t*>(cells + length * length);
    norm = reinterpret_cast<double*>(rows + length);
  }

  __device__ double* row(int number) const { return cells + number * length; }
};

template <int kWidth, int kRows>
__device__ __forceinline__ void factorise_panel(const StripMemory<kWidth>& memory, int order,
                                                int left) {
  const Crew<kWarp> crew = crew_for<kRows>(order - left);
  if (crew.warp >= crew.warps) return;
  const LuPanel<kWidth, kRows, kWarp, Row<kWidth>> panel(
      crew, memory.strip + left, order - left, min(order - left, kWidth),
      memory.template scratch_as<Offer<kWidth>>());
#pragma unroll
  for (int r = 0; r < kRows; ++r) {
    if (panel.place(r) < 0) continue;
    memory.strip[memory.strip[left + panel.origin(r)].tenant].address = left + panel.place(r);
  }
}

// The strip's rows from `top` on.
template <int kWidth>
__device__ __forceinline__ void store_factors(const StripMemory<kWidth>& memory,
                                              const Factors& factors, int top, int left) {
  constexpr int kPairs = kWidth / 2;
  const int col = threadIdx.x % kPairs * 2;
  if (left + col >= factors.length) return;
#pragma unroll 4
  for (int at = top + threadIdx.x / kPairs; at < factors.length; at += blockDim.x / kPairs) {
    *reinterpret_cast<double2*>(factors.row(memory.strip[at].tenant) + left + col) =
        memory.strip[at].pair(col);
  }
}

template <int kWidth, int kRows>
__global__ void __launch_bounds__(kMaxThreads<kWidth, kRows>, 1)
    factorise_lu(const BatchJob job, char* workspace) {
  if (!has_tensor_cores()) return;
  const Index page = blockIdx.x;
  const Factors factors(workspace, page, job.order);
  const StripMemory<kWidth> memory(job.order);
  Sweep<kWidth> sweep = memory.open_sweep(job.order, kWidth);
  const auto row_at = [&](int place) { return factors.row(memory.strip[place].tenant); };
  for (int row = threadIdx.x; row < factors.length; row += blockDim.x)
    memory.strip[row].address = row;
  double norm = 0;
  for (int left = 0; left < job.order; left += kWidth) {
    for (int row = threadIdx.x; row < factors.length; row += blockDim.x) {
      const int place = memory.strip[row].address;
      memory.strip[place].tenant = row;
      fetch_matrix_row<kWidth>(job, page, row, left, memory.strip[place].at);
    }
    await_cells();
    __syncthreads();
    if (job.solves()) norm = heavier(norm, memory.column_norm(job.order));
    if (left > 0 && !job.triangular) sweep.template run<false>(row_at, left / kTileRows);
    __syncthreads();
    factorise_panel<kWidth, kRows>(memory, job.order, left);
    __syncthreads();
    // A determinant needs no more of the rows that have been pivots, or of the last strip.
    if (job.solves() || left + kWidth < job.order) {
      store_factors(memory, factors, job.solves() ? 0 : left, left);
    }
    __syncthreads();
  }
  for (int row = threadIdx.x; row < factors.length; row += blockDim.x) {
    factors.rows[memory.strip[row].address] = row;
  }
  if (threadIdx.x >= kWarp) return;
  norm = merge_lanes<kWarp>(norm, [](double a, double b) { return heavier(a, b); });
  const Verdict verdict = judge_pivots<kWarp>(job, page, memory.strip, norm);
  if (threadIdx.x == 0) {
    *factors.norm = norm;
    record(job, page, verdict);
  }
}

// A page's blocks are neighbours, so that they find its factors in the cache.
template <int kWidth>
__global__ void __launch_bounds__(kMaxWarps* kWarp, 1)
    solve_sides(const BatchJob job, char* workspace, unsigned strips) {
  if (!has_tensor_cores()) return;
  const Index page = blockIdx.x / strips;
  const Sides<kWidth> sides(job, page, Index{blockIdx.x % strips} * kWidth);
  const Factors factors(workspace, page, job.order);
  const StripMemory<kWidth> memory(job.order);
  Sweep<kWidth> sweep = memory.open_sweep(job.order, sides.count());
  const auto row_at = [&](int place) { return factors.row(memory.strip[place].tenant); };
  for (int place = threadIdx.x; place < factors.length; place += blockDim.x) {
    const int row = factors.rows[place];
    memory.strip[place].tenant = row;
    memory.strip[row].address = place;
  }
  __syncthreads();
  for (int row = threadIdx.x; row < factors.length; row += blockDim.x) {
    sides.fetch(row, memory.strip[memory.strip[row].address]);
  }
  await_cells();
  __syncthreads();
  if (!job.triangular) sweep.template run<false>(row_at, INT_MAX);
  __syncthreads();
  sweep.template run<true>(row_at, INT_MAX);
  __syncthreads();
  for (int row = threadIdx.x; row < job.order; row += blockDim.x) {
    sides.store(row, memory.strip[row]);
  }
  if (sides.first_witness() == sides.count()) return;
  if (sides.is_suspect(threadIdx.x, memory.column_norm(job.order) * *factors.norm)) {
    demote(job, page, Verdict::Suspect);
  }
}

// The blocks that have room in a processor's shared memory divide its warps among them.
template <int kWidth>
cudaError_t launch_sides(const BatchJob& job, char* workspace, const StripLimits& limits,
                         cudaStream_t stream) {
  const auto strips = static_cast<unsigned>(ceil_div(job.sides + job.probe_count, kWidth));
  const Index blocks = job.count * strips;
  const Index sharers =
      std::clamp<Index>(limits.shared_bytes / StripMemory<kWidth>::bytes(job.order, 1), 1,
                        ceil_div(blocks, limits.processors));
  const Index warps =
      std::min(ceil_div(job.order, 2 * kTileRows), std::max<Index>(kMaxWarps / sharers, 2));
  return launch_on_strips<kWidth>(solve_sides<kWidth>, blocks, warps, stream, job, workspace,
                                  strips);
}

}  // namespace

int largest_strip_order(const StripLimits& limits) {
  int order = 0;
  while (TallestLayout::takes(order + kTileRows, limits)) order += kTileRows;
  return order;
}

std::size_t strip_lu_bytes(Index order) { return Factors::bytes(static_cast<int>(order)); }

cudaError_t launch_strip_lu(const BatchJob& job, void* workspace, const StripLimits& limits,
                            cudaStream_t stream) {
  auto* factors = static_cast<char*>(workspace);
  const cudaError_t status = with_layout(job, limits, [&](auto layout) {
    using Chosen = decltype(layout);
    return launch_on_strips<Chosen::kWidth>(factorise_lu<Chosen::kWidth, Chosen::kRows>, job.count,
                                            Chosen::warps(job.order), stream, job, factors);
  });
  if (status != cudaSuccess || !job.solves()) return status;
  const bool is_wide = job.sides + job.probe_count > 16 && Layout<32, 2>::takes(job.order, limits);
  return (is_wide ? launch_sides<32> : launch_sides<16>)(job, factors, limits, stream);
}

}  // namespace gpumat::cuda
