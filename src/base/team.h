#pragma once

// Sequential algorithms with parallel inner loops are written once, for a team: a block of threads
// on the GPU, and this one on the CPU. Every member must reach each sync(), sum() and max(). The
// last two give all members the same result, and include a sync().

namespace gpumat {

struct TeamOfOne {
  static int member() { return 0; }
  static int size() { return 1; }
  static void sync() {}
  static double sum(double x) { return x; }
  static double max(double x) { return x; }
};

}  // namespace gpumat
