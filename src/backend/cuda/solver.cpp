// LU and Cholesky. cuSOLVER's 32-bit calls suffice, because they get one block at a time.

#include "backend/cuda/cuda_backend.h"
#include "backend/cuda/kernels.h"

namespace gpumat::cuda {

// cuSOLVER's pivoting overflows once column * ld passes 2^31, which no panel of a matrix that fits
// a card reaches. Its Cholesky is about twice as fast on the lower triangle as on the upper.
Blocking CudaBackend::blocking() const {
  return {/*lu_panel=*/4096,
          /*cholesky_order=*/8192,
          /*triangle_order=*/2048,
          /*triangle_area=*/1 << 22,
          /*inverse_panel=*/2048,
          /*step_flops=*/5e11,
          /*cholesky_triangle=*/Part::Lower};
}

void CudaBackend::getrf(const View& a, const View& pivots, const Workspace& workspace) {
  const auto rows = static_cast<int>(a.shape.rows);
  const auto cols = static_cast<int>(a.shape.cols);
  const auto ld = static_cast<int>(a.ld);
  int length = 0;
  check(cusolverDnDgetrf_bufferSize(solver_.get(), rows, cols, a.doubles(), ld, &length),
        "plan an LU factorisation");
  check(cusolverDnDgetrf(solver_.get(), rows, cols, a.doubles(), ld,
                         static_cast<double*>(workspace(length * sizeof(double))),
                         static_cast<int*>(pivots.data), libraries_.report_as<int>()),
        "compute an LU factorisation");
  check(launch_pivots_to_distances(pivots, stream_.get()), "convert pivots");
}

void CudaBackend::laswp(const View& a, const View& pivots) {
  check(launch_row_swaps(a, pivots, scratch_.get(), stream_.get()), "swap rows");
}

Index CudaBackend::potrf(const View& a, Part part, const Workspace& workspace) {
  const auto order = static_cast<int>(a.shape.rows);
  const auto ld = static_cast<int>(a.ld);
  int length = 0;
  check(
      cusolverDnDpotrf_bufferSize(solver_.get(), fill_mode(part), order, a.doubles(), ld, &length),
      "plan a Cholesky factorisation");
  check(cusolverDnDpotrf(solver_.get(), fill_mode(part), order, a.doubles(), ld,
                         static_cast<double*>(workspace(length * sizeof(double))), length,
                         libraries_.report_as<int>()),
        "compute a Cholesky factorisation");
  check(launch_find_nan_pivot(a, libraries_.report_as<int>(), stream_.get()), "check a factor");
  return libraries_.read_report<int>();
}

}  // namespace gpumat::cuda
