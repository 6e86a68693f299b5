#include <algorithm>

#include "backend/cuda/cuda_backend.h"
#include "backend/cuda/kernels.h"

namespace gpumat::cuda {
namespace {

constexpr double kOne = 1;

// Up to this size in every dimension, our kernel is done about when cuBLAS has launched one.
constexpr Index kSmallProduct = 128;

// Beyond this a kept plan gains nothing, and cublasDgemm has the fewer limits on size.
constexpr Index kPlannedProduct = 4096;

// cuBLAS's syrk never splits the inner dimension, so below this order it leaves most of the card
// idle: on 1e6 x 100 it takes ten times as long as gemm.
constexpr Index kMinSyrkOrder = 1000;

cublasOperation_t operation(const Oriented& a) { return a.transposed ? CUBLAS_OP_T : CUBLAS_OP_N; }

}  // namespace

void CudaBackend::general_product(const Oriented& a, const Oriented& b, double beta,
                                  const View& c) {
  const Index inner = a.shape().cols;
  const Index largest = std::max({c.shape.rows, c.shape.cols, inner});
  if (beta == 0 && largest <= kSmallProduct) {
    check(launch_small_gemm(a, b, c, stream_.get()), "multiply");
  } else if (largest > kPlannedProduct || !gemm_plans_.multiply(a, b, beta, c)) {
    check(cublasDgemm_64(blas_.get(), operation(a), operation(b), c.shape.rows, c.shape.cols, inner,
                         &kOne, a.view.doubles(), a.view.ld, b.view.doubles(), b.view.ld, &beta,
                         c.doubles(), c.ld),
          "multiply");
  }
}

void CudaBackend::gemm(const Oriented& a, const Oriented& b, const View& c) {
  general_product(a, b, 0, c);
}

void CudaBackend::syrk(const Oriented& a, double beta, const View& c) {
  if (c.shape.rows < kMinSyrkOrder) {
    general_product(a, a.flipped(), beta, c);
    return;
  }
  check(
      cublasDsyrk_64(blas_.get(), CUBLAS_FILL_MODE_LOWER, operation(a), c.shape.rows,
                     a.shape().cols, &kOne, a.view.doubles(), a.view.ld, &beta, c.doubles(), c.ld),
      "form a cross-product");
}

void CudaBackend::trsm(const Triangle& a, const View& b) {
  check(
      cublasDtrsm_64(blas_.get(), CUBLAS_SIDE_LEFT,
                     a.part == Part::Lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER,
                     operation(a.matrix), a.unit_diagonal ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT,
                     b.shape.rows, b.shape.cols, &kOne, a.matrix.view.doubles(), a.matrix.view.ld,
                     b.doubles(), b.ld),
      "solve a triangular system");
}

}  // namespace gpumat::cuda
