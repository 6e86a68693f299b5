// Solves X L' = B in one launch, by true substitution. Cholesky's factorisation is the same with X
// and L one matrix. Blocks take tiles in the order of the columns, and each starts on a tile's sum
// as soon as its first terms exist, so that little but the diagonal is done in sequence.

#include <algorithm>
#include <cfloat>

#include "backend/cuda/progress.h"
#include "backend/cuda/tile_product.h"

namespace gpumat::cuda {
namespace {

constexpr int kTile = kSolvedTile;
constexpr int kThreads = kThreadsPerRow * kTile;
constexpr Index kMaxRows = Index{1} << 26;  // whose progress fits the scratch memory
constexpr int kGroup = 8;                   // columns that a thread substitutes in registers

struct System {
  CUtensorMap x_bands;
  CUtensorMap lower_bands;
  Strided x;
  Strided lower;
  bool unit_diagonal;
  bool backwards;  // an upper triangle is a lower one from back to front
  int* info;       // null unless this is a factorisation
  int* tickets;    // a block waits only for tiles with earlier tickets, which are under way
  int* progress;   // the finished tiles in each row of them
};

template <bool kXByColumns, bool kLowerByColumns>
struct Shared {
  ChunkRing<kTile> ring;
  SharedTile<kTile, kXByColumns> x;
  SharedTile<kTile, kLowerByColumns> lower;
  int notice;
};

// Masks that turn a tile's rows, or columns, back to front.
struct Reversal {
  int rows = 0;
  int cols = 0;
};

// Calls visit(shared element, the matrix's element, whether that exists, row, column), with
// neighbouring threads on neighbouring elements.
template <bool kByColumns, class Visit>
__device__ __forceinline__ void pair_up(SharedTile<kTile, kByColumns>& tile, const Strided& a,
                                        Index top, Index left, Reversal reversal, Visit visit) {
  const int along = threadIdx.x % kTile;
  const int line = threadIdx.x / kTile;
  const int rows = a.rows_from(top, kTile);
  const int cols = a.cols_from(left, kTile);
  const int end = along < (kByColumns ? rows : cols) ? (kByColumns ? cols : rows) : 0;
  double* element = kByColumns ? &a(top + along, left + line) : &a(top + line, left + along);
  const Index step = kThreadsPerRow * (kByColumns ? a.col_step : a.row_step);
#pragma unroll
  for (int pass = 0; pass < kTile; pass += kThreadsPerRow, element += step) {
    const int row = kByColumns ? along : line + pass;
    const int col = kByColumns ? line + pass : along;
    visit(tile(row ^ reversal.rows, col ^ reversal.cols), element, line + pass < end, row, col);
  }
}

// Starts to copy, with zeros past the edges of the matrix.
template <class Tile>
__device__ __forceinline__ void fetch(Tile& tile, const Strided& a, Index top, Index left,
                                      Reversal reversal = {}) {
  pair_up(tile, a, top, left, reversal, [](double& to, const double* from, bool exists, int, int) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 8, %2;" ::"r"(shared_address(&to)),
                 "l"(from), "r"(exists ? 8 : 0)
                 : "memory");
  });
}

__device__ __forceinline__ void await_fetches() {
  asm volatile("cp.async.wait_all;" ::: "memory");
  __syncthreads();
}

// The copy engine reads the tiles that a row has finished.
__device__ __forceinline__ int tiles_past(const int* progress, int done) {
  const int now = progress_past(progress, done);
  asm volatile("fence.proxy.async.global;" ::: "memory");
  return now;
}

// A warp's 16 rows of a group of columns lose the terms of the columns before it.
template <class Tile>
__device__ __forceinline__ void subtract_earlier(Tile& x, int top, int left) {
  SumFragment sum;
#pragma unroll
  for (int k = 0; k < kTile - kGroup; k += kGroup) {
    if (k >= left) break;
    LeftFragment solved;
    RightFragment factors;
    solved.load([&](int i, int j) { return x(top + i, k + j); });
    factors.load([&](int i, int j) { return x(left + i, k + j); });
    sum.add(solved, factors);
  }
  sum.for_each([&](int i, int j, double term) { x(top + i, left + j) -= term; });
}

