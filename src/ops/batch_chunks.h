#pragma once

// Cuts an operation on many pages into chunks. Whatever is on the host is streamed: while the
// device works on one chunk, the next is uploaded and the last one's results are downloaded.

#include <array>
#include <functional>
#include <vector>

#include "base/error.h"
#include "base/pages.h"
#include "core/value.h"

namespace gpumat {

// An argument, of any type, with its pages side by side.
struct BatchInput {
  Shape page;
  bool is_single;  // one matrix serves as every page
  ValuePtr value;  // null for an array on the host
  View host;
};

// Room for a result, with its pages side by side.
struct BatchOutput {
  Shape page;
  View all;
  bool is_on_host;
};

constexpr std::size_t kMaxBatchOperands = 2;  // of each kind

struct Batch {
  Index count;
  std::vector<BatchInput> inputs;
  std::vector<BatchOutput> outputs;
  std::function<void(Index done)> report;  // may run the user's code, and throw

  // Between two steps: lets the user see the progress, and interrupt.
  void pause(Index done) const;
};

// Consecutive pages of a batch, on the device. The inputs are Double.
struct Chunk {
  Index first;
  Index count;
  std::array<Pages, kMaxBatchOperands> in;
  std::array<Pages, kMaxBatchOperands> out;

  Chunk range(Index from, Index pages) const;
};

// The pages as one matrix. They must follow each other as those of an array do.
View side_by_side(const Pages& pages);

// `flops` is the cost of a page, and a long chunk has a multiple of `grain` pages. The last chunk's
// work is waited for only to download a result.
void for_each_chunk(const Batch& batch, double flops, const std::function<void(const Chunk&)>& work,
                    Index grain = 1);

// As many of the wanted pages as take a third of the free pool; at least one. May collect garbage.
Index pages_that_fit(Index wanted, double bytes_per_page);

// Calls `work` on parts of a chunk of at most `most` pages, a number that it lowers whenever
// `work` runs out of memory. The part is then tried again.
void in_parts(const Chunk& chunk, Index& most, const std::function<void(const Chunk&)>& work);

}  // namespace gpumat
