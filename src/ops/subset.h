#pragma once

// Parts of matrices: taking them out, putting them in, and joining them.

#include <vector>

#include "core/selection.h"
#include "core/value.h"

namespace gpumat {

// The selection as a window of a matrix of the given shape, if it is one.
std::optional<Window> window_of(const Selection& selection, Shape shape);

// The given columns of each of the given pages, where pages of `width` columns lie side by side.
Subscript across_pages(const Subscript& cols, const Subscript& pages, Index width);

// The selected cells, in the shape of the selection. An NA subscript gives NA.
ValuePtr extract(const ValuePtr& x, const Selection& selection);

// Whether listed positions are all present, and each is beyond the one before.
bool is_rising(const Subscript& subscript);

// The same listed positions, with NA in place of each one that comes again later.
Subscript without_repeats(const Subscript& subscript);

// The positions, from one, of the elements of a logical mask that are TRUE; with `keeps_missing`,
// also an NA for each NA.
ValuePtr which(const ValuePtr& mask, bool keeps_missing);

// Side by side, or else one below another. The other dimension is the same in all.
ValuePtr joined(const std::vector<ValuePtr>& parts, bool side_by_side, Type type);

}  // namespace gpumat
