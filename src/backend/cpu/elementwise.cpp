#include <algorithm>

#include "backend/cpu/cpu_backend.h"
#include "base/interpreter.h"

namespace gpumat {
namespace {

// Long runs spread the cost of decoding; short ones keep the ragged end of a column short.
constexpr int kLongRun = 128;
constexpr int kShortRun = 16;

// Columns are taken a few at a time if that lets a transposed input use whole cache lines.
Index strip_width(const Program& program) {
  const bool any_transposed = std::any_of(program.inputs, program.inputs + program.input_count,
                                          [](const Input& input) { return input.row_stride > 1; });
  return any_transposed ? 8 : 1;
}

int lanes_left(Index remaining) { return static_cast<int>(std::min<Index>(kShortRun, remaining)); }

// R builds for the oldest x86-64, whose vectors are half as wide and cannot convert integers well.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
__attribute__((flatten, target_clones("avx2", "default")))
#endif
bool run(const Program& program, const Target& target) {
  const auto [rows, cols] = target.out.shape;
  double temporaries[Program::kMaxTemporaries * kLongRun];
  bool overflowed = false;
  const auto run_short = [&](const Lanes& lanes) {
    overflowed |= run_lanes<kShortRun, 1>(program, target, lanes, temporaries);
  };

  if (rows < kShortRun && cols > rows) {  // short columns would leave most lanes idle
    for (Index col = 0; col < cols; col += kShortRun) {
      for (Index row = 0; row < rows; ++row) run_short({row, col, 0, 1, lanes_left(cols - col)});
    }
    return overflowed;
  }
  const Index width = strip_width(program);
  for (Index strip = 0; strip < cols; strip += width) {
    for (Index row = 0, height = 0; row < rows; row += height) {
      height = rows - row >= kLongRun ? kLongRun : kShortRun;
      for (Index col = strip; col < std::min(cols, strip + width); ++col) {
        if (height == kLongRun) {
          overflowed |=
              run_lanes<kLongRun, 1>(program, target, {row, col, 1, 0, kLongRun}, temporaries);
        } else {
          run_short({row, col, 1, 0, lanes_left(rows - row)});
        }
      }
    }
  }
  return overflowed;
}

}  // namespace

bool CpuBackend::evaluate(const Program& program, const Target& target) {
  return run(program, target);
}

}  // namespace gpumat
