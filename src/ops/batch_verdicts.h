#pragma once

// Runs a batched factorisation, and sees to the pages that it does not finish: they go to the
// routine for one matrix, and from there to base R if they are not finite.

#include <string>

#include "backend/batch.h"
#include "ops/batch_chunks.h"
#include "ops/batch_subset.h"

namespace gpumat {

// A page of each input, or of each output; null where there is none.
using PageValues = std::array<ValuePtr, kMaxBatchOperands>;

// With no values, the page has failed for that cause.
struct PageOutcome {
  PageValues values;
  std::string cause;
};

using BaseRoute = std::function<PageOutcome(const PageValues& inputs)>;

// Their results are NA.
struct Failures {
  PageList pages;     // rising, from zero
  std::string cause;  // of the first
};

// For a batch whose single matrix is singular.
Failures fail_all(const Batch& batch, const Error& error);

// The largest order for a batched routine that can take `own`. Tests force it lower.
Index largest_batched_order(Index own);

// Pages so far that a batched routine was not given, or did not settle by itself. For tests.
struct Detours {
  Index singly = 0;
  Index reviewed = 0;
};
Detours& detours();

// The order is the number of columns of the first input, and not zero.
class PageFactorisation {
 public:
  PageFactorisation(const Batch& batch, BaseRoute base);
  virtual ~PageFactorisation() = default;

  // `flops` is the cost of a page.
  Failures run(double flops);

 protected:
  // The pages of a chunk that were not Clear, counted from its first.
  struct Unclear {
    PageList failed;
    PageList suspect;
    PageList unfinished;
    bool is_mailbox_intact = true;  // nothing but the routine has written to it
  };

  // Fills the outputs of a chunk, but for the pages that fail.
  virtual void settle(const Chunk& chunk);
  virtual bool can_batch() const;
  // The batched routine, on all of a chunk. It must leave no page Suspect.
  virtual Unclear attempt(const Chunk& chunk) = 0;
  // No values for a page that is not finite. Throws an Error that says why a page fails.
  virtual PageValues singly(const PageValues& inputs) = 0;
  // For a Failed page that singly() accepts, as it may when a pivot is at the level of rounding.
  virtual const char* vague_cause() const { return "system is exactly singular"; }

  // Calls `routine` on parts of a chunk, and then waits. It uses the first int of the mailbox.
  Unclear judge(const Chunk& chunk,
                const std::function<void(const Chunk&, Verdicts, const Workspace&)>& routine);
  // The cause is asked for only if this is the first page to fail.
  void fail(Index page, const std::function<std::string()>& cause);

  const Batch& batch() const { return batch_; }
  Index order() const { return batch_.inputs[0].page.cols; }

 private:
  PageOutcome outcome_of(const Chunk& chunk, Index page);
  void finish_singly(const Chunk& chunk, Index page);
  void blank_failures(const Chunk& chunk, std::size_t from);

  const Batch& batch_;
  BaseRoute base_;
  Index at_once_;  // pages
  Failures failures_;
  Index first_failure_;
};

}  // namespace gpumat