// A thread's row of a group of columns, and the group's block of the diagonal.
struct Group {
  double own[kGroup];
  double block[kGroup][kGroup];

  template <class Lower>
  __device__ __forceinline__ Group(Lower& lower, int left) {
#pragma unroll
    for (int k = 0; k < kGroup; ++k) {
#pragma unroll
      for (int i = k; i < kGroup; ++i) block[i][k] = lower(left + i, left + k);
    }
  }

  template <class X>
  __device__ __forceinline__ void load(X& x, int row, int left) {
#pragma unroll
    for (int k = 0; k < kGroup; ++k) own[k] = x(row, left + k);
  }

  __device__ __forceinline__ void eliminate(int k) {
#pragma unroll
    for (int i = k + 1; i < kGroup; ++i) own[i] = fma(-own[k], block[i][k], own[i]);
  }

  template <class X>
  __device__ __forceinline__ void store(X& x, int row, int left) const {
#pragma unroll
    for (int k = 0; k < kGroup; ++k) x(row, left + k) = own[k];
  }
};

// Puts the reciprocals of the diagonal in its place; or leaves it, and returns true, if one of them
// would overflow or lose digits. An element that does not count becomes 1.
template <class Lower>
__device__ __forceinline__ bool invert_diagonal(Lower& lower, bool counts) {
  const double element = counts ? lower(threadIdx.x, threadIdx.x) : 1;
  const bool divides =
      __syncthreads_or(!(fabs(element) >= DBL_MIN && fabs(element) <= 1 / DBL_MIN));
  if (threadIdx.x < kTile) lower(threadIdx.x, threadIdx.x) = divides ? element : 1 / element;
  __syncthreads();
  return divides;
}

// The slow way, for that rare case.
template <class X, class Lower>
__device__ __noinline__ void solve_by_division(X& x, Lower& lower) {
  for (int col = 0; col < kTile && threadIdx.x < kTile; ++col) {
    double rest = x(threadIdx.x, col);
    for (int k = 0; k < col; ++k) rest -= x(threadIdx.x, k) * lower(col, k);
    x(threadIdx.x, col) = rest / lower(col, col);
  }
}

// A warp takes 16 rows, and keeps the groups that are still to come in fragments.
template <class X, class Lower>
__device__ __forceinline__ void solve_tile(X& x, Lower& lower, int rows, int cols) {
  const int top = threadIdx.x / kWarp * 16;
  if (top >= rows) return;
  const int row = top + threadIdx.x % 16;
  SumFragment rest[kTile / kGroup];
#pragma unroll
  for (int left = kGroup; left < kTile; left += kGroup) {
    rest[left / kGroup].for_each([&](int i, int j, double& sum) { sum = x(top + i, left + j); });
  }
#pragma unroll
  for (int left = 0; left < kTile; left += kGroup) {
    if (left >= cols) break;
    Group group(lower, left);
    if (left > 0) {
      rest[left / kGroup].for_each([&](int i, int j, double sum) { x(top + i, left + j) = sum; });
      __syncwarp();
    }
    group.load(x, row, left);
#pragma unroll
    for (int k = 0; k < kGroup; ++k) {
      group.own[k] *= group.block[k][k];
      group.eliminate(k);
    }
    __syncwarp();
    if (threadIdx.x % kWarp < 16) group.store(x, row, left);
    __syncwarp();
    LeftFragment solved;
    solved.load([&](int i, int j) { return -x(top + i, left + j); });
#pragma unroll
    for (int later = left + kGroup; later < kTile; later += kGroup) {
      RightFragment factors;
      factors.load([&](int i, int j) { return lower(later + i, left + j); });
      rest[later / kGroup].add(solved, factors);
    }
  }
}

