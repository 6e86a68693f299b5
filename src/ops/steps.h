#pragma once

// What the blocked algorithms share: their block sizes, their workspace, and the pauses at which
// the user can interrupt them.

#include <functional>

#include "backend/backend.h"

namespace gpumat {

Blocking blocking();
// For tests: blocks of one size everywhere, or with zero the back end's own again.
void force_block_size(Index size);
bool has_forced_blocks();

// Holds its memory until the next request, or until its last copy is gone.
Workspace pooled_workspace();

// To be called before work of so many operations is queued. Once enough has piled up, this waits
// for it and lets the user interrupt, which throws.
void pace(double flops);

// Work that runs beside the rest until this object ends, even by an exception.
class Aside {
 public:
  Aside();
  Aside(const Aside&) = delete;
  Aside& operator=(const Aside&) = delete;
  ~Aside();

  // For what Backend::begin_aside() allows.
  void queue(const std::function<void()>& work);

 private:
  void return_to_main() noexcept;

  Backend& backend_;
};

// Where to cut an extent that is more than a block: near the middle, after whole blocks.
Index split_point(Index extent, Index block);

// c = a b, c += a b or c -= a b, in steps that can be interrupted. An empty c is left alone.
void multiply(const Oriented& a, const Oriented& b, const Oriented& c, Into into);
// The same for a a', in one triangle of c. The other is left undefined.
void multiply_by_transpose(const Oriented& a, const View& c, Part part, Into into);

}  // namespace gpumat
