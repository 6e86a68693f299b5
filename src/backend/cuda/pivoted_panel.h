#pragma once

#include <cuda_runtime_api.h>

#include "base/pivoted_panel.h"

namespace gpumat::cuda {

// Queues the whole panel. *stop, which is zero, becomes the column that has no pivot, if any.
cudaError_t launch_pivoted_panel(const PivotedPanel& panel, int* stop, cudaStream_t stream);

}  // namespace gpumat::cuda
