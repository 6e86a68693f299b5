#pragma once

// The part of the boundary for QR factorisations. The rules of backend.h hold here too.

#include "backend/workspace.h"
#include "base/column_choice.h"
#include "base/triangle_growth.h"
#include "base/types.h"

namespace gpumat {

class QrRoutines {
 public:
  virtual ~QrRoutines() = default;

  // Householder's QR in place, in LAPACK's form, of a matrix that is not wide.
  virtual void geqrf(const View& a, const View& tau, const Workspace& workspace) = 0;

  // The others run the shared code in base/.
  // In place, up to kMaxSignedLuOrder.
  virtual void signed_lu(const View& a) = 0;
  // enter_column() for every column.
  virtual void enter_columns(const ColumnChoice& job, Index step) = 0;
  // take_column(), then reflect_column() for every later column.
  virtual void choose_column(const ColumnChoice& job, Index step) = 0;
  virtual void estimate_growth(const TriangleGrowth& job) = 0;
};

}  // namespace gpumat
