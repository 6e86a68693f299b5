#pragma once

#include <array>

#include "base/types.h"

namespace gpumat {

// Matrices of one shape, evenly spaced in memory. Borrowed, like a View.
struct Pages {
  View first;
  Index stride = 0;  // in elements; zero where one matrix serves as every page
  Index count = 0;

  Shape shape() const { return first.shape; }
  View operator[](Index page) const {
    View view = first;
    view.data = static_cast<char*>(first.data) + page * stride * element_bytes(first.type);
    return view;
  }
  Pages range(Index from, Index pages) const { return {(*this)[from], stride, pages}; }
};

// An order of the rows (0), the columns (1) and the pages (2) of an array.
using Axes = std::array<int, 3>;
constexpr Axes kTransposition{1, 0, 2};

// An n x m x pages array is stored as an n x (m * pages) matrix.
inline Pages pages_of(const View& array, Index count) {
  const Index cols = array.shape.cols / count;
  return {array.block({0, 0, {array.shape.rows, cols}}), cols * array.ld, count};
}

}  // namespace gpumat
