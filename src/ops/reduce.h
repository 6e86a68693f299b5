#pragma once

// Reductions and running statistics. A reduction runs in the same pass as the recipe that it reads.

#include <array>
#include <vector>

#include "base/reducers.h"
#include "core/value.h"
#include "ops/elementwise.h"

namespace gpumat {

using Statistics = std::array<double, Reduction::kMaxStatistics>;

inline Index count_lines(Shape shape, Over over) {
  return over == Over::Row ? shape.rows : shape.cols;
}

// A row for each column or row of x, and a column for each statistic.
ValuePtr reduce(const ValuePtr& x, Over over, const Reduction& reduction, Type type);

// The same on the host, for a matrix that is not empty and results that fit the mailbox.
void reduce_to_host(const ValuePtr& x, Over over, const Reduction& reduction, double* to);

// These too give their results on the host.
Statistics reduce_window(Value& x, const Window& window, const Reduction& reduction);
Statistics reduce_all(const ValuePtr& x, const Reduction& reduction);
// Of the elements that are not missing; from Inf to -Inf if there are none.
Bounds range_present(const ValuePtr& x);
bool any_true(const ValuePtr& x);

struct Outcomes {
  bool any_true;
  bool any_false;
};

// Reads no further than the first elements of a test, if those already hold both.
Outcomes outcomes_of(const ValuePtr& test);

// cumsum(), cumprod(), cummin() or cummax() of each column, or of all elements as one column.
Mapped cumulate(const ValuePtr& x, Over over, Statistic statistic);

// The sums of the rows in each group. `groups` is a column of numbers from 1 to sizes.size().
ValuePtr sum_groups(const ValuePtr& x, const ValuePtr& groups, const std::vector<int>& sizes,
                    bool skips_missing);

}  // namespace gpumat
