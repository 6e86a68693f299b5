#pragma once

// One block's product of two bands of rows, x y', on the tensor cores. A band has kTile rows, 64 or
// 128, and the block four threads for each.

#include "backend/cuda/driver.h"
#include "backend/cuda/fragments.h"
#include "backend/cuda/hopper_instructions.h"

namespace gpumat::cuda {

constexpr int kThreadsPerRow = 4;
constexpr int kDepth = 32;   // columns that a product takes at a time
constexpr int kPadding = 4;  // after each line in shared memory, against bank conflicts

// An Oriented view, for kernels.
struct Strided {
  double* data;
  Index row_step;
  Index col_step;
  Index rows;
  Index cols;

  explicit Strided(const Oriented& a)
      : data(a.view.doubles()),
        row_step(a.row_stride()),
        col_step(a.col_stride()),
        rows(a.shape().rows),
        cols(a.shape().cols) {}

  __device__ double& operator()(Index row, Index col) const {
    return data[row * row_step + col * col_step];
  }
  // How many of a tile's rows, or columns, exist.
  __device__ int rows_from(Index top, Index tile) const { return min(rows - top, tile); }
  __device__ int cols_from(Index left, Index tile) const { return min(cols - left, tile); }
};

// Part of a band in shared memory. It lies as it does in the matrix, by columns or by rows.
template <int kTile, bool kByColumns, int kCols = kTile>
struct SharedTile {
  double lines[kByColumns ? kCols : kTile][(kByColumns ? kTile : kCols) + kPadding];

