#pragma once

// Householder's method with column pivoting, run only for the order in which it takes the columns.
// They stay in place and are scaled to unit length. Each function is for a team (team.h).

#include <cmath>

#include "base/types.h"

namespace gpumat {

enum class PivotRule : std::uint8_t {
  Longest,          // LAPACK's: the column of which most remains
  FirstSubstantial  // base R's default: the first of which at least `tol` times its norm remains
};

struct ColumnChoice {
  double* a;
  Index ld;
  Index rows;
  Index cols;
  PivotRule rule;
  double tol;
  // These have an element for each column.
  int* order;      // the columns, from zero: those that have been taken, then the others
  double* norms;   // before scaling
  double* scores;  // the highest is taken next, unless it is negative

  GPUMAT_SHARED double* column(Index col) const { return a + col * ld; }
};

template <class Team>
GPUMAT_SHARED double team_dot(const Team& team, const double* x, const double* y, Index begin,
                              Index end) {
  double sum = 0;
  for (Index row = begin + team.member(); row < end; row += team.size()) sum += x[row] * y[row];
  return team.sum(sum);
}

template <class Team>
GPUMAT_SHARED void team_divide(const Team& team, double* x, Index begin, Index end, double by) {
  for (Index row = begin + team.member(); row < end; row += team.size()) x[row] /= by;
  team.sync();
}

// The norm is computed afresh each time, since downdating it loses accuracy.
template <class Team>
GPUMAT_SHARED void score_column(const Team& team, const ColumnChoice& job, Index col, Index step) {
  const double* x = job.column(col);
  const double remaining = sqrt(team_dot(team, x, x, step, job.rows));
  if (team.member() != 0) return;
  if (job.rule == PivotRule::Longest) {
    job.scores[col] = remaining * job.norms[col];
  } else {
    job.scores[col] = remaining < job.tol ? -1 : static_cast<double>(job.cols - col);
  }
}

// Prepares a column for a first step, before which the matrix is triangular already.
template <class Team>
GPUMAT_SHARED void enter_column(const Team& team, const ColumnChoice& job, Index col, Index step) {
  double* x = job.column(col);
  double largest = 0;
  for (Index row = team.member(); row < job.rows; row += team.size()) {
    largest = fmax(largest, fabs(x[row]));
  }
  largest = team.max(largest);
  double length = 0;
  if (largest > 0) {
    team_divide(team, x, 0, job.rows, largest);
    length = sqrt(team_dot(team, x, x, 0, job.rows));
    team_divide(team, x, 0, job.rows, length);
  }
  if (team.member() == 0) {
    job.order[col] = static_cast<int>(col);
    job.norms[col] = largest * length;
  }
  score_column(team, job, col, step);
}

// Swaps the best column into place in the order, and turns it into its reflector.
template <class Team>
GPUMAT_SHARED void take_column(const Team& team, const ColumnChoice& job, Index step) {
  double best = -1;
  for (Index at = step + team.member(); at < job.cols; at += team.size()) {
    best = fmax(best, job.scores[job.order[at]]);
  }
  best = team.max(best);
  if (best < 0) return;

  // Of equal norms LAPACK takes the first. Here they have been through a few roundings.
  const double good = best * (1 - 1e-14);
  Index first = job.cols - 1;
  for (Index at = step + team.member(); at < first; at += team.size()) {
    if (job.scores[job.order[at]] >= good) first = at;
  }
  first = static_cast<Index>(-team.max(static_cast<double>(-first)));
  const int col = job.order[first];

  double* x = job.column(col);
  const double head = x[step];
  const double length = sqrt(team_dot(team, x, x, step, job.rows));
  if (length > 0) team_divide(team, x, step, job.rows, head < 0 ? -length : length);
  if (team.member() == 0) {
    x[step] += 1;
    job.order[first] = job.order[step];
    job.order[step] = col;
  }
}

// Applies a step's reflector to the column at a later place in the order.
template <class Team>
GPUMAT_SHARED void reflect_column(const Team& team, const ColumnChoice& job, Index at, Index step) {
  if (job.scores[job.order[step]] < 0) return;
  const double* u = job.column(job.order[step]);
  double* x = job.column(job.order[at]);
  const double weight = team_dot(team, u, x, step, job.rows) / u[step];
  for (Index row = step + team.member(); row < job.rows; row += team.size()) {
    x[row] -= weight * u[row];
  }
  team.sync();
  score_column(team, job, job.order[at], step + 1);
}

}  // namespace gpumat
