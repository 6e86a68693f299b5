// Armadillo's typed BLAS and LAPACK layer is used in place of arma::Mat, which has no leading
// dimension and would copy every padded matrix.

#include <RcppArmadillo.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "backend/cpu/cpu_backend.h"

namespace gpumat {
namespace {

using arma::blas_int;

constexpr double kOne = 1;
constexpr double kZero = 0;

// A view as Fortran takes it. R's dimensions are ints, so they fit.
struct Fortran {
  explicit Fortran(const View& view, bool transposed = false)
      : data(view.doubles()),
        rows(static_cast<blas_int>(view.shape.rows)),
        cols(static_cast<blas_int>(view.shape.cols)),
        ld(static_cast<blas_int>(view.ld)),
        trans(transposed ? 'T' : 'N') {}
  explicit Fortran(const Oriented& matrix) : Fortran(matrix.view, matrix.transposed) {}

  double* data;
  blas_int rows;
  blas_int cols;
  blas_int ld;
  char trans;
};

// y = a x, where x and y are single columns.
void gemv(const Oriented& a, const Oriented& x, const Oriented& y) {
  const Fortran m(a);
  const auto x_step = static_cast<blas_int>(x.row_stride());
  const auto y_step = static_cast<blas_int>(y.row_stride());
  arma::blas::gemv(&m.trans, &m.rows, &m.cols, &kOne, m.data, &m.ld, x.view.doubles(), &x_step,
                   &kZero, y.view.doubles(), &y_step);
}

void general_product(const Oriented& a, const Oriented& b, double beta, const View& c) {
  const Fortran left(a);
  const Fortran right(b);
  const Fortran out(c);
  const auto inner = static_cast<blas_int>(a.shape().cols);
  arma::blas::gemm(&left.trans, &right.trans, &out.rows, &out.cols, &inner, &kOne, left.data,
                   &left.ld, right.data, &right.ld, &beta, out.data, &out.ld);
}

}  // namespace

Description CpuBackend::describe() const {
  return {{"device", "CPU"}, {"armadillo", arma::arma_version::as_string()}};
}

double CpuBackend::norm1(const View& a, Part part) {
  double largest = 0;
  for (Index col = 0; col < a.shape.cols; ++col) {
    const auto [begin, end] = rows_of(part, a.shape.rows, col);
    const double sum = arma::blas::asum(end - begin, a.doubles() + begin + col * a.ld);
    if (std::isnan(sum)) return sum;
    largest = std::max(largest, sum);
  }
  return largest;
}

void CpuBackend::gemm(const Oriented& a, const Oriented& b, const View& c) {
  if (c.shape.cols == 1) {
    gemv(a, b, {c, false});
  } else if (c.shape.rows == 1) {
    gemv(b.flipped(), a.flipped(), {c, true});
  } else {
    general_product(a, b, 0, c);
  }
}

void CpuBackend::syrk(const Oriented& a, double beta, const View& c) {
  // The reference BLAS skips zeros in the untransposed form, which would lose 0 * NaN.
  if (!a.transposed && !std::isfinite(norm1(a.view, Part::All))) {
    general_product(a, a.flipped(), beta, c);
    return;
  }
  const Fortran in(a);
  const Fortran out(c);
  const auto inner = static_cast<blas_int>(a.shape().cols);
  arma::blas::syrk("L", &in.trans, &out.rows, &inner, &kOne, in.data, &in.ld, &beta, out.data,
                   &out.ld);
}

void CpuBackend::trsm(const Triangle& a, const View& b) {
  Fortran triangle(a.matrix);
  Fortran rhs(b);
  char part = a.part == Part::Lower ? 'L' : 'U';
  char diagonal = a.unit_diagonal ? 'U' : 'N';
  blas_int info = 0;
  arma::lapack::trtrs(&part, &triangle.trans, &diagonal, &rhs.rows, &rhs.cols, triangle.data,
                      &triangle.ld, rhs.data, &rhs.ld, &info);
}

Index CpuBackend::getrf(const View& a, const View& pivots, void* /*workspace*/) {
  Fortran m(a);
  std::vector<blas_int> swaps(m.rows);
  blas_int info = 0;
  arma::lapack::getrf(&m.rows, &m.cols, m.data, &m.ld, swaps.data(), &info);
  std::copy(swaps.begin(), swaps.end(), static_cast<Index*>(pivots.data));
  return info;
}

void CpuBackend::getrs(const View& lu, const View& pivots, const View& b) {
  Fortran factors(lu);
  Fortran rhs(b);
  const auto* first = static_cast<const Index*>(pivots.data);
  std::vector<blas_int> swaps(first, first + factors.rows);
  blas_int info = 0;
  arma::lapack::getrs(&factors.trans, &factors.rows, &rhs.cols, factors.data, &factors.ld,
                      swaps.data(), rhs.data, &rhs.ld, &info);
}

Index CpuBackend::potrf(const View& a, void* /*workspace*/) {
  Fortran m(a);
  char part = 'U';
  blas_int info = 0;
  arma::lapack::potrf(&part, &m.rows, m.data, &m.ld, &info);
  return info;
}

}  // namespace gpumat
