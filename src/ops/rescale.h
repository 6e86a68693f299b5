#pragma once

// Deferred scalings and masks, and the numbers, one for each row or column, that steer them.

#include <vector>

#include "base/reducers.h"
#include "core/value.h"

namespace gpumat {

// A statistic of each column, on the host. A NaN in a column makes it NaN.
std::vector<double> column_statistics(const ValuePtr& x, Statistic statistic);

// A matrix whose rows are constant.
ValuePtr constant_rows(const std::vector<double>& numbers, Index cols);

ValuePtr scaled_rows(const ValuePtr& x, const std::vector<double>& factors);
ValuePtr scaled_columns(const ValuePtr& x, const std::vector<double>& factors);

// Where the row's number stands in a relation, such as Op::Less, to the column's.
ValuePtr row_to_column(Op relation, Shape shape);

// One matrix below the diagonal, and another on and above it.
ValuePtr spliced(const ValuePtr& lower, const ValuePtr& upper);
// With zeros below the diagonal.
ValuePtr upper_part(const ValuePtr& x);

}  // namespace gpumat
