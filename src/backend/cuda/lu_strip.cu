// LU waits on its pivot search, once a column. Here the search never leaves the chip: threads keep
// their rows in registers, and each block sends its best row straight into the others' shared
// memory. Rows stay where they are, and only note the place that the swaps have given them.

#include <algorithm>

#include "backend/cuda/hopper_instructions.h"
#include "backend/cuda/lu_strip.h"
#include "backend/cuda/pivot_search.h"

namespace gpumat::cuda {
namespace {

constexpr int kThreads = 256;
constexpr int kWarps = kThreads / kWarp;
constexpr int kPhase = 8;  // columns between two reductions of the width that is worked on

struct Message {
  Bid bid;
  // The row from the pivot on, with the pivot's reciprocal in its place if that is safe.
  double row[kMaxStripWidth + 2];
};

struct Exchange {
  Bid bids[kWarps];
  // The block's best row still lacks the last step, and has that step's multiplier in front.
  Message outbox;
  double scale;
  // A block reads the last column's message until the present one arrives, and no block can be two
  // columns ahead of another.
  Message inboxes[4][kMaxStripBlocks];
  Delivery deliveries[kMaxStripWidth];  // one for each column
};

__device__ __noinline__ inline double quotient(double x, double pivot) {
  return pivot == 0 ? x : x / pivot;
}

__device__ __forceinline__ void send(double2 piece, const void* to, Delivery& barrier,
                                     unsigned block) {
  asm volatile(
      "{ .reg .b32 to, barrier;"
      "mapa.shared::cluster.u32 to, %0, %2;"
      "mapa.shared::cluster.u32 barrier, %1, %2;"
      "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v2.b64 [to], {%3, %4}, [barrier];"
      "}" ::"r"(shared_address(to)),
      "r"(shared_address(&barrier)), "r"(block), "l"(__double_as_longlong(piece.x)),
      "l"(__double_as_longlong(piece.y))
      : "memory");
}

// The 16-byte pieces of a message about so many columns.
__host__ __device__ constexpr int pieces_for(int columns) { return 1 + columns / 2; }

// A thread's rows. Each step shifts them one column to the left, so that one loop serves all steps
// although registers cannot be indexed. Only the next column is brought up to date at once; the
// others are while the messages about it travel.
template <int kWidth, int kRows>
class Rows {
 public:
  static constexpr std::size_t kSharedBytes = sizeof(double) * kWidth * kRows * kThreads;

  __device__ __forceinline__ Rows(const View& strip, Exchange& exchange, double* finished)
      : exchange_(exchange), finished_(finished + threadIdx.x), last_(exchange.inboxes[3]) {
#pragma unroll
    for (int r = 0; r < kRows; ++r) {
      place_[r] = origin(r) < strip.shape.rows ? origin(r) : -1;
      const double* element = static_cast<const double*>(strip.data) + origin(r);
#pragma unroll
      for (int c = 0; c < kWidth; ++c, element += strip.ld) {
        at_[r][c] = place_[r] >= 0 && c < strip.shape.cols ? *element : 0;
      }
      next_[r] = at_[r][0];
    }
  }

  template <int kLive = kWidth>
  __device__ __forceinline__ void factorise(int cols) {
    const int end = min(cols, kWidth - kLive + kPhase);
#pragma unroll 1
    for (int col = kWidth - kLive; col < end; ++col) {
      nominate<kLive>(col);
      announce<kLive>(col);
      catch_up<kLive>();
      eliminate(col);
    }
    if constexpr (kLive > kPhase) factorise<kLive - kPhase>(cols);
  }

  __device__ __forceinline__ void store(const View& strip, int* pivots, StripMoves& moves) const {
    const int cols = strip.shape.cols;
#pragma unroll
    for (int r = 0; r < kRows; ++r) {
      if (place_[r] < 0) continue;
      if (place_[r] < cols) {
        pivots[place_[r]] = chosen_at_[r] - place_[r];
        moves.source[place_[r]] = origin(r);
      }
      if (origin(r) < cols) moves.destination[origin(r)] = place_[r];
      double* element = static_cast<double*>(strip.data) + place_[r];
#pragma unroll 8
      for (int c = 0; c < cols; ++c, element += strip.ld) *element = finished(r, c);
    }
  }

