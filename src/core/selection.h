#pragma once

// Subscripts that have been checked and are ready for the device.

#include <optional>

#include "base/selection.h"
#include "core/matrix.h"

namespace gpumat {

// `count` positions along one dimension: those listed, as Positions has them, or else a sequence.
struct Subscript {
  Index count = 1;
  Index first = 0;
  Index step = 1;
  std::optional<Matrix> listed = std::nullopt;  // contiguous

  bool is_run() const { return !listed && (step == 1 || count <= 1); }
  Positions positions() const {
    if (listed) return {listed->view().data, listed->view().type, 0, 0};
    return {nullptr, Type::Integer, first, step};
  }
};

// With `linear`, the row subscript counts through the whole matrix.
struct Selection {
  Subscript rows;
  Subscript cols;
  bool linear = false;

  Shape shape() const { return {rows.count, cols.count}; }

  Cells in(View matrix) const {
    // One long column spares the kernel a division.
    if (linear && matrix.contiguous()) {
      matrix.shape = {matrix.shape.size(), 1};
      matrix.ld = matrix.shape.rows;
    }
    return {matrix, rows.positions(), cols.positions(), shape()};
  }
};

}  // namespace gpumat
