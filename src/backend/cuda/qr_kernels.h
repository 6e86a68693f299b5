#pragma once

// The kernels behind QrRoutines. Each function queues its work and returns the launch's status.

#include <cuda_runtime_api.h>

#include "backend/qr.h"

namespace gpumat::cuda {

cudaError_t launch_signed_lu(const View& a, cudaStream_t stream);
cudaError_t launch_enter_columns(const ColumnChoice& job, Index step, cudaStream_t stream);
cudaError_t launch_choose_column(const ColumnChoice& job, Index step, cudaStream_t stream);
cudaError_t launch_estimate_growth(const TriangleGrowth& job, cudaStream_t stream);

}  // namespace gpumat::cuda
