#pragma once

// A page's way into a strip and out of it, and its verdict. Fetches only start to copy, and put
// zeros past the edges of the page.

#include <cuda_pipeline_primitives.h>

#include "backend/cuda/batch_kernels.h"
#include "backend/cuda/batch_panel.h"

namespace gpumat::cuda {

__device__ __forceinline__ void fetch_cell(double& to, const double* from, bool exists) {
  if (exists) {
    __pipeline_memcpy_async(&to, from, sizeof(double));
  } else {
    to = 0;
  }
}

// The thread's own.
__device__ __forceinline__ void await_cells() {
  __pipeline_commit();
  __pipeline_wait_prior(0);
}

// Of the first kWidth cells of a row, those from `begin` to `end` exist.
template <int kWidth>
__device__ __forceinline__ void fetch_cells(double* to, const double* from, Index step, int begin,
                                            int end) {
#pragma unroll 8
  for (int c = 0; c < kWidth; ++c, from += step) fetch_cell(to[c], from, c >= begin && c < end);
}

template <int kWidth>
__device__ __forceinline__ void fetch_matrix_row(const BatchJob& job, Index page, int row, int left,
                                                 double* to) {
  fetch_cells<kWidth>(to, job.a.at(page, row, left), job.a.col_step,
                      job.triangular ? row - left : 0, row < job.order ? job.order - left : 0);
}

// Some columns of a page's right-hand sides, which the probes follow.
template <int kWidth>
class Sides {
 public:
  __device__ __forceinline__ Sides(const BatchJob& job, Index page, Index left)
      : job_(job), page_(page), left_(left) {}

  __device__ __forceinline__ void fetch(int row, Row<kWidth>& to) const {
    const bool is_given = row < job_.order && job_.b.data != nullptr;
    const double* from = job_.b.at(page_, row, left_);
#pragma unroll 4
    for (int c = 0; c < wanted(); ++c, from += job_.b.col_step) fetch_cell(to[c], from, is_given);
    from = job_.probes.at(0, row, left_ + wanted() - job_.sides);
    for (int c = wanted(); c < count(); ++c, from += job_.probes.col_step) {
      fetch_cell(to[c], from, row < job_.order);
    }
    if (job_.b.data == nullptr && row >= left_ && row < left_ + wanted()) to[row - left_] = 1;
  }

  __device__ __forceinline__ void store(int row, Row<kWidth>& from) const {
    double* to = job_.x.at(page_, row, left_);
#pragma unroll 4
    for (int c = 0; c < wanted(); c += 2, to += 2 * job_.x.col_step) {
      const double2 pair = from.pair(c);
      to[0] = pair.x;
      if (c + 1 < wanted()) to[job_.x.col_step] = pair.y;
    }
  }

  __device__ int count() const { return within(job_.sides + job_.probe_count); }
  // The columns from this one on bound the condition number.
  __device__ int first_witness() const {
    return job_.limit > DBL_MAX ? count() : job_.b.data == nullptr ? 0 : wanted();
  }
  __device__ bool is_suspect(int col, double norms) const {
    return col >= first_witness() && col < count() && !(norms <= job_.limit);
  }

 private:
  __device__ int within(Index end) const { return max(min(end - left_, Index{kWidth}), Index{0}); }
  __device__ int wanted() const { return within(job_.sides); }

  const BatchJob& job_;
  Index page_;
  Index left_;
};

// For Cholesky's factorisation, a strip's row is part of a page's column, down to the diagonal.
// These two take the threads that are to share the rows from `top` to `bottom`.
template <int kCols>
__device__ __forceinline__ void fetch_upper(const BatchJob& job, Index page, int left, int bottom,
                                            Row<kCols>* strip, int thread, int threads) {
  const int col = thread % kCols;
#pragma unroll 4
  for (int row = left + thread / kCols; row < bottom; row += threads / kCols) {
    fetch_cell(strip[row][col], job.a.at(page, left + col, row),
               left + col <= row && row < job.order);
  }
}

template <int kCols>
__device__ __forceinline__ void store_upper(const BatchJob& job, Index page, int left,
                                            Row<kCols>* strip, int thread, int threads) {
  const int col = thread % kCols;
  if (left + col >= job.order) return;
#pragma unroll 4
  for (int row = thread / kCols; row < job.order; row += threads / kCols) {
    *job.x.at(page, left + col, row) = left + col <= row ? strip[row][col] : 0;
  }
}

__device__ __forceinline__ void record(const BatchJob& job, Index page, Verdict verdict) {
  job.verdicts.each[page] = static_cast<int>(verdict);
  if (verdict != Verdict::Clear) *job.verdicts.any = 1;
}

// After record(). The first fault of a page stands.
__device__ __forceinline__ void demote(const BatchJob& job, Index page, Verdict verdict) {
  atomicCAS(job.verdicts.each + page, static_cast<int>(Verdict::Clear), static_cast<int>(verdict));
  *job.verdicts.any = 1;
}

// The larger of two norms, or one that is NaN.
__device__ __forceinline__ double heavier(double a, double b) { return a >= b || a != a ? a : b; }

// From LuPanel's pivots, for a group of lanes. Writes the determinant, if that is wanted.
template <int kLanes, class StripRow>
__device__ __forceinline__ Verdict judge_pivots(const BatchJob& job, Index page,
                                                const StripRow* strip, double norm) {
  bool has_zero = false;
  bool is_extreme = !(norm <= DBL_MAX);
  bool is_negative = false;
  double logarithm = 0;
  for (int at = Crew<kLanes>::lane(); at < job.order; at += kLanes) {
    const double pivot = strip[at].pivot;
    has_zero |= pivot == 0;
    is_extreme |= pivot != 0 && !Bid{__double2hiint(pivot) & INT_MAX}.has_safe_reciprocal();
    is_negative ^= pivot < 0;
    if (!job.solves()) logarithm += log(fabs(pivot));
  }
  has_zero = lanes_where<kLanes>(has_zero) != 0;
  if (!job.solves()) {
    logarithm = merge_lanes<kLanes>(logarithm, [](double a, double b) { return a + b; });
    is_negative = __popc(lanes_where<kLanes>(is_negative)) % 2 == 1;
    if (Crew<kLanes>::lane() == 0) {
      job.logarithms[page] = logarithm;
      job.signs[page] = is_negative && !has_zero ? -1 : 1;
    }
  }
  if (lanes_where<kLanes>(is_extreme) != 0) return Verdict::Unfinished;
  return has_zero && job.solves() ? Verdict::Failed : Verdict::Clear;
}

}  // namespace gpumat::cuda
