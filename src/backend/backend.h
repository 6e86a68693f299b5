#pragma once

// The boundary between gpumat's logic and a device. Callers validate, allocate and deal with empty
// shapes; a back end only computes. Work may be queued: it runs in the order of the calls, and a
// call that returns data to the host waits for it. The linear algebra takes Double views.

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/program.h"
#include "base/reducers.h"
#include "base/selection.h"
#include "base/types.h"

namespace gpumat {

struct BackendTraits {
  const char* name;
  bool survives_fork;
  bool keeps_freed_memory;  // until trim()
  bool has_slow_functions;  // exp() and the like take longer than storing their results
  // Below the first, new memory costs less than a collection. Above the second, it costs more than
  // any share of the time that collections may take.
  std::size_t tolerated_garbage;
  std::size_t most_garbage;
  Index panel_width;  // columns that a blocked algorithm takes at a time
  Index max_lu_order;
  Part cholesky_triangle;
};

struct Triangle {
  Oriented matrix;
  Part part;  // as stored, before any transposition
  bool unit_diagonal = false;
};

struct Labelled {
  View keys;
  View labels;
};

using Description = std::vector<std::pair<std::string, std::string>>;

class Backend {
 public:
  virtual ~Backend() = default;

  virtual BackendTraits traits() const = 0;
  virtual Description describe() const = 0;

  // The most that can be allocated at once in total, given that `in_use` bytes are now.
  virtual std::size_t capacity(std::size_t in_use) = 0;
  // Uninitialised memory, or null when there is none.
  virtual void* allocate(std::size_t bytes) = 0;
  // Safe while queued work still uses the memory.
  virtual void release(void* memory) noexcept = 0;
  virtual void trim() = 0;

  virtual bool busy() = 0;
  virtual void wait() = 0;

  // The host side is contiguous, and is free for other use on return.
  virtual void upload(const void* from, const View& to) = 0;
  virtual void download(const View& from, void* to) = 0;

  // Host memory that any primitive can write its result to. Reading it after wait() is quicker than
  // a download.
  static constexpr std::size_t kMailboxBytes = 4 * kKiB;
  virtual void* mailbox() = 0;

  // Returns whether a check in the program found anything.
  virtual bool evaluate(const Program& program, const View& out) = 0;
  // Summarises what the program computes over a shape. `out` has a row for each result and a column
  // for each statistic. The order of the additions is the same from run to run.
  virtual void reduce(const Program& program, Shape shape, Over over, const Reduction& reduction,
                      const View& out) = 0;
  // The running statistic down each column. If `to` has just one, it runs through all of `from`.
  virtual void scan(const View& from, Statistic statistic, const View& to) = 0;
  // `to` has a row for each group.
  virtual void sum_groups(const View& from, const Groups& groups, bool skips_missing,
                          const View& to) = 0;

  virtual void gather(const Cells& cells, const View& to) = 0;
  // See write_cell(). No cell may be chosen twice.
  virtual void scatter(const Cells& cells, const Input& values, const View& saved) = 0;

  // The views of these are contiguous, and have no more than INT_MAX elements.
  // The positions of the elements of a logical mask that are not FALSE, counted from `first`, with
  // NA for an NA. `to` has exactly that many elements.
  virtual std::size_t which_workspace(const View& mask, const View& to) = 0;
  virtual void which(const View& mask, Index first, const View& to, void* workspace) = 0;
  // A stable sort of Double keys, with Integer labels if they have data. The only NaN allowed is
  // scalar::nan(), which comes last.
  virtual std::size_t sort_workspace(const Labelled& from) = 0;
  virtual void sort(const Labelled& from, const Labelled& to, void* workspace) = 0;

  virtual void transpose(const View& from, const View& to) = 0;
  // These two overwrite the other triangle of a square matrix: with its mirror image, or zeros.
  virtual void mirror_lower(const View& a) = 0;
  virtual void keep_triangle(const View& a, Part part) = 0;
  // Sets two views to zero, each one row or one column. Two, because a launch is most of the cost.
  virtual void clear(const View& a, const View& b) = 0;
  // The largest absolute column sum; not finite if any element is not.
  virtual double norm1(const View& a, Part part) = 0;

  // c = a b
  virtual void gemm(const Oriented& a, const Oriented& b, const View& c) = 0;
  // c = a a' + beta c in the lower triangle. The upper one is left undefined.
  virtual void syrk(const Oriented& a, double beta, const View& c) = 0;
  // b = inverse(a) b, where a has no zero on its diagonal.
  virtual void trsm(const Triangle& a, const View& b) = 0;

  // As in LAPACK, in place, returning `info`. Pivots count from one.
  virtual std::size_t getrf_workspace(const View& a) = 0;
  virtual Index getrf(const View& a, const View& pivots, void* workspace) = 0;
  virtual void getrs(const View& lu, const View& pivots, const View& b) = 0;
  // On the triangle that the traits name.
  virtual std::size_t potrf_workspace(const View& a) = 0;
  virtual Index potrf(const View& a, void* workspace) = 0;
};

std::unique_ptr<Backend> make_cpu_backend();

// Throws an Error that says why, if there is no usable GPU.
std::unique_ptr<Backend> make_cuda_backend();

}  // namespace gpumat
