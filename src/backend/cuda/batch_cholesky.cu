// Cholesky's factorisation by strips.

#include "backend/cuda/batch_strips.h"
#include "backend/cuda/progress.h"

namespace gpumat::cuda {
namespace {

// Where pages are few, several blocks share one. They draw its strips in order, so a block waits
// only for strips that are under way.
struct StripQueue {
  int drawn;
  int finished;
};

// Subtracts the terms of the columns from `begin` to `end`. R by columns is L by rows, so the
// result itself serves as the factors.
template <int kWidth>
__device__ __forceinline__ void subtract_columns(const BatchJob& job, Index page,
                                                 Row<kWidth>* strip, int left, int begin, int end) {
  for (int row = begin + threadIdx.x; row < end; row += blockDim.x) {
    fetch_cells<kWidth>(strip[row].at, job.x.at(page, row, left), job.x.col_step, 0,
                        job.order - left);
  }
  await_cells();
  __syncthreads();
  const auto row_at = [&](int row) { return job.x.at(page, begin, min(row, job.order - 1)); };
  const bool is_aligned =
      job.x.col_step % 2 == 0 && reinterpret_cast<std::uintptr_t>(row_at(0)) % 16 == 0;
  for (int top = left + warp_number() * kTileRows; begin < end && top < job.order;
       top += blockDim.x / kWarp * kTileRows) {
    TileSum<kWidth> sum;
    sum.add(
        FactorRows(row_at, top, is_aligned), strip + begin, (end - begin) / kTileRows,
        [](int turn) { return turn; }, [](int, const FactorTile&) { return true; });
    sum.subtract_from(strip + top);
  }
}

template <int kWidth, int kRows>
__global__ void __launch_bounds__(kMaxThreads<kWidth, kRows>, 1)
    factorise_cholesky(const BatchJob job, StripQueue* queues) {
  if (!has_tensor_cores()) return;
  const Index page = blockIdx.x;
  const StripMemory<kWidth> memory(job.order);
  StripQueue& queue = queues[page];
  int& notice = *memory.template scratch_as<int>();
  const bool is_shared = gridDim.y > 1;
  const auto next_strip = [&](int own_next) {
    __syncthreads();
    if (!is_shared) return own_next;
    return from_first_thread(notice, [&] { return atomicAdd(&queue.drawn, kWidth); });
  };
  for (int left = next_strip(0); left < job.order; left = next_strip(left + kWidth)) {
    fetch_upper(job, page, left, padded(job.order), memory.strip, threadIdx.x, blockDim.x);
    int done = 0;
    do {
      const int ready =
          is_shared && left > 0
              ? from_first_thread(notice, [&] { return progress_past(&queue.finished, done); })
              : left;
      subtract_columns(job, page, memory.strip, left, done, ready);
      done = ready;
    } while (done < left);
    __syncthreads();
    const int rows = job.order - left;
    const Crew<kWarp> crew = crew_for<kRows>(rows);
    if (crew.warp < crew.warps) {
      const Verdict verdict =
          cholesky_panel<kWidth, kRows>(crew, memory.strip + left, rows, min(rows, kWidth),
                                        memory.template scratch_as<Row<kWarp>>());
      if (threadIdx.x == 0 && left == 0) record(job, page, verdict);
      if (threadIdx.x == 0 && verdict != Verdict::Clear) demote(job, page, verdict);
    }
    __syncthreads();
    store_upper(job, page, left, memory.strip, threadIdx.x, blockDim.x);
    __syncthreads();
    if (is_shared && threadIdx.x == 0) report_progress(&queue.finished, left + kWidth);
  }
}

}  // namespace

cudaError_t launch_strip_cholesky(const BatchJob& job, int* counters, const StripLimits& limits,
                                  cudaStream_t stream) {
  // On smaller pages, the exchanges cost more than they save.
  constexpr int kMinSharedOrder = 129;
  const Index sharers = job.order < kMinSharedOrder
                            ? 1
                            : std::clamp<Index>(limits.processors / job.count, 1, job.order / 64);
  if (sharers > 1) cudaMemsetAsync(counters, 0, job.count * sizeof(StripQueue), stream);
  return with_layout(job, limits, [&](auto layout) {
    using Chosen = decltype(layout);
    return launch_on_strips<Chosen::kWidth>(factorise_cholesky<Chosen::kWidth, Chosen::kRows>,
                                            dim3(job.count, sharers), Chosen::warps(job.order),
                                            stream, job, reinterpret_cast<StripQueue*>(counters));
  });
}

}  // namespace gpumat::cuda
