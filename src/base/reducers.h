#pragma once

// Running summaries of elements, for reductions and scans on either back end. Each one can add a
// number, merge a summary of other elements, and give its statistics.

#include "base/scalar.h"

namespace gpumat {

enum class Statistic : std::uint8_t {
  Sum,
  Mean,
  Count,  // of the elements that Mean uses
  Product,
  Min,
  Max,
  Variance,
  FirstMax,  // a position, from one
  LastMax,
};

// The elements that make one result: those of a column, of a row, or all of them.
enum class Over : std::uint8_t { Column, Row, All };

struct Reduction {
  static constexpr int kMaxStatistics = 2;

  // They share a pass, and so must be of one summary below.
  Statistic statistics[kMaxStatistics];
  int count;
  bool skips_missing;
};

// Group g is the rows members[starts[g]] to members[starts[g + 1] - 1]. Members count from one.
struct Groups {
  const int* members;
  const int* starts;
  Index largest;
};

namespace summary {

// The worst that a summary has met. NA outranks NaN, whichever came first.
struct Missing {
  static constexpr int kNan = 1;
  static constexpr int kNa = 2;
  int seen = 0;

  GPUMAT_SHARED void note(double x) { seen |= scalar::is_na(x) ? kNa : kNan; }
  GPUMAT_SHARED double or_else(double result) const {
    if (seen == 0) return result;
    return seen >= kNa ? scalar::na() : scalar::nan();
  }
};

// Base R sums in long double. Keeping every rounding error (Knuth's two-sum) is more precise still.
// A plain sum on a smaller scale stands in for the wider range, and for the rules of Inf.
struct Total {
  static constexpr double kShrink = 0x1p-64;
  double high = 0;
  double low = 0;
  double shrunk = 0;
  Index present = 0;
  Missing missing;

  GPUMAT_SHARED void add_exactly(double x) {
    const double sum = high + x;
    const double from_x = sum - high;
    low += (high - (sum - from_x)) + (x - from_x);
    high = sum;
  }
  GPUMAT_SHARED void add_number(double x, Index /*position*/) {
    add_exactly(x);
    shrunk += x * kShrink;
    ++present;
  }
  GPUMAT_SHARED void merge(const Total& other) {
    add_exactly(other.high);
    low += other.low;
    shrunk += other.shrunk;
    present += other.present;
    missing.seen |= other.missing.seen;
  }
  GPUMAT_SHARED double result(Statistic statistic) const {
    const auto count = static_cast<double>(present);
    if (statistic == Statistic::Count) return count;
    const double sum = high + low;
    if (statistic == Statistic::Sum) return scalar::is_finite(sum) ? sum : shrunk / kShrink;
    if (!scalar::is_finite(sum)) return shrunk / count / kShrink;
    // Dividing the remainder as well gives equal elements exactly their own value.
    const double mean = sum / count;
    return mean + (fma(-mean, count, high) + low) / count;
  }
};

// (high + low) * 2^exponent, which like a long double neither overflows nor underflows on the way.
struct Product {
  static constexpr double kWidest = 0x1p256;
  double high = 1;
  double low = 0;
  Index exponent = 0;
  Missing missing;

  GPUMAT_SHARED static bool is_extreme(double x) {
    return !(fabs(x) < kWidest && fabs(x) > 1 / kWidest) && x != 0 && scalar::is_finite(x);
  }
  GPUMAT_SHARED void multiply(double other_high, double other_low) {
    const double product = high * other_high;
    low = fma(high, other_high, -product) + (low * other_high + high * other_low);
    high = product;
    if (!is_extreme(high)) return;
    int shift = 0;
    high = frexp(high, &shift);
    low *= high / product;
    exponent += shift;
  }
  GPUMAT_SHARED void add_number(double x, Index /*position*/) {
    int shift = 0;
    multiply(is_extreme(x) ? frexp(x, &shift) : x, 0);
    exponent += shift;
  }
  GPUMAT_SHARED void merge(const Product& other) {
    multiply(other.high, other.low);
    exponent += other.exponent;
    missing.seen |= other.missing.seen;
  }
  GPUMAT_SHARED double result(Statistic /*statistic*/) const {
    constexpr double kFar = 1e5;
    if (high == 0 || !scalar::is_finite(high)) return high;
    const double shift = fmax(-kFar, fmin(kFar, static_cast<double>(exponent)));
    return ldexp(high + low, static_cast<int>(shift));
  }
};

// With no elements, the least is Inf and the greatest -Inf.
struct Extremes {
  double least = scalar::kInfinity;
  double greatest = -scalar::kInfinity;
  Missing missing;

  GPUMAT_SHARED void widen(double lower, double upper) {
    if (lower < least) least = lower;
    if (upper > greatest) greatest = upper;
  }
  GPUMAT_SHARED void add_number(double x, Index /*position*/) { widen(x, x); }
  GPUMAT_SHARED void merge(const Extremes& other) {
    widen(other.least, other.greatest);
    missing.seen |= other.missing.seen;
  }
  GPUMAT_SHARED double result(Statistic statistic) const {
    return statistic == Statistic::Min ? least : greatest;
  }
};

// Welford's updates, and Chan's for merging. They work on the distances from the first element, so
// that a large mean costs no accuracy. Those are on a smaller scale, and their squares are averaged
// as they come, so that nothing overflows unless the variance does.
struct Spread {
  static constexpr double kShrink = 0.125;
  double origin = 0;
  double mean = 0;
  double mean_square = 0;  // of the deviations
  double count = 0;
  Missing missing;