// Every thread factorises the small block itself, which is quicker than passing columns around.
// Returns the first column of the group whose pivot is not positive, or kGroup.
__device__ __forceinline__ int factorise_group(Group& group, int own_column) {
  int failure = kGroup;
#pragma unroll
  for (int k = 0; k < kGroup; ++k) {
    const double pivot = group.block[k][k];
    if (!(pivot > 0)) failure = min(failure, k);
    const double scale = rsqrt(pivot);
#pragma unroll
    for (int i = k + 1; i < kGroup; ++i) {
      group.block[i][k] *= scale;
#pragma unroll
      for (int j = k + 1; j <= i; ++j) {
        group.block[i][j] = fma(-group.block[i][k], group.block[j][k], group.block[i][j]);
      }
    }
    const double scaled = group.own[k] * scale;
    // A Newton step makes the square root on the diagonal exact.
    group.own[k] = k == own_column ? fma(fma(-scaled, scaled, pivot), scale / 2, scaled) : scaled;
    group.eliminate(k);
  }
  return failure;
}

// Returns, in the first thread, the first column that fails, or else `order`.
template <class Tile>
__device__ __forceinline__ int factorise_tile(Tile& tile, int order) {
  const int top = threadIdx.x / kWarp * 16;
  const int row = threadIdx.x;
  int failure = order;
  for (int left = 0; left < order; left += kGroup) {
    if (top + 16 > left && top < order) subtract_earlier(tile, top, left);
    __syncthreads();
    if (row < kTile) {
      Group group(tile, left);
      group.load(tile, row, left);
      asm volatile("bar.sync 1, %0;" ::"n"(kTile) : "memory");  // both warps have read the block
      const int at = factorise_group(group, row - left);
      if (at < kGroup) failure = min(failure, left + at);
      if (row >= left) group.store(tile, row, left);
    }
    __syncthreads();
  }
  return failure;
}

template <bool kXByColumns, bool kLowerByColumns>
__device__ __forceinline__ void finish_tile(const System& system, TilePlace place,
                                            Shared<kXByColumns, kLowerByColumns>& tiles,
                                            unsigned& rounds) {
  const bool factorises = system.info != nullptr;
  const bool on_diagonal = factorises && place.row == place.col;
  const Index top = Index{place.row} * kTile;
  // Columns are counted in the order in which they are solved.
  const auto column = [&](int tiles_before, int width) {
    const Index before = Index{tiles_before} * kTile;
    return system.backwards ? ceil_div(system.x.cols, kTile) * kTile - before - width : before;
  };
  const Index left = column(place.col, kTile);
  const int turn = system.backwards ? kTile - 1 : 0;
  fetch(tiles.x, system.x, top, left, {0, turn});
  if (!factorises) fetch(tiles.lower, system.lower, left, left, {turn, turn});

  const int rows = system.x.rows_from(top, kTile);
  TileProduct<kTile, kXByColumns, kLowerByColumns> product(
      {&system.x_bands, static_cast<int>(top)}, rows, {&system.lower_bands, static_cast<int>(left)},
      on_diagonal);
  const int cols = system.x.cols_from(left, kTile);
  const bool has_diagonal_element = !system.unit_diagonal && (threadIdx.x ^ turn) < cols;
  await_fetches();
  bool divides = !factorises && invert_diagonal(tiles.lower, has_diagonal_element);
  for (int done = 0, ready = 0; done < place.col; done = ready) {
    ready = from_first_thread(tiles.notice, [&] {
      const int own = tiles_past(system.progress + place.row, done);
      return factorises && !on_diagonal ? min(own, tiles_past(system.progress + place.col, done))
                                        : own;
    });
    product.add(tiles.ring, rounds, column(done, kDepth), (ready - done) * (kTile / kDepth),
                system.backwards ? -kDepth : kDepth);
  }
  for (int team = 0; team < product.kTeams && place.col > 0; ++team) {
    if (product.team() == team) {
      product.for_each([&](int i, int j, double& sum) { sum = tiles.x(i, j ^ turn) - sum; });
      product.for_each([&](int i, int j, double rest) { tiles.x(i, j ^ turn) = rest; });
    }
    __syncthreads();
  }

  if (on_diagonal) {
    const int failure = factorise_tile(tiles.x, cols);
    if (threadIdx.x == 0 && failure < cols && atomicCAS(system.info, 0, left + failure + 1) == 0) {
      atomicAdd(system.tickets, 1 << 30);  // no more are valid
    }
  } else {
    if (factorises) {
      from_first_thread(tiles.notice,
                        [&] { return tiles_past(system.progress + place.col, place.col); });
      fetch(tiles.lower, system.lower, left, left);
      await_fetches();
      divides = invert_diagonal(tiles.lower, has_diagonal_element);
    }
    if (divides) {
      solve_by_division(tiles.x, tiles.lower);
    } else {
      solve_tile(tiles.x, tiles.lower, rows, system.backwards ? kTile : cols);
    }
    __syncthreads();
  }
  pair_up(tiles.x, system.x, top, left, {0, turn},
          [&](double from, double* to, bool exists, int i, int j) {
            if (exists && (!on_diagonal || i >= j)) *to = from;
          });
  __syncthreads();
  if (threadIdx.x == 0) report_progress(system.progress + place.row, place.col + 1);
}