 private:
  __device__ static int origin(int r) { return (blockIdx.x * kRows + r) * kThreads + threadIdx.x; }
  __device__ double& finished(int r, int col) const {
    return finished_[(col * kRows + r) * kThreads];
  }

  // Puts the block's best row in its outbox.
  template <int kLive>
  __device__ __forceinline__ void nominate(int col) {
    const unsigned lane = threadIdx.x % kWarp;
    const unsigned warp = threadIdx.x / kWarp;
    const Bid own = best_own_bid(place_, col, [&](int r) { return next_[r]; });
    const unsigned leader = best_lane(own);
    if (leader >> lane & 1 || (leader == 0 && lane == 0)) exchange_.bids[warp] = own;
    __syncthreads();
    const Bid bid = exchange_.bids[lane % kWarps];
    const unsigned best = max(best_of_first(bid, kWarps), 1U);
    if (best >> warp & leader >> lane & 1) {
#pragma unroll
      for (int r = 0; r < kRows; ++r) {
        if (place_[r] != own.place) continue;
        exchange_.outbox.row[0] = multipliers_[r];
#pragma unroll
        for (int c = 1; c < kLive; ++c) exchange_.outbox.row[c] = at_[r][c];
      }
    } else if (best >> lane & 1 && lane == (warp ^ 1)) {  // meanwhile, in another warp
      exchange_.outbox.bid = bid;
      exchange_.scale = bid.has_safe_reciprocal() ? reciprocal(bid.element) : bid.element;
    }
    __syncthreads();
  }

  // Each warp completes that row, two elements a lane, and sends it to its share of the blocks.
  template <int kLive>
  __device__ __forceinline__ void announce(int col) {
    const unsigned lane = threadIdx.x % kWarp;
    const unsigned warp = threadIdx.x / kWarp;
    if (lane < pieces_for(kLive) && warp < gridDim.x) {
      double2 piece = reinterpret_cast<const double2*>(&exchange_.outbox)[lane];
      const double* above = last_->row + 2 * max(lane, 1U) - 1;
      const double multiplier = exchange_.outbox.row[0];
      const double scale = exchange_.scale;
      const double2 updated{fma(-multiplier, above[0], piece.x),
                            fma(-multiplier, above[1], piece.y)};
      if (lane > 0) piece = {lane == 1 ? scale : updated.x, updated.y};
      const auto* to = reinterpret_cast<double2*>(&exchange_.inboxes[col % 4][blockIdx.x]) + lane;
      send(piece, to, exchange_.deliveries[col], warp);
      if (warp + kWarps < gridDim.x) send(piece, to, exchange_.deliveries[col], warp + kWarps);
    }
    __syncwarp();
  }

  template <int kLive>
  __device__ __forceinline__ void catch_up() {
#pragma unroll
    for (int c = 0; c < kLive - 1; ++c) {
      const double above = last_->row[c + 2];
#pragma unroll
      for (int r = 0; r < kRows; ++r) at_[r][c] = fma(-multipliers_[r], above, at_[r][c + 1]);
    }
    // This never runs. Without a use here, the assembler puts the sums off until after the wait.
    if (gridDim.y > 1) {
#pragma unroll
      for (int at = 0; at < kRows * (kLive - 1); ++at) {
        finished(at % kRows, at / kRows) = at_[at % kRows][at / kRows];
      }
    }
  }

