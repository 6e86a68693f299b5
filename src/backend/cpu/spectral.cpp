#include "backend/spectral.h"

#include <climits>
#include <vector>

#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/fortran.h"
#include "base/error.h"

namespace gpumat {
namespace {

// LAPACK works out its needs in ints, so a length must be checked before it is asked for.
void check_length(double length) {
  if (length > INT_MAX) {
    throw Error(ErrorKind::Argument, "the matrix is too large for LAPACK's 32-bit workspace");
  }
}

// Calls a routine once to learn the length of its workspace, and then in earnest.
template <class Routine>
Index with_workspace(const Workspace& workspace, Routine routine) {
  double wanted = 0;
  blas_int length = -1;
  blas_int info = 0;
  routine(&wanted, &length, &info);
  check_length(wanted);
  length = static_cast<blas_int>(wanted);
  routine(static_cast<double*>(workspace(length * sizeof(double))), &length, &info);
  return info;
}

// Subtracts the products with the panel's finished columns from a column, below the diagonal.
void reduce_column(const PivotedPanel& panel, Index col) {
  const auto rows = static_cast<blas_int>(panel.order - col - 1);
  const auto cols = static_cast<blas_int>(col - panel.first);
  if (rows == 0 || cols == 0) return;
  const auto ld = static_cast<blas_int>(panel.ld);
  const blas_int step = 1;
  const double alpha = -1;
  const double beta = 1;
  arma::blas::gemv("N", &rows, &cols, &alpha, &panel.at(col + 1, panel.first), &ld,
                   &panel.at(col, panel.first), &ld, &beta, &panel.at(col + 1, col), &step);
}

class CpuSpectral final : public SpectralRoutines {
 public:
  bool prefers_polar(Index /*order*/) const override { return false; }
  bool prefers_shared_qr() const override { return false; }
  bool has_geev() const override { return true; }

  Index syevd(const View& a, const View& values, bool wants_vectors,
              const Workspace& workspace) override {
    Fortran m(a);
    char job = wants_vectors ? 'V' : 'N';
    char triangle = 'L';
    if (wants_vectors) check_length(2.0 * m.rows * (m.rows + 4.0));
    blas_int count = 5 * m.rows + 3;
    std::vector<blas_int> integers(count);
    return with_workspace(workspace, [&](double* work, blas_int* length, blas_int* info) {
      arma::lapack::syevd(&job, &triangle, &m.rows, m.data, &m.ld, values.doubles(), work, length,
                          integers.data(), &count, info);
    });
  }

  Index geev(const View& a, const View& values, const View& vectors,
             const Workspace& workspace) override {
    Fortran m(a);
    Fortran left(View{});
    Fortran right(vectors);
    char left_job = 'N';
    char right_job = right.data != nullptr ? 'V' : 'N';
    return with_workspace(workspace, [&](double* work, blas_int* length, blas_int* info) {
      arma::lapack::geev(&left_job, &right_job, &m.rows, m.data, &m.ld, values.doubles(),
                         values.doubles() + m.rows, left.data, &left.ld, right.data, &right.ld,
                         work, length, info);
    });
  }

  // By divide and conquer, as in base R.
  Index gesvd(const View& a, const View& values, const View& u, const View& vt,
              const Workspace& workspace) override {
    Fortran m(a);
    Fortran left(u);
    Fortran right(vt);
    char job = left.cols > m.cols ? 'A' : 'S';
    if (left.data == nullptr) job = 'N';
    if (job != 'N') check_length(4.0 * m.cols * (m.cols + 2.0) + m.rows);
    std::vector<blas_int> integers(8 * a.shape.cols);
    return with_workspace(workspace, [&](double* work, blas_int* length, blas_int* info) {
      arma::lapack::gesdd(&job, &m.rows, &m.cols, m.data, &m.ld, values.doubles(), left.data,
                          &left.ld, right.data, &right.ld, work, length, integers.data(), info);
    });
  }

  Index pivoted_panel(const PivotedPanel& panel) override {
    for (Index col = panel.first; col < panel.end; ++col) {
      const Pivot pivot = panel.best_of(col, 0, 1);
      if (panel.stops_at(col, pivot)) {
        panel.at(col, col) = pivot.value;
        return col;
      }
      for (Index k = 0; k < panel.order; ++k) panel.exchange(col, pivot, k);
      reduce_column(panel, col);
      for (Index row = col + 1; row < panel.order; ++row) {
        panel.finish(row, col, panel.at(row, col));
      }
    }
    return panel.end;
  }
};

}  // namespace

std::unique_ptr<SpectralRoutines> make_cpu_spectral() { return std::make_unique<CpuSpectral>(); }

}  // namespace gpumat
