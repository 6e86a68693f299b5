#pragma once

#include <algorithm>
#include <vector>

#include "base/types.h"

namespace gpumat {

// Cuts a non-empty shape into windows of at most `limit` elements. Each is whole columns or part of
// one column, and so one run of a contiguous matrix.
inline std::vector<Window> tiles_of(Shape shape, Index limit) {
  const Index height = std::min(shape.rows, limit);
  const Index width = limit / height;
  std::vector<Window> tiles;
  for (Index col = 0; col < shape.cols; col += width) {
    for (Index row = 0; row < shape.rows; row += height) {
      tiles.push_back(
          {row, col, {std::min(height, shape.rows - row), std::min(width, shape.cols - col)}});
    }
  }
  return tiles;
}

}  // namespace gpumat
