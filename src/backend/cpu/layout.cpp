#include <algorithm>

#include "backend/cpu/cpu_backend.h"

namespace gpumat {
namespace {

constexpr Index kTile = 32;

// Sets to(i, j) = from(j, i) in the given part of `to`, a cache-sized tile at a time.
template <class T>
void transpose_part(const View& from, const View& to, Part part) {
  const T* source = static_cast<const T*>(from.data);
  T* target = static_cast<T*>(to.data);
  const auto [rows, cols] = to.shape;
  for (Index left = 0; left < cols; left += kTile) {
    for (Index top = 0; top < rows; top += kTile) {
      for (Index j = left; j < std::min(cols, left + kTile); ++j) {
        const Index bottom = std::min(rows_of(part, rows, j).end, top + kTile);
        for (Index i = top; i < bottom; ++i) target[i + j * to.ld] = source[j + i * from.ld];
      }
    }
  }
}

}  // namespace

void CpuBackend::transpose(const View& from, const View& to) {
  if (from.type == Type::Double) {
    transpose_part<double>(from, to, Part::All);
  } else {
    transpose_part<int>(from, to, Part::All);
  }
}

void CpuBackend::mirror_lower(const View& a) { transpose_part<double>(a, a, Part::Upper); }

void CpuBackend::keep_triangle(const View& a, Part part) {
  for (Index col = 0; col < a.shape.cols; ++col) {
    const RowRange kept = rows_of(part, a.shape.rows, col);
    double* column = a.doubles() + col * a.ld;
    std::fill(column, column + kept.begin, 0.0);
    std::fill(column + kept.end, column + a.shape.rows, 0.0);
  }
}

bool CpuBackend::is_symmetric(const View& a) {
  const double* data = a.doubles();
  for (Index top = 0; top < a.shape.rows; top += kTile) {
    const Index bottom = std::min(a.shape.rows, top + kTile);
    for (Index j = 0; j < bottom; ++j) {
      for (Index i = std::max(top, j + 1); i < bottom; ++i) {
        if (data[i + j * a.ld] != data[j + i * a.ld]) return false;
      }
    }
  }
  return true;
}

void CpuBackend::clear(const View& a, const View& b) {
  for (const View& line : {a, b}) {
    for (Index col = 0; col < line.shape.cols; ++col) {
      std::fill_n(line.doubles() + col * line.ld, line.shape.rows, 0.0);
    }
  }
}

}  // namespace gpumat
