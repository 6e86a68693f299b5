#pragma once

// Permutes the dimensions of an array a box at a time. A box is read into a tile in the order of
// the source, and written from it in the order of the target, so both move runs of adjacent
// elements however small the pages are.

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/pages.h"

namespace gpumat {

// A kernel would keep an array in memory if it took a variable subscript.
template <class T>
GPUMAT_SHARED T along(const T (&values)[3], int axis) {
  if (axis == 0) return values[0];
  return axis == 1 ? values[1] : values[2];
}

// Divides by multiplying, which is exact while the product of the two numbers is below 2^31.
struct Divisor {
  int value = 1;
  std::uint32_t reciprocal = 0;

  static Divisor of(int value) {
    return {value, static_cast<std::uint32_t>(ceil_div(Index{1} << 31, value))};
  }
  GPUMAT_SHARED int quotient_of(int number) const {
    const auto doubled = static_cast<std::uint32_t>(2 * number);
    return static_cast<int>(std::uint64_t{doubled} * reciprocal >> 32);
  }
};

// Along the axes of the source. A box at an edge is smaller than the others.
struct Box {
  Index corner[3];
  int size[3];
};

struct BoxElement {
  Index offset;  // in the array
  int slot;      // in the tile; negative for an element past the edge of the array
};

// The elements of a whole box, in the order in which the source or the target holds them. The
// members are in that order too.
struct BoxWalk {
  int axes[3];
  Divisor sizes[2];
  Index strides[3];
  int pitches[3];

  GPUMAT_SHARED Box in_order(const Box& box) const {
    return {{along(box.corner, axes[0]), along(box.corner, axes[1]), along(box.corner, axes[2])},
            {along(box.size, axes[0]), along(box.size, axes[1]), along(box.size, axes[2])}};
  }
  // These two take what in_order() gives. An element's offset counts from the start.
  GPUMAT_SHARED Index start(const Box& box) const {
    return box.corner[0] + box.corner[1] * strides[1] + box.corner[2] * strides[2];
  }
  GPUMAT_SHARED BoxElement element(const Box& box, int number) const {
    const int line = sizes[0].quotient_of(number);
    const int k = sizes[1].quotient_of(line);
    const int j = line - k * sizes[1].value;
    const int i = number - line * sizes[0].value;
    const bool is_inside = i < box.size[0] && j < box.size[1] && k < box.size[2];
    return {i + j * strides[1] + k * strides[2],
            is_inside ? i * pitches[0] + j * pitches[1] + k * pitches[2] : -1};
  }
};

class Boxes {
 public:
  static constexpr int kMaxVolume = 2048;
  static constexpr int kTileLength = 2560;

  // As for Backend::permute().
  Boxes(const Pages& from, const Axes& order, const Pages& to)
      : extents_{from.shape().rows, from.shape().cols, from.count} {
    constexpr Axes kAsItLies{0, 1, 2};
    Sizes sizes{1, 1, 1};
    // The side with the shorter runs grows, until the box is the whole array or has no more room.
    while (true) {
      const bool reads_less = run_length(sizes, kAsItLies) < run_length(sizes, order);
      const Sizes larger = grown(sizes, reads_less ? kAsItLies : order);
      if (larger == sizes || !fits(larger)) break;
      sizes = larger;
    }
    for (int axis = 0; axis < 3; ++axis) {
      sizes_[axis] = sizes[axis];
      counts_[axis] = static_cast<unsigned>(ceil_div(extents_[axis], sizes[axis]));
    }
    reading_ = walk(sizes, kAsItLies, from);
    writing_ = walk(sizes, order, to);
  }

  unsigned count() const { return counts_[0] * counts_[1] * counts_[2]; }
  GPUMAT_SHARED int volume() const { return sizes_[0] * sizes_[1] * sizes_[2]; }
  GPUMAT_SHARED const BoxWalk& reading() const { return reading_; }
  GPUMAT_SHARED const BoxWalk& writing() const { return writing_; }

  GPUMAT_SHARED Box operator[](unsigned number) const {
    const unsigned line = number / counts_[0];
    const unsigned places[3] = {number % counts_[0], line % counts_[1], line / counts_[1]};
    Box box{};
    for (int axis = 0; axis < 3; ++axis) {
      box.corner[axis] = Index{places[axis]} * sizes_[axis];
      const Index left = extents_[axis] - box.corner[axis];
      box.size[axis] = left < sizes_[axis] ? static_cast<int>(left) : sizes_[axis];
    }
    return box;
  }

 private:
  using Sizes = std::array<int, 3>;

  // Odd pitches spread the elements of a walk across the tile over the banks of shared memory.
  static Sizes pitches_for(const Sizes& sizes) {
    return {1, sizes[0] | 1, (sizes[0] | 1) * sizes[1] | 1};
  }

  static bool fits(const Sizes& sizes) {
    return sizes[0] * sizes[1] * sizes[2] <= kMaxVolume &&
           pitches_for(sizes)[2] * sizes[2] <= kTileLength;
  }

  static BoxWalk walk(const Sizes& sizes, const Axes& axes, const Pages& array) {
    const Sizes pitches = pitches_for(sizes);
    return {{axes[0], axes[1], axes[2]},
            {Divisor::of(sizes[axes[0]]), Divisor::of(sizes[axes[1]])},
            {1, array.first.ld, array.stride},
            {pitches[axes[0]], pitches[axes[1]], pitches[axes[2]]}};
  }

  // A run goes on along the next axis for as long as the box spans the array.
  int run_length(const Sizes& sizes, const Axes& axes) const {
    int length = 1;
    for (const int axis : axes) {
      length *= sizes[axis];
      if (sizes[axis] < extents_[axis]) break;
    }
    return length;
  }

  // With runs about twice as long. An axis is cut evenly, and between 32-byte sectors of doubles.
  Sizes grown(Sizes sizes, const Axes& axes) const {
    for (const int axis : axes) {
      const Index extent = extents_[axis];
      if (sizes[axis] == extent) continue;
      const Index even = ceil_div(extent, ceil_div(extent, Index{2} * sizes[axis]));
      sizes[axis] = static_cast<int>(std::min(extent, even > 2 ? round_up(even, 4) : even));
      break;
    }
    return sizes;
  }

  Index extents_[3];
  int sizes_[3]{};
  unsigned counts_[3]{};
  BoxWalk reading_{};
  BoxWalk writing_{};
};

}  // namespace gpumat
