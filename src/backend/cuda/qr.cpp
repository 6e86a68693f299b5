#include "backend/qr.h"

#include <vector>

#include "backend/cuda/libraries.h"
#include "backend/cuda/qr_kernels.h"

namespace gpumat::cuda {
namespace {

class CudaQr final : public QrRoutines {
 public:
  explicit CudaQr(const Libraries& libraries) : libraries_(libraries) {}

  // The 64-bit call, because a panel of a tall matrix can be of any size.
  void geqrf(const View& a, const View& tau, const Workspace& workspace) override {
    const auto [rows, cols] = a.shape;
    std::size_t device_bytes = 0;
    std::size_t host_bytes = 0;
    check(cusolverDnXgeqrf_bufferSize(libraries_.solver, libraries_.options, rows, cols, CUDA_R_64F,
                                      a.data, a.ld, CUDA_R_64F, tau.data, CUDA_R_64F, &device_bytes,
                                      &host_bytes),
          "plan a QR factorisation");
    void* on_device = workspace(device_bytes);
    std::vector<char> on_host(host_bytes);
    check(cusolverDnXgeqrf(libraries_.solver, libraries_.options, rows, cols, CUDA_R_64F, a.data,
                           a.ld, CUDA_R_64F, tau.data, CUDA_R_64F, on_device, device_bytes,
                           on_host.data(), host_bytes, libraries_.report_as<int>()),
          "compute a QR factorisation");
    if (host_bytes > 0) check(cudaStreamSynchronize(libraries_.stream), "finish queued work");
  }

  void signed_lu(const View& a) override {
    check(launch_signed_lu(a, libraries_.stream), "find reflectors");
  }

  void enter_columns(const ColumnChoice& job, Index step) override {
    check(launch_enter_columns(job, step, libraries_.stream), "measure columns");
  }

  void choose_column(const ColumnChoice& job, Index step) override {
    check(launch_choose_column(job, step, libraries_.stream), "choose a column");
  }

  void estimate_growth(const TriangleGrowth& job) override {
    check(launch_estimate_growth(job, libraries_.stream), "estimate a condition number");
  }

 private:
  Libraries libraries_;
};

}  // namespace

std::unique_ptr<QrRoutines> make_qr(const Libraries& libraries) {
  return std::make_unique<CudaQr>(libraries);
}

}  // namespace gpumat::cuda
