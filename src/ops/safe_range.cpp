#include "ops/safe_range.h"

#include <algorithm>
#include <cmath>

#include "core/graph.h"
#include "core/runtime.h"
#include "ops/formulas.h"
#include "ops/reduce.h"

namespace gpumat {

std::optional<Scaled> in_safe_range(const ValuePtr& x) {
  // Every caller goes on to store the matrix, and a deferred one of absurd size takes hours to
  // scan.
  pool().refuse_if_too_large(bytes_of(Type::Double, x->shape()));
  const auto [low, high] = reduce_all(x, {{Statistic::Min, Statistic::Max}, 2, false});
  if (!std::isfinite(low) || !std::isfinite(high)) return std::nullopt;
  const double largest = std::max(-low, high);
  const int exponent = largest == 0 ? 0 : std::ilogb(largest);
  const double unit = std::ldexp(1.0, exponent - std::clamp(exponent, -kMaxExponent, kMaxExponent));
  return Scaled{times(converted(x, Type::Double), 1 / unit), unit};
}

}  // namespace gpumat