  __device__ __forceinline__ void eliminate(int col) {
    const Message* inboxes = exchange_.inboxes[col % 4];
    const Bid* offered = &inboxes[threadIdx.x % kMaxStripBlocks].bid;
    exchange_.deliveries[col].await<true>(0);
    last_ = inboxes + (31 - __clz(best_of_first(*offered, gridDim.x)));
    const Bid winner = last_->bid;
    const double scale = last_->row[0];
    const double above = last_->row[1];
#pragma unroll
    for (int r = 0; r < kRows; ++r) multipliers_[r] = next_[r] * scale;
    if (__builtin_expect(!winner.has_safe_reciprocal(), false)) {
#pragma unroll
      for (int r = 0; r < kRows; ++r) multipliers_[r] = quotient(next_[r], scale);
    }
#pragma unroll
    for (int r = 0; r < kRows; ++r) {
      if (place_[r] == winner.place) chosen_at_[r] = winner.place;
      place_[r] = place_after_swap(place_[r], winner.place, col);
      const bool is_below = place_[r] > col;
      finished(r, col) = is_below ? multipliers_[r] : next_[r];
      if (!is_below) multipliers_[r] = 0;
      next_[r] = fma(-multipliers_[r], above, at_[r][0]);
    }
  }

  Exchange& exchange_;
  double* finished_;
  const Message* last_;  // the last step's pivot row
  double multipliers_[kRows] = {};
  double next_[kRows];
  double at_[kRows][kWidth];
  int place_[kRows];  // negative past the end of the strip
  int chosen_at_[kRows] = {};
};

template <int kWidth, int kRows>
__global__ void __launch_bounds__(kThreads, 1)
    factorise_strip(View strip, int* pivots, StripMoves* moves) {
  if (!is_hopper_code()) return;
  extern __shared__ double finished[];
  __shared__ Exchange boxes;
  Exchange& exchange = *pinned(&boxes);
  if (threadIdx.x < kWidth) {
    const int live = kWidth - threadIdx.x / kPhase * kPhase;
    exchange.deliveries[threadIdx.x].open();
    exchange.deliveries[threadIdx.x].expect(gridDim.x * pieces_for(live) * 16);
  }
  if (threadIdx.x <= kWidth) exchange.inboxes[3][0].row[threadIdx.x] = 0;
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
  await_previous_kernel();
  Rows<kWidth, kRows> rows(strip, exchange, pinned(finished));
  rows.factorise(strip.shape.cols);
  rows.store(strip, pivots, *moves);
}

struct Variant {
  void (*kernel)(View, int*, StripMoves*);
  int width;
  int block_rows;
  std::size_t shared_bytes;
};

template <int kWidth, int kRows>
Variant variant() {
  return {factorise_strip<kWidth, kRows>, kWidth, kRows * kThreads,
          Rows<kWidth, kRows>::kSharedBytes};
}

const Variant kVariants[] = {variant<32, 1>(), variant<32, 2>(), variant<24, 3>(), variant<16, 4>(),
                             variant<8, 8>()};
static_assert(kMaxStripRows == kMaxStripBlocks * 8 * kThreads);

// The one with the least work for a block.
const Variant& variant_for(Index rows) {
  return *std::find_if(std::begin(kVariants), std::end(kVariants),
                       [&](const Variant& v) { return rows <= kMaxStripBlocks * v.block_rows; });
}

}  // namespace

bool prepare_lu_strips() {
  return std::all_of(std::begin(kVariants), std::end(kVariants), [](const Variant& v) {
    EarlyLaunch largest(kMaxStripBlocks, kThreads, v.shared_bytes, nullptr);
    int clusters = 0;
    return prepare(v.kernel, v.shared_bytes) &&
           cudaFuncSetAttribute(v.kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1) ==
               cudaSuccess &&
           cudaOccupancyMaxActiveClusters(&clusters, v.kernel, largest.as_one_cluster().config()) ==
               cudaSuccess &&
           clusters > 0;
  });
}

int strip_width(Index rows) { return variant_for(rows).width; }

cudaError_t launch_lu_strip(const View& strip, int* pivots, StripMoves* moves,
                            cudaStream_t stream) {
  const Variant& v = variant_for(strip.shape.rows);
  // A cluster of one has no remote memory to send to.
  const Index blocks = std::max<Index>(ceil_div(strip.shape.rows, v.block_rows), 2);
  EarlyLaunch launch(blocks, kThreads, v.shared_bytes, stream);
  return cudaLaunchKernelEx(launch.as_one_cluster().config(), v.kernel, strip, pivots, moves);
}

}  // namespace gpumat::cuda
