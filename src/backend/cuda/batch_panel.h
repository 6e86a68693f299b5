#pragma once

// Elimination in a strip of columns, which lies by rows in shared memory. Threads take its rows
// into their registers, and each step shifts them one column to the left, so that one loop serves
// many steps although registers cannot be indexed.

#include <cfloat>
#include <type_traits>

#include "backend/batch.h"
#include "backend/cuda/pivot_search.h"

namespace gpumat::cuda {

// Rows, columns and fragments avoid bank conflicts if 16 bytes follow each row. Those hold notes.
template <int kCols>
struct alignas(16) Row {
  double at[kCols];
  double pivot;          // the diagonal of U, with the sign of a panel's swaps in its first element
  std::uint16_t tenant;  // which of the page's rows is in this place
  std::uint16_t address;  // the place of the page's row of this number

  __device__ double& operator[](int col) { return at[col]; }
  __device__ double2& pair(int col) { return reinterpret_cast<double2*>(at)[col / 2]; }
};

// The threads that hold a panel: the first warps of a block, or a group of lanes.
template <int kLanes>
struct Crew {
  int warp = 0;
  int warps = 1;

  __device__ static int lane() { return threadIdx.x % kLanes; }
  __device__ bool has_several_warps() const { return kLanes == kWarp && warps > 1; }
  __device__ void sync() const {
    if (has_several_warps()) {
      asm volatile("bar.sync 1, %0;" ::"r"(warps * kWarp) : "memory");
    } else {
      __syncwarp();
    }
  }
};

// A thread's rows of the first kWidth columns of a strip.
template <int kWidth, int kRows, int kLanes, class StripRow>
struct PanelRows {
  static constexpr int kPhase = 8;  // steps between two reductions of the width that is worked on

  __device__ __forceinline__ PanelRows(Crew<kLanes> crew, StripRow* strip, int rows)
      : crew(crew), strip(strip), rows(rows) {
#pragma unroll
    for (int r = 0; r < kRows; ++r) {
#pragma unroll
      for (int c = 0; c < kWidth; c += 2) {
        const double2 pair = origin(r) < rows ? strip[origin(r)].pair(c) : double2{0, 0};
        at[r][c] = pair.x;
        at[r][c + 1] = pair.y;
      }
    }
  }

  __device__ int origin(int r) const { return (crew.warp * kRows + r) * kLanes + crew.lane(); }

  // Calls step(column, how many columns are still worked on, as a constant).
  template <int kLive = kWidth, class Step>
  __device__ __forceinline__ static void for_each_column(int cols, Step step) {
    const int end = min(cols, kWidth - kLive + kPhase);
#pragma unroll 1
    for (int col = kWidth - kLive; col < end; ++col)
      step(col, std::integral_constant<int, kLive>{});
    if constexpr (kLive > kPhase) for_each_column<kLive - kPhase>(cols, step);
  }

  // Subtracts multiples of a row, whose first element is not used.
  template <int kLive>
  __device__ __forceinline__ void eliminate(const double (&multipliers)[kRows],
                                            const double2* above) {
#pragma unroll
    for (int c = 0; c < kLive; c += 2) {
      const double2 pair = above[c / 2];
#pragma unroll
      for (int r = 0; r < kRows; ++r) {
        if (c > 0) at[r][c - 1] = fma(-multipliers[r], pair.x, at[r][c]);
        at[r][c] = fma(-multipliers[r], pair.y, at[r][c + 1]);
      }
    }
  }

  Crew<kLanes> crew;
  StripRow* strip;
  int rows;
  double at[kRows][kWidth];
};

// What a warp tells the others in a step. A crew needs two for each of its warps.
template <int kWidth>
struct Offer {
  Bid bid;
  double2 row[kWidth / 2];  // with the reciprocal of the pivot in front
};

// LU with partial pivoting. Rows stay where they are, and only note the place that the swaps give
// them. The diagonal of U is left as reciprocals.
template <int kWidth, int kRows, int kLanes, class StripRow>
class LuPanel : PanelRows<kWidth, kRows, kLanes, StripRow> {
  using Base = PanelRows<kWidth, kRows, kLanes, StripRow>;
  using Base::at;
  using Base::crew;

 public:
  using Base::origin;

  __device__ __forceinline__ LuPanel(Crew<kLanes> team, StripRow* strip, int rows, int cols,
                                     Offer<kWidth>* offers)
      : Base(team, strip, rows) {
#pragma unroll
    for (int r = 0; r < kRows; ++r) places_[r] = origin(r) < rows ? origin(r) : -1;
    bool has_odd_swaps = false;
    Base::for_each_column(cols, [&](int col, auto live) {
      const Offer<kWidth>& winner = elect<live.value>(col, offers + col % 2);
      has_odd_swaps ^= winner.bid.place != col;
      step<live.value>(col, winner);
    });
#pragma unroll
    for (int r = 0; r < kRows; ++r) {
      if (places_[r] < 0 || places_[r] >= cols) continue;
      double& pivot = strip[origin(r)][places_[r]];
      strip[places_[r]].pivot = places_[r] == 0 && has_odd_swaps ? -pivot : pivot;
      pivot = reciprocal(pivot);
    }
  }

  // Negative past the end of the strip.
  __device__ int place(int r) const { return places_[r]; }

