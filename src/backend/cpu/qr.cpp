#include "backend/qr.h"

#include <array>

#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/fortran.h"
#include "base/signed_lu.h"
#include "base/team.h"

namespace gpumat {
namespace {

class CpuQr final : public QrRoutines {
 public:
  void geqrf(const View& a, const View& tau, const Workspace& workspace) override {
    Fortran m(a);
    blas_int info = 0;
    blas_int length = -1;
    double wanted = 0;
    arma::lapack::geqrf(&m.rows, &m.cols, m.data, &m.ld, tau.doubles(), &wanted, &length, &info);
    length = static_cast<blas_int>(wanted);
    auto* work = static_cast<double*>(workspace(length * sizeof(double)));
    arma::lapack::geqrf(&m.rows, &m.cols, m.data, &m.ld, tau.doubles(), work, &length, &info);
  }

  void signed_lu(const View& a) override {
    std::array<double, kSignedLuTile> tile{};
    gpumat::signed_lu(TeamOfOne{}, a.doubles(), a.ld, static_cast<int>(a.shape.rows), tile.data());
  }

  void enter_columns(const ColumnChoice& job, Index step) override {
    for (Index col = 0; col < job.cols; ++col) enter_column(TeamOfOne{}, job, col, step);
  }

  void choose_column(const ColumnChoice& job, Index step) override {
    take_column(TeamOfOne{}, job, step);
    for (Index at = step + 1; at < job.cols; ++at) reflect_column(TeamOfOne{}, job, at, step);
  }

  void estimate_growth(const TriangleGrowth& job) override {
    gpumat::estimate_growth(TeamOfOne{}, job);
  }
};

}  // namespace

std::unique_ptr<QrRoutines> make_cpu_qr() { return std::make_unique<CpuQr>(); }

}  // namespace gpumat
