#pragma once

// The factorisation kernels for Hopper cards. Each launch function queues its work and returns the
// status. `scratch` has kHopperScratchBytes.

#include <cuda_runtime_api.h>

#include <cstdint>

#include "backend/backend.h"

namespace gpumat::cuda {

constexpr std::size_t kHopperScratchBytes = 32 * kMiB;

// These set the kernels up. False if this build has no code for Hopper, or this part of a card is
// too small for them.
bool prepare_lu_strips();
bool prepare_tile_solves();
bool prepare_gram();

// Backend::getrf(), a strip of columns at a time.
constexpr int kMaxStripBlocks = 16;
constexpr Index kMaxStripRows = 32768;
cudaError_t launch_lu_panel(const View& a, const View& pivots, void* scratch, cudaStream_t stream);

// The kernels below stream a matrix through the copy engine, which needs it aligned. A triangle of
// one tile is not streamed.
constexpr int kSolvedTile = 64;
inline bool can_stream(const View& a) {
  return a.ld % 2 == 0 && reinterpret_cast<std::uintptr_t>(a.data) % 16 == 0;
}

cudaError_t launch_tile_solve(const Triangle& a, const Oriented& b, void* scratch, int processors,
                              cudaStream_t stream);
// Sets *info, which is zero, if it fails.
cudaError_t launch_tile_cholesky(const Oriented& lower, int* info, void* scratch, int processors,
                                 cudaStream_t stream);

// The lower triangle of a a', with the inner dimension shared out among the blocks.
constexpr Index kMaxGramOrder = 1280;
cudaError_t launch_gram(const Oriented& a, const Oriented& lower, Into into, void* scratch,
                        int processors, cudaStream_t stream);

}  // namespace gpumat::cuda
