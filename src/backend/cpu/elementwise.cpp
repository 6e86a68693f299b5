#include <algorithm>

#include "backend/cpu/cpu_backend.h"
#include "base/interpreter.h"

namespace gpumat {
namespace {

constexpr int kLanes = 32;

// Columns are taken a few at a time if that lets a transposed input use whole cache lines.
Index strip_width(const Program& program) {
  const bool any_transposed = std::any_of(program.inputs, program.inputs + program.input_count,
                                          [](const Input& input) { return input.row_stride > 1; });
  return any_transposed ? 8 : 1;
}

int lanes_left(Index remaining) { return static_cast<int>(std::min<Index>(kLanes, remaining)); }

}  // namespace

bool CpuBackend::evaluate(const Program& program, const Target& target) {
  const auto [rows, cols] = target.out.shape;
  double temporaries[Program::kMaxTemporaries * kLanes];
  bool overflowed = false;
  const auto run = [&](const Lanes& lanes) {
    overflowed |= run_lanes<kLanes, 1>(program, target, lanes, temporaries);
  };

  if (rows < kLanes && cols > rows) {  // short columns would leave most lanes idle
    for (Index col = 0; col < cols; col += kLanes) {
      for (Index row = 0; row < rows; ++row) run({row, col, 0, 1, lanes_left(cols - col)});
    }
    return overflowed;
  }
  const Index width = strip_width(program);
  for (Index strip = 0; strip < cols; strip += width) {
    for (Index row = 0; row < rows; row += kLanes) {
      for (Index col = strip; col < std::min(cols, strip + width); ++col) {
        run({row, col, 1, 0, lanes_left(rows - row)});
      }
    }
  }
  return overflowed;
}

}  // namespace gpumat
