// Summaries of stored elements: running ones, and those of groups.

#include "backend/cpu/cpu_backend.h"

namespace gpumat {

void CpuBackend::scan(const View& from, Statistic statistic, const View& to) {
  summary::with_kind(statistic, [&](auto empty) {
    for (Index col = 0; col < to.shape.cols; ++col) {
      summary::scan_column<decltype(empty)>(from, statistic, col, to);
    }
  });
}

void CpuBackend::sum_groups(const View& from, const Groups& groups, bool skips_missing,
                            const View& to) {
  for (Index col = 0; col < to.shape.cols; ++col) {
    for (Index group = 0; group < to.shape.rows; ++group) {
      summary::write_group(summary::total_of_group(from, groups, group, col, 0, 1), skips_missing,
                           group, col, to);
    }
  }
}

}  // namespace gpumat