__host__ __device__ int count_tiles(const System& system) {
  const auto rows = static_cast<int>(ceil_div(system.x.rows, kTile));
  return system.info != nullptr ? tiles_in_triangle(rows)
                                : rows * static_cast<int>(ceil_div(system.x.cols, kTile));
}

template <bool kXByColumns, bool kLowerByColumns>
__global__ void __launch_bounds__(kThreads, 1) solve_tiles(GPUMAT_UNCOPIED System system) {
  if (!is_hopper_code()) return;
  extern __shared__ __align__(128) char memory[];
  auto& tiles = *reinterpret_cast<Shared<kXByColumns, kLowerByColumns>*>(pinned(memory));
  const auto rows = static_cast<int>(ceil_div(system.x.rows, kTile));
  const int count = count_tiles(system);
  tiles.ring.open();
  for (unsigned rounds = 0;;) {
    const int ticket =
        from_first_thread(tiles.notice, [&] { return atomicAdd(system.tickets, 1); });
    if (ticket >= count) return;
    finish_tile(system,
                system.info != nullptr ? place_in_triangle(ticket, rows)
                                       : TilePlace{ticket % rows, ticket / rows},
                tiles, rounds);
  }
}

// By whether X lies by columns, and whether L does.
void (*const kKernels[2][2])(System) = {{solve_tiles<false, false>, solve_tiles<false, true>},
                                        {solve_tiles<true, false>, solve_tiles<true, true>}};
constexpr std::size_t kSharedBytes = sizeof(Shared<false, false>);  // the largest

cudaError_t launch(const Oriented& x, const Triangle& triangle, int* info, void* scratch,
                   int processors, cudaStream_t stream) {
  auto* counters = static_cast<int*>(scratch);
  System system{{},
                {},
                Strided(x),
                Strided(triangle.matrix),
                triangle.unit_diagonal,
                !triangle.acts_as_lower(),
                info,
                counters,
                counters + kWarp};
  if (triangle.order() > kTile && !(describe_bands(system.x_bands, x, kTile) &&
                                    describe_bands(system.lower_bands, triangle.matrix, kTile))) {
    return cudaErrorInvalidValue;
  }
  cudaMemsetAsync(counters, 0, (kWarp + ceil_div(system.x.rows, kTile)) * sizeof(int), stream);
  const auto kernel = kKernels[!x.transposed][!triangle.matrix.transposed];
  kernel<<<std::min(processors, count_tiles(system)), kThreads, kSharedBytes, stream>>>(system);
  return cudaGetLastError();
}

}  // namespace

bool prepare_tile_solves() {
  return std::all_of(&kKernels[0][0], &kKernels[0][0] + 4,
                     [](auto kernel) { return prepare(kernel, kSharedBytes); });
}

cudaError_t launch_tile_solve(const Triangle& a, const Oriented& b, void* scratch, int processors,
                              cudaStream_t stream) {
  cudaError_t status = cudaSuccess;
  for (Index first = 0; first < b.shape().cols && status == cudaSuccess; first += kMaxRows) {
    const Oriented rest = b.flipped().below(first);
    status = launch(rest.top(std::min(kMaxRows, rest.shape().rows)), a, nullptr, scratch,
                    processors, stream);
  }
  return status;
}

cudaError_t launch_tile_cholesky(const Oriented& lower, int* info, void* scratch, int processors,
                                 cudaStream_t stream) {
  const Triangle triangle{lower, lower.transposed ? Part::Upper : Part::Lower};
  return launch(lower, triangle, info, scratch, processors, stream);
}

}  // namespace gpumat::cuda
