#pragma once

// Shorthand for algorithms that are written as formulas in Double matrices. Element-wise results
// are deferred.

#include <vector>

#include "base/reducers.h"
#include "core/value.h"

namespace gpumat {

ValuePtr plus(const ValuePtr& x, const ValuePtr& y);
ValuePtr plus(const ValuePtr& x, double term);
ValuePtr minus(const ValuePtr& x, const ValuePtr& y);
ValuePtr times(const ValuePtr& x, const ValuePtr& y);
ValuePtr times(const ValuePtr& x, double factor);
ValuePtr divided(const ValuePtr& x, const ValuePtr& y);
ValuePtr absolute(const ValuePtr& x);
ValuePtr squared(const ValuePtr& x);

// A matrix each of whose rows is this column.
ValuePtr in_every_row(const ValuePtr& column, Index rows);
ValuePtr scaled_rows(const ValuePtr& x, const std::vector<double>& factors);
ValuePtr scaled_columns(const ValuePtr& x, const std::vector<double>& factors);

// Where the row's number stands in a relation, such as Op::Less, to the column's.
ValuePtr row_to_column(Op relation, Shape shape);
// One matrix below the diagonal, and another on and above it.
ValuePtr spliced(const ValuePtr& lower, const ValuePtr& upper);
// With zeros below the diagonal.
ValuePtr upper_part(const ValuePtr& x);

// Fixed numbers between -1 and 1 that stand in for random ones.
ValuePtr noise(Shape shape);

// The rest are computed at once.

// Stored, so that its inputs can go.
ValuePtr computed(const ValuePtr& x);
ValuePtr paced_product(const ValuePtr& left, const ValuePtr& right);
// The squares are not scaled.
double frobenius_norm(const ValuePtr& x);
// A NaN in a column makes its statistic NaN.
std::vector<double> column_statistics(const ValuePtr& x, Statistic statistic);

}  // namespace gpumat