  __device__ double& operator()(int row, int col) {
    return kByColumns ? lines[col][row] : lines[row][col];
  }
};

// Describes a matrix to the copy engine, which fills the padding with the elements that follow, and
// puts zeros past the edges.
inline bool describe_bands(CUtensorMap& map, const Oriented& a, unsigned tile) {
  const cuuint64_t extents[] = {static_cast<cuuint64_t>(a.view.shape.rows),
                                static_cast<cuuint64_t>(a.view.shape.cols)};
  const cuuint64_t column_bytes = a.view.ld * sizeof(double);
  const cuuint32_t chunk[] = {(a.transposed ? kDepth : tile) + kPadding,
                              a.transposed ? tile : kDepth};
  const cuuint32_t steps[] = {1, 1};
  return GPUMAT_DRIVER(cuTensorMapEncodeTiled, &map, CU_TENSOR_MAP_DATA_TYPE_FLOAT64, 2,
                       a.view.data, extents, &column_bytes, chunk, steps,
                       CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
                       CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}

// Where chunks of the bands arrive: three of each, or six if the two are the same.
template <int kTile>
struct ChunkRing {
  static constexpr int kSlots = 6;

  alignas(128) SharedTile<kTile, false, kDepth> slots[kSlots];  // the larger layout
  Delivery deliveries[kSlots];
  unsigned readers[kSlots];  // the warps that have finished with a slot

  __device__ __forceinline__ void open() {
    if (threadIdx.x < kSlots) {
      deliveries[threadIdx.x].open();
      readers[threadIdx.x] = 0;
    }
    __syncthreads();
  }

  // Counts a warp out of a slot, and starts again after the last.
  __device__ __forceinline__ bool is_last_reader(int slot, unsigned warps) {
    unsigned before = 0;
    asm volatile("atom.acq_rel.cta.shared.inc.u32 %0, [%1], %2;"
                 : "=r"(before)
                 : "r"(shared_address(&readers[slot])), "r"(warps - 1)
                 : "memory");
    return before == warps - 1;
  }

  template <bool kByColumns>
  __device__ auto& chunk(int slot) {
    return reinterpret_cast<SharedTile<kTile, kByColumns, kDepth>&>(slots[slot]);
  }
};

struct Band {
  const CUtensorMap* matrix;
  int top;
};

// A warp sums 32 x 32 of the result; with less, shared memory could not feed the tensor cores. In a
// small tile, two teams of warps therefore take half of the inner indices each. A warp's rows and
// columns are spread out, so that the work stays even where part of the tile is not wanted.
template <int kTile, bool kXByColumns, bool kYByColumns>
class TileProduct {
 public:
  using Ring = ChunkRing<kTile>;
  static constexpr int kTeams = 128 / kTile;

  // x has so many rows. With `diagonal`, y is the same, and only the lower triangle is wanted.
  __device__ __forceinline__ TileProduct(Band x, int rows, Band y, bool diagonal)
      : x_(x), y_(y), diagonal_(diagonal) {
    const auto wanted = [&](int i) {
      return first_row(i) >= rows ? 0 : diagonal ? first_row(i) / (8 * kSide) + 1 : 4;
    };
    form_ = 10 * wanted(0) + wanted(1);
  }

  // Adds so many chunks of kDepth columns, of which each starts `step` after the one before. The
  // block must have met at a barrier since the last call. `rounds` has a bit for each slot, and
  // starts as zero with the ring.
  __device__ __forceinline__ void add(Ring& ring, unsigned& rounds, int left, int chunks,
                                      int step) {
    const int stages = diagonal_ ? Ring::kSlots : Ring::kSlots / 2;
    if (threadIdx.x == 0) {
      for (int at = 0; at < min(stages, chunks); ++at) fetch(ring, at, left + at * step);
    }
    int stage = 0;
#pragma unroll 1
    for (int at = 0; at < chunks; ++at) {
      ring.deliveries[stage].await(rounds >> stage & 1);
      rounds ^= 1U << stage;
      multiply(ring.template chunk<kXByColumns>(stage),
               ring.template chunk<kYByColumns>(diagonal_ ? stage : stage + stages));
      // The last warp to finish with a slot refills it, so none waits for another.
      __syncwarp();
      if (threadIdx.x % kWarp == 0 && at + stages < chunks && ring.is_last_reader(stage, kWarps)) {
        fetch(ring, stage, left + (at + stages) * step);
      }
      stage = stage + 1 == stages ? 0 : stage + 1;
    }
  }

  __device__ static int team() { return threadIdx.x / (kSide * kSide * kWarp); }

  // Calls visit(row, column, sum) for the thread's sums. Those that are not wanted are anything.
  template <class Visit>
  __device__ __forceinline__ void for_each(Visit visit) {
    if (form_ == 0) return;
#pragma unroll
    for (int part = 0; part < 8; ++part) {
      sums_[part / 4][part % 4].for_each([&](int i, int j, double& sum) {
        visit(first_row(part / 4) + i, first_col(part % 4) + j, sum);
      });
    }
  }

 private:
  static constexpr int kWarps = kThreadsPerRow * kTile / kWarp;
  static constexpr int kSide = kTile / 32;  // of a team's square of warps

  // Warps four apart share a tensor core, so they take different rows.
  __device__ static int seat() { return threadIdx.x / kWarp % (kSide * kSide) ^ 3 * team(); }
  __device__ static int first_row(int i) { return 16 * (seat() / kSide + kSide * i); }
  __device__ static int first_col(int j) { return 8 * (seat() % kSide + kSide * j); }

  template <bool kByColumns>
  __device__ __forceinline__ static void copy(Ring& ring, int slot, int stage, Band band,
                                              int left) {
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes "
        "[%0], [%1, {%2, %3}], [%4];" ::"r"(shared_address(&ring.slots[slot])),
        "l"(band.matrix), "r"(kByColumns ? band.top : left), "r"(kByColumns ? left : band.top),
        "r"(shared_address(&ring.deliveries[stage]))
        : "memory");
  }

  __device__ __forceinline__ void fetch(Ring& ring, int stage, int left) const {
    ring.deliveries[stage].expect(sizeof(SharedTile<kTile, kXByColumns, kDepth>) +
                                  (diagonal_ ? 0 : sizeof(SharedTile<kTile, kYByColumns, kDepth>)));
    copy<kXByColumns>(ring, stage, stage, x_, left);
    if (!diagonal_) copy<kYByColumns>(ring, stage + Ring::kSlots / 2, stage, y_, left);
  }

  // An instruction that is switched off still takes the tensor core's time, so each form has code
  // of its own.
  template <class X, class Y>
  __device__ __forceinline__ void multiply(X& x, Y& y) {
    if (form_ == 44) return multiply<4, 4>(x, y);
    if (form_ == 40) return multiply<4, 0>(x, y);
    if (form_ == 24) return multiply<2, 4>(x, y);
    if (form_ == 13) return multiply<1, 3>(x, y);
    if (form_ != 0) multiply<2, 0>(x, y);
  }

  template <int kUpper, int kLower, class X, class Y>
  __device__ __forceinline__ void multiply(X& x, Y& y) {
#pragma unroll
    for (int step = 0; step < kDepth / kTeams; step += 8) {
      const int left = team() * (kDepth / kTeams) + step;
      LeftFragment upper;
      LeftFragment lower;
      upper.load([&](int row, int k) { return x(first_row(0) + row, left + k); });
      lower.load([&](int row, int k) { return x(first_row(1) + row, left + k); });
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        RightFragment right;
        right.load([&](int row, int k) { return y(first_col(j) + row, left + k); });
        if (j < kUpper) sums_[0][j].add(upper, right);
        if (j < kLower) sums_[1][j].add(lower, right);
      }
    }
  }

  Band x_;
  Band y_;
  bool diagonal_;
  int form_;  // two digits: the fragments wanted in the warp's upper rows, and in its lower ones
  SumFragment sums_[2][4];
};

// The tiles of a lower triangle, counted down its columns.
struct TilePlace {
  int row;
  int col;
};

__host__ __device__ inline TilePlace place_in_triangle(int count, int tiles) {
  int col = 0;
  for (; count >= tiles - col; ++col) count -= tiles - col;
  return {col + count, col};
}

__host__ __device__ constexpr int tiles_in_triangle(int tiles) { return tiles * (tiles + 1) / 2; }

}  // namespace gpumat::cuda
