// Moving elements by position: subscripts, masks and sorting.

#include <algorithm>

#include "backend/cpu/cpu_backend.h"

namespace gpumat {
namespace {

struct Entry {
  double key;
  int label;
};

}  // namespace

void CpuBackend::gather(const Cells& cells, const View& to) { gather_in_turn(cells, to); }

void CpuBackend::scatter(const Cells& cells, const Input& values, const View& saved) {
  for (Index j = 0; j < cells.shape.cols; ++j) {
    for (Index i = 0; i < cells.shape.rows; ++i) write_cell(cells, i, j, values, saved);
  }
}

void CpuBackend::which(const View& mask, Index first, const View& to, void* /*workspace*/) {
  const int* flags = static_cast<const int*>(mask.data);
  // Every position is written, and only a chosen one is kept: a branch would be mispredicted.
  for (Index at = 0, count = 0; count < to.shape.size(); ++at) {
    scalar::set(to.data, to.type, count, position_or_na(flags[at], first + at));
    count += flags[at] != 0 ? 1 : 0;
  }
}

std::size_t CpuBackend::sort_workspace(const Labelled& from) {
  return from.keys.shape.size() * sizeof(Entry);
}

void CpuBackend::sort(const Labelled& from, const Labelled& to, void* workspace) {
  const Index length = from.keys.shape.size();
  const int* labels = static_cast<const int*>(from.labels.data);
  auto* entries = static_cast<Entry*>(workspace);
  for (Index k = 0; k < length; ++k) {
    entries[k] = {from.keys.doubles()[k], labels != nullptr ? labels[k] : 0};
  }
  Entry* missing = std::stable_partition(
      entries, entries + length, [](const Entry& entry) { return !scalar::is_nan(entry.key); });
  std::stable_sort(entries, missing, [](const Entry& a, const Entry& b) { return a.key < b.key; });
  for (Index k = 0; k < length; ++k) {
    to.keys.doubles()[k] = entries[k].key;
    if (labels != nullptr) static_cast<int*>(to.labels.data)[k] = entries[k].label;
  }
}

}  // namespace gpumat
