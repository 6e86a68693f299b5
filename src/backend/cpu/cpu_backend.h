#pragma once

#include "backend/backend.h"

namespace gpumat {

// Host memory and R's own BLAS and LAPACK. Every call is complete when it returns.
class CpuBackend final : public Backend {
 public:
  BackendTraits traits() const override;
  Description describe() const override;

  std::size_t capacity(std::size_t in_use) override;
  void* allocate(std::size_t bytes) override;
  void release(void* memory) noexcept override;
  void trim() override {}

  bool busy() override { return false; }
  void wait() override {}

  void upload(const void* from, const View& to) override;
  void download(const View& from, void* to) override;

  bool evaluate(const Program& program, const Target& target) override;
  void transpose(const View& from, const View& to) override;
  void mirror_lower(const View& a) override;
  void keep_triangle(const View& a, Part part) override;
  void clear(const View& a, const View& b) override;
  double norm1(const View& a, Part part) override;

  void gemm(const Oriented& a, const Oriented& b, const View& c) override;
  void syrk(const Oriented& a, double beta, const View& c) override;
  void trsm(const Triangle& a, const View& b) override;

  std::size_t getrf_workspace(const View& /*a*/) override { return 0; }
  Index getrf(const View& a, const View& pivots, void* workspace) override;
  void getrs(const View& lu, const View& pivots, const View& b) override;
  std::size_t potrf_workspace(const View& /*a*/) override { return 0; }
  Index potrf(const View& a, void* workspace) override;
};

}  // namespace gpumat
