#pragma once

// The part of the boundary that factorises many matrices at once. The rules of backend.h hold here
// too. Inputs are left as they are, may hold anything, and overlap no result. No call waits.

#include "backend/workspace.h"
#include "base/pages.h"

namespace gpumat {

// What became of a page. The result of a Failed or Unfinished one is undefined.
enum class Verdict : std::uint8_t {
  Clear,
  Failed,      // a pivot is zero; for Cholesky, not positive
  Suspect,     // solved, and the result stands, but the system may be nearly singular
  Unfinished,  // it has elements or pivots that are not finite, or too extreme for this routine
};

struct Verdicts {
  int* each;  // on the device; every page's is set
  int* any;   // set to 1 if a page is not Clear, and otherwise left alone; may be in the mailbox
};

// a x = b for each page.
struct Systems {
  Pages a;
  Pages b;  // without data for the identity
  Pages x;
  // More right-hand sides, the same for every page, whose solutions are not kept. May be empty.
  View probes;
  // A page is Suspect unless the 1-norm of `a`, times that of the solutions for the probes or for
  // the identity, is within this. Infinity clears every page.
  double limit;
};

class BatchRoutines {
 public:
  virtual ~BatchRoutines() = default;

  // Larger pages are for the routines that take one matrix.
  virtual Index largest_order() const = 0;
  // A number of pages that keeps the device busy, with a workspace of about a GiB where that is
  // enough. A call may have more or fewer, and asks for its workspace before it queues anything.
  virtual Index pages_at_once(Index order) const = 0;

  // By LU with partial pivoting.
  virtual void solve(const Systems& systems, Verdicts verdicts, const Workspace& workspace) = 0;
  // Reads one triangle of `a`, as it is stored. `b` has data, and there are no probes, so no page
  // is Suspect.
  virtual void substitute(const Systems& systems, Part part, bool transposed, Verdicts verdicts,
                          const Workspace& workspace) = 0;
  // The logarithm of each modulus, and each sign. A zero pivot is Clear, and gives -Inf and 1.
  virtual void determinant(const Pages& a, double* logarithms, int* signs, Verdicts verdicts,
                           const Workspace& workspace) = 0;
  // From the upper triangle of `a`, the upper factor with zeros below it.
  virtual void cholesky(const Pages& a, const Pages& r, Verdicts verdicts) = 0;
};

}  // namespace gpumat
