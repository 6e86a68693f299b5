// Searching a mask and sorting, both by CUB.

// CUB's profiling marks hang a second process under compute-sanitizer.
#define NVTX_DISABLE

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_select.cuh>

#include "backend/cuda/kernels.h"

namespace gpumat::cuda {
namespace {

// Zero for an element that is not chosen.
template <class T>
struct PositionIfChosen {
  const int* mask;
  Index first;

  GPUMAT_SHARED T operator()(int at) const {
    T position = 0;
    if (mask[at] != 0) scalar::assign(position, position_or_na(mask[at], first + at));
    return position;
  }
};

struct IsChosen {
  template <class T>
  GPUMAT_SHARED bool operator()(T position) const {
    return position != 0;
  }
};

template <class T>
cudaError_t select(const View& mask, Index first, void* to, int* count, void* workspace,
                   std::size_t& bytes, cudaStream_t stream) {
  const auto positions = thrust::make_transform_iterator(
      thrust::counting_iterator<int>(0), PositionIfChosen<T>{static_cast<int*>(mask.data), first});
  return cub::DeviceSelect::If(workspace, bytes, positions, static_cast<T*>(to), count,
                               static_cast<int>(mask.shape.size()), IsChosen{}, stream);
}

}  // namespace

cudaError_t launch_which(const View& mask, Index first, const View& to, int* count, void* workspace,
                         std::size_t& bytes, cudaStream_t stream) {
  const auto launch = to.type == Type::Double ? select<double> : select<int>;
  return launch(mask, first, to.data, count, workspace, bytes, stream);
}

cudaError_t launch_sort(const Labelled& from, const Labelled& to, void* workspace,
                        std::size_t& bytes, cudaStream_t stream) {
  constexpr int kBits = 64;
  const auto length = static_cast<int>(from.keys.shape.size());
  if (from.labels.data == nullptr) {
    return cub::DeviceRadixSort::SortKeys(workspace, bytes, from.keys.doubles(), to.keys.doubles(),
                                          length, 0, kBits, stream);
  }
  return cub::DeviceRadixSort::SortPairs(workspace, bytes, from.keys.doubles(), to.keys.doubles(),
                                         static_cast<const int*>(from.labels.data),
                                         static_cast<int*>(to.labels.data), length, 0, kBits,
                                         stream);
}

}  // namespace gpumat::cuda