 private:
  template <int kLive>
  __device__ __forceinline__ const Offer<kWidth>& elect(int col, Offer<kWidth>* offers) const {
    const Bid own = best_own_bid(places_, col, [&](int r) { return at[r][0]; });
    double scale = reciprocal(own.element);
    asm volatile("" : "+d"(scale));  // beside the search, not after it
    if (!own.has_safe_reciprocal()) scale = 0;
    const unsigned leader = max(best_lane<kLanes>(own), 1U);
    Offer<kWidth>& offer = offers[2 * crew.warp];
    if (leader >> crew.lane() & 1) {
      offer.bid = own;
#pragma unroll
      for (int r = 0; r < kRows; ++r) {
        if (kRows > 1 && places_[r] != own.place) continue;
#pragma unroll
        for (int c = 0; c < kLive; c += 2) {
          offer.row[c / 2] = {c == 0 ? scale : at[r][c], at[r][c + 1]};
        }
      }
    }
    crew.sync();
    if (!crew.has_several_warps()) return offer;
    const unsigned best =
        best_of_first(offers[2 * min(crew.lane(), crew.warps - 1)].bid, crew.warps);
    return offers[2 * (31 - __clz(best))];
  }

  template <int kLive>
  __device__ __forceinline__ void step(int col, const Offer<kWidth>& winner) {
    const int pivot_place = winner.bid.place;
    const double scale = winner.row[0].x;
    double multipliers[kRows];
    double finished[kRows];
#pragma unroll
    for (int r = 0; r < kRows; ++r) {
      places_[r] = place_after_swap(places_[r], pivot_place, col);
      multipliers[r] = at[r][0] * (places_[r] > col ? scale : 0);
      finished[r] = places_[r] > col ? multipliers[r] : at[r][0];
    }
    this->template eliminate<kLive>(multipliers, winner.row);
#pragma unroll
    for (int r = 0; r < kRows; ++r) {
      if (places_[r] >= 0) this->strip[origin(r)][col] = finished[r];
    }
  }

  int places_[kRows];
};

// Cholesky's factorisation of the top square of a strip, by its lower triangle, carried over to the
// rows beneath. `columns` has two rows. The crew's first warp gets the verdict.
template <int kWidth, int kRows, int kLanes, class StripRow>
__device__ __forceinline__ Verdict cholesky_panel(Crew<kLanes> crew, StripRow* strip, int rows,
                                                  int cols, Row<kLanes>* columns) {
  PanelRows<kWidth, kRows, kLanes, StripRow> own(crew, strip, rows);
  Verdict verdict = Verdict::Clear;
  own.for_each_column(cols, [&](int col, auto live) {
    Row<kLanes>& column = columns[col % 2];
    if (crew.warp == 0) {
      const double pivot = __shfl_sync(kAllLanes, own.at[0][0], col, kLanes);
      const double scale = rsqrt(pivot);
      const double scaled = own.at[0][0] * scale;
      // The rows that are finished wrap round to columns that are past the end.
      column[(crew.lane() - col) & (kLanes - 1)] = crew.lane() == col ? scale : scaled;
      // A Newton step makes the square root exact.
      const double root = fma(fma(-scaled, scaled, pivot), scale / 2, scaled);
      if (crew.lane() == col) strip[col][col] = root;
      if (verdict == Verdict::Clear && !(pivot >= DBL_MIN && pivot <= DBL_MAX)) {
        verdict = pivot <= 0 && pivot >= -DBL_MAX ? Verdict::Failed : Verdict::Unfinished;
      }
    }
    crew.sync();
    double multipliers[kRows];
#pragma unroll
    for (int r = 0; r < kRows; ++r) multipliers[r] = own.at[r][0] * column[0];
    own.template eliminate<live.value>(multipliers, &column.pair(0));
#pragma unroll
    for (int r = 0; r < kRows; ++r) {
      if (own.origin(r) > col && own.origin(r) < rows) strip[own.origin(r)][col] = multipliers[r];
    }
  });
  return verdict;
}

// A thread's column of right-hand sides, and its substitution with factors as LuPanel leaves them.
// Past `order`, those are zero.
template <int kOrder>
struct Column {
  double at[kOrder];

  template <class StripRow>
  __device__ __forceinline__ Column(StripRow* strip, int col) {
#pragma unroll
    for (int i = 0; i < kOrder; ++i) at[i] = strip[i][col];
  }

  template <class StripRow>
  __device__ __forceinline__ void store(StripRow* strip, int col) const {
#pragma unroll
    for (int i = 0; i < kOrder; ++i) strip[i][col] = at[i];
  }

  __device__ __forceinline__ void solve_lower(Row<kOrder>* factors) {
#pragma unroll
    for (int k = 0; k < kOrder; k += 2) {
      at[k + 1] = fma(-factors[k + 1][k], at[k], at[k + 1]);
#pragma unroll
      for (int i = k + 2; i < kOrder; ++i) {
        const double2 pair = factors[i].pair(k);
        at[i] = fma(-pair.y, at[k + 1], fma(-pair.x, at[k], at[i]));
      }
    }
  }

  __device__ __forceinline__ void solve_upper(Row<kOrder>* factors, int order) {
    // An infinite element has left NaN in the rows that do not exist.
#pragma unroll
    for (int i = 0; i < kOrder; ++i) at[i] = i < order ? at[i] : 0;
#pragma unroll
    for (int k = kOrder - 2; k >= 0; k -= 2) {
      const double2 corner = factors[k].pair(k);
      at[k + 1] *= factors[k + 1][k + 1];
      at[k] = fma(-corner.y, at[k + 1], at[k]) * corner.x;
#pragma unroll
      for (int i = k - 1; i >= 0; --i) {
        const double2 pair = factors[i].pair(k);
        at[i] = fma(-pair.x, at[k], fma(-pair.y, at[k + 1], at[i]));
      }
    }
  }

  __device__ __forceinline__ double norm() const {
    double sums[2] = {};
#pragma unroll
    for (int i = 0; i < kOrder; ++i) sums[i % 2] += fabs(at[i]);
    return sums[0] + sums[1];
  }
};

}  // namespace gpumat::cuda
