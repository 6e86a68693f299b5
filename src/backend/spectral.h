#pragma once

// The part of the boundary for singular values, eigenvalues and pivoted Cholesky. The rules of
// backend.h hold here too. Matrices are finite, and those that return an Index give LAPACK's
// `info`.

#include "backend/workspace.h"
#include "base/pages.h"
#include "base/pivoted_panel.h"
#include "base/types.h"

namespace gpumat {

class SpectralRoutines {
 public:
  virtual ~SpectralRoutines() = default;

  // Whether some twenty products and then syevd() take less time than gesvd().
  virtual bool prefers_polar(Index order) const = 0;
  // Whether a tall matrix is better made square by the shared QR than by gesvd() itself.
  virtual bool prefers_shared_qr() const = 0;
  virtual bool has_geev() const = 0;

  // Rising eigenvalues, from the lower triangle. The vectors, if wanted, replace the matrix.
  virtual Index syevd(const View& a, const View& values, bool wants_vectors,
                      const Workspace& workspace) = 0;
  // The same for pages with no gaps in or between them, and a column of `values` for each, also
  // without gaps. Returns whether all converged. This version is for a library with no such call.
  virtual bool syevd_pages(const Pages& a, const View& values, bool wants_vectors,
                           const Workspace& workspace) {
    for (Index page = 0; page < a.count; ++page) {
      const View column = values.block({0, page, {values.shape.rows, 1}});
      if (syevd(a[page], column, wants_vectors, workspace) != 0) return false;
    }
    return true;
  }
  // `values` is one column: the real parts, then the imaginary. The right vectors, if that view has
  // data, have unit length, and a conjugate pair has their real and imaginary parts in its two
  // columns. Destroys `a`.
  virtual Index geev(const View& a, const View& values, const View& vectors,
                     const Workspace& workspace) = 0;
  // Of a matrix that is not wide, and is destroyed. Both of `u` and `vt` have data, or neither. `u`
  // has the shape of `a`, or is square.
  virtual Index gesvd(const View& a, const View& values, const View& u, const View& vt,
                      const Workspace& workspace) = 0;

  // Factorises the columns of a panel, and returns the first that is left: its end, or one with no
  // pivot above the threshold. That one gets the best on offer as its diagonal element.
  virtual Index pivoted_panel(const PivotedPanel& panel) = 0;
};

}  // namespace gpumat
