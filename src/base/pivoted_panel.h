#pragma once

// The steps of Cholesky's factorisation with pivoting that both back ends compile. They work on the
// lower triangle.

#include <cmath>

#include "base/types.h"

namespace gpumat {

// The best of some rows as the next pivot.
struct Pivot {
  double value;
  Index row;

  // The first of equals wins, and a NaN never does.
  GPUMAT_SHARED void consider(const Pivot& other) {
    if (other.value > value || (other.value == value && other.row < row)) *this = other;
  }
};

// The columns [first, end) of a matrix to which all earlier columns have been applied.
struct PivotedPanel {
  double* a;
  Index ld;
  Index order;
  Index first;
  Index end;
  double threshold;
  // These have an element for each row, and move with it.
  double* diagonal;  // as it is at the start of the panel
  double* squares;   // the sum of the squares in the panel's finished columns
  int* origins;

  GPUMAT_SHARED double& at(Index row, Index col) const { return a[row + col * ld]; }

  // The best of every so many rows.
  GPUMAT_SHARED Pivot best_of(Index col, Index offset, Index step) const {
    Pivot best{-HUGE_VAL, col};
    for (Index row = col + offset; row < order; row += step) {
      best.consider({diagonal[row] - squares[row], row});
    }
    return best;
  }

  // As in LAPACK, the first pivot is exempt.
  GPUMAT_SHARED bool stops_at(Index col, const Pivot& pivot) const {
    return col > 0 && pivot.value <= threshold;
  }

  // Brings the pivot to the diagonal, when called for each k below the order. No two calls touch
  // the same element.
  GPUMAT_SHARED void exchange(Index col, const Pivot& pivot, Index k) const {
    const Index row = pivot.row;
    if (k == col) {
      at(row, row) = at(col, col);
      at(col, col) = sqrt(pivot.value);
      swap(diagonal[col], diagonal[row]);
      swap(squares[col], squares[row]);
      swap(origins[col], origins[row]);
    } else if (k != row) {
      swap(k < col ? at(col, k) : at(k, col), k < row ? at(row, k) : at(k, row));
    }
  }

  // `reduced` is the element less its products with the panel's finished columns.
  GPUMAT_SHARED void finish(Index row, Index col, double reduced) const {
    const double element = reduced * (1 / at(col, col));
    at(row, col) = element;
    squares[row] += element * element;
  }

  template <class T>
  GPUMAT_SHARED static void swap(T& x, T& y) {
    const T kept = x;
    x = y;
    y = kept;
  }
};

}  // namespace gpumat
