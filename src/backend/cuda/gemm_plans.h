#pragma once

#include <cublasLt.h>

#include <array>
#include <map>
#include <optional>

#include "backend/backend.h"
#include "backend/cuda/owned.h"

namespace gpumat::cuda {

// General products through cuBLASLt, which lets its choice of kernel be kept for the next product
// of the same form. cublasDgemm chooses each time, which adds 2% at n = 1000.
class GemmPlans {
 public:
  GemmPlans() = default;
  GemmPlans(cudaStream_t stream, void* workspace, std::size_t workspace_bytes);

  // False, having done nothing, if cuBLASLt offers no kernel.
  bool multiply(const Oriented& a, const Oriented& b, const View& c, Into into);

 private:
  using Form = std::array<Index, 9>;  // everything that the choice depends on

  struct Plan {
    cublasLtMatmulDescOpaque_t operation;
    cublasLtMatrixLayoutOpaque_t a;
    cublasLtMatrixLayoutOpaque_t b;
    cublasLtMatrixLayoutOpaque_t c;
    cublasLtMatmulAlgo_t algorithm;
  };

  std::optional<Plan> make_plan(const Oriented& a, const Oriented& b, const View& c,
                                std::uint32_t alignment);

  Owned<cublasLtHandle_t, cublasLtDestroy> handle_;
  cudaStream_t stream_ = nullptr;
  void* workspace_ = nullptr;
  std::size_t workspace_bytes_ = 0;
  std::map<Form, std::optional<Plan>> plans_;
};

}  // namespace gpumat::cuda
