#pragma once

// Assignment without a copy. R cannot tell gpumat whether anything else refers to the matrix being
// changed, so the new value always takes over the memory, and the old one keeps just the cells that
// were overwritten. If the old one is ever read, the changes are undone for as long as that takes.

#include <vector>

#include "core/selection.h"
#include "core/value.h"

namespace gpumat {

struct Change {
  Selection selection;
  Matrix other_cells;  // swapping them with the selection undoes the change, or redoes it
};

// x with the selected cells, none chosen twice, replaced by `values`, which has their shape.
ValuePtr assigned(const ValuePtr& x, const Selection& selection, const ValuePtr& values, Type type);

// The memory of a stored value, or the memory that a superseded one had.
const View& memory_of(const Value& x);

// Gives each superseded value that x reads memory of its own. Done to both operands of a step, this
// ensures that no graph needs two versions of the same memory at once.
void separate_versions(Value& x);
// The same, as far as the pool has room without a collection. It spares later reads a Rewind.
void try_to_separate_versions(Value& x);

// Between construction and redo(), all that x reads is in its memory. Takes no device memory.
class Rewind {
 public:
  explicit Rewind(const Value& x);
  void redo() const;

 private:
  struct Step {
    const Value* old;
    View memory;
  };

  void add_lines(const Value& x);

  std::vector<Step> steps_;  // each line of versions from its oldest on
};

}  // namespace gpumat
