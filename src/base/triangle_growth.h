#pragma once

// LINPACK's estimate of the 1-norm of a triangle's inverse (Cline, Moler, Stewart and Wilkinson,
// 1979). It solves T'y = e, choosing the signs in e so that y grows, and then Tz = y. The estimate
// is the norm of z over that of y. Each function is for a team (team.h), whose members keep to
// their own elements of the vector.

#include <cmath>

#include "base/types.h"

namespace gpumat {

struct TriangleGrowth {
  // An upper triangle. Negative strides make one of a lower triangle.
  const double* corner;
  Index row_stride;
  Index col_stride;
  Index order;
  double* z;       // workspace of that length
  double* result;  // the reciprocal of the estimate; zero for a singular triangle

  GPUMAT_SHARED double at(Index row, Index col) const {
    return corner[row * row_stride + col * col_stride];
  }
};

namespace growth {

template <class Team>
GPUMAT_SHARED double element(const Team& team, const TriangleGrowth& t, Index k) {
  return team.sum(k % team.size() == team.member() ? t.z[k] : 0);
}

template <class Team>
GPUMAT_SHARED double norm(const Team& team, const TriangleGrowth& t) {
  double sum = 0;
  for (Index j = team.member(); j < t.order; j += team.size()) sum += fabs(t.z[j]);
  return team.sum(sum);
}

template <class Team>
GPUMAT_SHARED void scale(const Team& team, const TriangleGrowth& t, double factor) {
  for (Index j = team.member(); j < t.order; j += team.size()) t.z[j] *= factor;
}

// Scales the vector down so that a quotient is at most one, and returns the factor.
template <class Team>
GPUMAT_SHARED double make_room(const Team& team, const TriangleGrowth& t, double numerator,
                               double pivot) {
  if (fabs(numerator) <= fabs(pivot)) return 1;
  const double factor = fabs(pivot) / fabs(numerator);
  scale(team, t, factor);
  return factor;
}

// Each sign is the one that makes the partial sums of the later equations larger.
template <class Team>
GPUMAT_SHARED void solve_transposed(const Team& team, const TriangleGrowth& t) {
  for (Index j = team.member(); j < t.order; j += team.size()) t.z[j] = 0;
  double e = 1;
  for (Index k = 0; k < t.order; ++k) {
    const double pivot = t.at(k, k);
    double sum = element(team, t, k);
    if (sum != 0) e = copysign(e, -sum);
    const double factor = make_room(team, t, e - sum, pivot);
    e *= factor;
    sum *= factor;
    const double kept = pivot == 0 ? 1 : (e - sum) / pivot;
    const double turned = pivot == 0 ? 1 : (-e - sum) / pivot;
    double gain = 0;
    for (Index j = team.member(); j < t.order; j += team.size()) {
      if (j > k) gain += fabs(t.z[j] + turned * t.at(k, j)) - fabs(t.z[j] + kept * t.at(k, j));
    }
    const double y = team.sum(gain) > fabs(e - sum) - fabs(e + sum) ? turned : kept;
    for (Index j = team.member(); j < t.order; j += team.size()) {
      if (j >= k) t.z[j] = j == k ? y : t.z[j] + y * t.at(k, j);
    }
  }
}

// Returns the factor by which the right-hand side had to shrink.
template <class Team>
GPUMAT_SHARED double solve(const Team& team, const TriangleGrowth& t) {
  double shrinkage = 1;
  for (Index k = t.order - 1; k >= 0; --k) {
    const double pivot = t.at(k, k);
    const double rest = element(team, t, k);
    const double factor = make_room(team, t, rest, pivot);
    shrinkage *= factor;
    const double z = pivot == 0 ? 1 : rest * factor / pivot;
    for (Index j = team.member(); j <= k; j += team.size()) {
      t.z[j] = j == k ? z : t.z[j] - z * t.at(j, k);
    }
  }
  return shrinkage;
}

}  // namespace growth

template <class Team>
GPUMAT_SHARED void estimate_growth(const Team& team, const TriangleGrowth& t) {
  growth::solve_transposed(team, t);
  growth::scale(team, t, 1 / growth::norm(team, t));
  const double shrinkage = growth::solve(team, t);
  const double norm = growth::norm(team, t);
  if (team.member() == 0) *t.result = shrinkage / norm;
}

}  // namespace gpumat
