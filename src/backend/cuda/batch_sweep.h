#pragma once

// Substitution in a strip, with factors that lie by rows in device memory. Those go straight into
// the tensor cores' fragments, and a row can be anywhere, so pivoting never has to move one.
// Warps take the strip's tiles in turn, and each adds a term as soon as its tile is solved.

#include "backend/cuda/batch_panel.h"
#include "backend/cuda/fragments.h"

namespace gpumat::cuda {

constexpr int kTileRows = 16;

// A barrier in shared memory at which one warp arrives in each round.
class Signal {
 public:
  __device__ __forceinline__ void open() {
    asm volatile("mbarrier.init.shared.b64 [%0], 32;" ::"r"(shared_address(this)) : "memory");
  }

  __device__ __forceinline__ void give(int round) {
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared_address(this)) : "memory");
    await(round);  // PTX wants every round to be waited for before the next
  }

  __device__ __forceinline__ void await(int round) {
#if __CUDA_ARCH__ >= 900
#define GPUMAT_WAIT "try_wait"  // which sleeps
#else
#define GPUMAT_WAIT "test_wait"
#endif
    for (int done = 0; done == 0;) {
      asm volatile("{ .reg .pred p; mbarrier." GPUMAT_WAIT
                   ".parity.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
                   : "=r"(done)
                   : "r"(shared_address(this)), "r"(round % 2)
                   : "memory");
    }
#undef GPUMAT_WAIT
  }

 private:
  std::uint64_t state_;
};

// A square of the factors. A lane holds neighbouring columns, which it can load together; the order
// of a sum's terms is free.
struct FactorTile {
  double2 pairs[2][2];  // by half of the rows, and by half of the columns

  __device__ static int row(int half) { return 8 * half + Fragment::row(); }
  __device__ static int col(int half) { return 8 * half + 2 * Fragment::col(); }

  __device__ RightFragment fragment(int rows, int cols) const {
    return {{}, {pairs[rows][cols].x, pairs[rows][cols].y}};
  }

  __device__ __forceinline__ void store(Row<kTileRows>* to) const {
#pragma unroll
    for (int at = 0; at < 4; ++at) to[row(at / 2)].pair(col(at % 2)) = pairs[at / 2][at % 2];
  }
};

// The rows of the factors that a lane needs for one tile of a strip.
class FactorRows {
 public:
  template <class RowAt>
  __device__ __forceinline__ FactorRows(RowAt row_at, int top, bool is_aligned)
      : rows_{row_at(top + FactorTile::row(0)) + FactorTile::col(0),
              row_at(top + FactorTile::row(1)) + FactorTile::col(0)},
        is_aligned_(is_aligned) {}

  __device__ __forceinline__ void load(FactorTile& to, int tile) const {
#pragma unroll
    for (int at = 0; at < 4; ++at) {
      const double* from = rows_[at / 2] + tile * kTileRows + at % 2 * 8;
      to.pairs[at / 2][at % 2] =
          is_aligned_ ? *reinterpret_cast<const double2*>(from) : double2{from[0], from[1]};
    }
  }

 private:
  const double* rows_[2];
  bool is_aligned_;
};

// What a warp is to subtract from a tile. The tensor cores get the transposed product, so that both
// operands are read in pairs.
template <int kWidth>
class TileSum {
 public:
  // Streams so many tiles of the factors: tile_at(turn) names one. Each is added as a term, unless
  // takes(turn, factors) returns false.
  template <class TileAt, class Takes>
  __device__ __forceinline__ void add(const FactorRows& factors, Row<kWidth>* strip, int tiles,
                                      TileAt tile_at, Takes takes) {
    constexpr int kAhead = 2;
    FactorTile loaded[kAhead];
#pragma unroll
    for (int k = 0; k < kAhead; ++k) factors.load(loaded[k], tile_at(min(k, tiles - 1)));
#pragma unroll 1
    for (int first = 0; first < tiles; first += kAhead) {
#pragma unroll
      for (int k = 0; k < kAhead; ++k) {
        const int turn = first + k;
        if (turn >= tiles || !takes(turn, loaded[k])) break;
        add(loaded[k], strip + tile_at(turn) * kTileRows);
        if (turn + kAhead < tiles) factors.load(loaded[k], tile_at(turn + kAhead));
      }
    }
  }

  __device__ __forceinline__ void subtract_from(Row<kWidth>* tile) const {
#pragma unroll
    for (int at = 0; at < 4 * kBands; ++at) {
      const int odd = at % 2;
      const int half = at / 2 % 2;
      const SumFragment& sum = sums_[at / 4][half];
      double2& pair = pair_of(tile[FactorTile::col(half) + odd], at / 4);
      pair = {pair.x - sum.at[odd], pair.y - sum.at[odd + 2]};
    }
  }

 private:
  static constexpr int kBands = kWidth / 16;

  __device__ static double2& pair_of(Row<kWidth>& row, int band) {
    return row.pair(16 * band + 2 * Fragment::row());
  }

  __device__ __forceinline__ void add(const FactorTile& factors, Row<kWidth>* solved) {
#pragma unroll
    for (int at = 0; at < 2 * kBands; ++at) {
      const int k = at / kBands;
      const int band = at % kBands;
      const double2 even = pair_of(solved[FactorTile::col(k)], band);
      const double2 odd = pair_of(solved[FactorTile::col(k) + 1], band);
      const LeftFragment left{{}, {even.x, even.y, odd.x, odd.y}};
      sums_[band][0].add(left, factors.fragment(0, k));
      sums_[band][1].add(left, factors.fragment(1, k));
    }
  }

  SumFragment sums_[kBands][2];
};

template <int kWidth>
struct Sweep {
  Row<kWidth>* strip;
  int order;
  int cols;
  Signal* signals;           // one for each tile
  Row<kTileRows>* diagonal;  // one serves all warps, since they solve one after another
  int round = 0;

  // Solves the first so many tiles with L, or the last with U, and subtracts their terms from the
  // others. The block must meet at a barrier between two of these.
  template <bool kUpper, class RowAt>
  __device__ __forceinline__ void run(RowAt row_at, int solved) {
    const int tiles = ceil_div(order, kTileRows);
    const auto tile_at = [&](int turn) { return kUpper ? tiles - 1 - turn : turn; };
    for (int turn = warp_number(); turn < tiles; turn += blockDim.x / kWarp) {
      const int top = tile_at(turn) * kTileRows;
      TileSum<kWidth> sum;
      sum.add(FactorRows(row_at, top, true), strip, min(turn + 1, solved), tile_at,
              [&](int term, const FactorTile& factors) {
                if (term == turn) factors.store(diagonal);
                if (term < turn) signals[term].await(round);
                return term < turn;
              });
      sum.subtract_from(strip + top);
      if (turn < solved) solve<kUpper>(top);
      signals[turn].give(round);
    }
    ++round;
  }

  template <bool kUpper>
  __device__ __forceinline__ void solve(int top) {
    __syncwarp();
    const int col = threadIdx.x % kWarp;
    if (col >= cols) return;
    Column<kTileRows> x(strip + top, col);
    if constexpr (kUpper) {
      x.solve_upper(diagonal, order - top);
    } else {
      x.solve_lower(diagonal);
    }
    x.store(strip + top, col);
  }
};

}  // namespace gpumat::cuda