  GPUMAT_SHARED void add_number(double x, Index /*position*/) {
    if (count == 0) origin = x * kShrink;
    const double distance = x * kShrink - origin;
    const double share = 1 / ++count;
    const double shift = (distance - mean) * share;
    mean += shift;
    mean_square = mean_square * (1 - share) + shift * (distance - mean);
  }
  GPUMAT_SHARED void merge(const Spread& other) {
    missing.seen |= other.missing.seen;
    if (other.count == 0) return;
    if (count == 0) origin = other.origin;
    const double gap = (other.origin - origin) + (other.mean - mean);
    const double total = count + other.count;
    const double own_share = count / total;
    const double share = other.count / total;
    mean_square =
        mean_square * own_share + other.mean_square * share + (gap * own_share) * (gap * share);
    mean += gap * share;
    count = total;
  }
  GPUMAT_SHARED double result(Statistic /*statistic*/) const {
    return count < 2 ? scalar::na() : mean_square * (count / (count - 1)) / (kShrink * kShrink);
  }
};

// With no elements, the position is NA.
struct Peak {
  double greatest = -scalar::kInfinity;
  Index first = INT64_MAX;
  Index last = -1;
  Missing missing;

  GPUMAT_SHARED void consider(double x, Index from, Index to) {
    if (!(x >= greatest)) return;
    if (x > greatest || from < first) first = from;
    if (x > greatest || to > last) last = to;
    greatest = x;
  }
  GPUMAT_SHARED void add_number(double x, Index position) { consider(x, position, position); }
  GPUMAT_SHARED void merge(const Peak& other) {
    missing.seen |= other.missing.seen;
    consider(other.greatest, other.first, other.last);
  }
  GPUMAT_SHARED double result(Statistic statistic) const {
    if (last < 0) return scalar::na();
    return static_cast<double>((statistic == Statistic::FirstMax ? first : last) + 1);
  }
};

// Calls `function` with an empty summary of the kind that gives the statistic.
template <class Function>
auto with_kind(Statistic statistic, Function function) {
  if (statistic <= Statistic::Count) return function(Total{});
  if (statistic == Statistic::Product) return function(Product{});
  if (statistic <= Statistic::Max) return function(Extremes{});
  if (statistic == Statistic::Variance) return function(Spread{});
  return function(Peak{});
}

template <class Summary>
GPUMAT_SHARED void add(Summary& summary, double x, Index position) {
  if (scalar::is_nan(x)) {
    summary.missing.note(x);
  } else {
    summary.add_number(x, position);
  }
}

template <class Summary>
GPUMAT_SHARED double result_of(const Summary& summary, Statistic statistic, bool skips_missing) {
  const double result = summary.result(statistic);
  if (skips_missing) return result;
  // var() does not tell NaN from NA.
  const bool is_unknown = statistic == Statistic::Variance && summary.missing.seen != 0;
  return is_unknown ? scalar::na() : summary.missing.or_else(result);
}

// Fills row `line` of `out`, which has a column for each statistic.
template <class Summary>
GPUMAT_SHARED void write(const Summary& summary, const Reduction& reduction, Index line,
                         const View& out) {
  for (int k = 0; k < reduction.count; ++k) {
    scalar::set(out.data, out.type, line + k * out.ld,
                result_of(summary, reduction.statistics[k], reduction.skips_missing));
  }
}

// The running statistic down one column of `to`, which may take several of `from`.
template <class Summary>
GPUMAT_SHARED void scan_column(const View& from, Statistic statistic, Index col, const View& to) {
  Summary summary;
  for (Index top = 0, source = col; top < to.shape.rows; top += from.shape.rows, ++source) {
    for (Index row = 0; row < from.shape.rows; ++row) {
      add(summary, scalar::get(from.data, from.type, row + source * from.ld), 0);
      scalar::set(to.data, to.type, top + row + col * to.ld, result_of(summary, statistic, false));
    }
  }
}

// Of a group's rows in one column, every `step`-th from the `first`. Several are read at a time, so
// that the reads are in flight together.
GPUMAT_SHARED Total total_of_group(const View& from, const Groups& groups, Index group, Index col,
                                   Index first, Index step) {
  constexpr int kBatch = 8;
  const Index end = groups.starts[group + 1];
  Total total;
  for (Index at = groups.starts[group] + first; at < end; at += kBatch * step) {
    double elements[kBatch];
    for (int k = 0; k < kBatch; ++k) {
      const Index member = at + k * step < end ? at + k * step : at;
      elements[k] = scalar::get(from.data, from.type, groups.members[member] - 1 + col * from.ld);
    }
    for (int k = 0; k < kBatch; ++k) {
      if (at + k * step < end) add(total, elements[k], 0);
    }
  }
  return total;
}

GPUMAT_SHARED void write_group(const Total& total, bool skips_missing, Index group, Index col,
                               const View& to) {
  scalar::set(to.data, to.type, group + col * to.ld,
              result_of(total, Statistic::Sum, skips_missing));
}

}  // namespace summary

}  // namespace gpumat
