#pragma once

#include <memory>

#include "backend/cuda/status.h"
#include "base/types.h"

namespace gpumat {

class BatchRoutines;
class QrRoutines;
class SpectralRoutines;

namespace cuda {

inline cublasOperation_t operation(bool transposed) {
  return transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

inline cublasFillMode_t fill_mode(Part part) {
  return part == Part::Lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
}

// What the back end lends to the routines that have classes of their own.
struct Libraries {
  cudaStream_t stream;
  cublasHandle_t blas;
  cusolverDnHandle_t solver;
  cusolverDnParams_t options;
  int processors;
  void* scratch;  // the stream's, as Lane has it
  void* report;   // one number in device memory, through which a kernel or cuSOLVER reports

  template <class T>
  T* report_as() const {
    return static_cast<T*>(report);
  }
  template <class T>
  T* cleared_report() const {
    check(cudaMemsetAsync(report, 0, sizeof(T), stream), "clear a result");
    return report_as<T>();
  }
  // Waits for the device.
  template <class T>
  T read_report() const {
    T number{};
    check(cudaMemcpyAsync(&number, report, sizeof(T), cudaMemcpyDeviceToHost, stream),
          "read a result");
    check(cudaStreamSynchronize(stream), "finish queued work");
    return number;
  }
};

std::unique_ptr<BatchRoutines> make_batch(const Libraries& libraries);
std::unique_ptr<QrRoutines> make_qr(const Libraries& libraries);
std::unique_ptr<SpectralRoutines> make_spectral(const Libraries& libraries);

}  // namespace cuda
}  // namespace gpumat
