#pragma once

#include <memory>
#include <type_traits>

namespace gpumat::cuda {

template <auto Destroy>
struct Destroyer {
  template <class Handle>
  void operator()(Handle handle) const {
    Destroy(handle);
  }
};

// Owns a handle of the CUDA libraries, all of which are pointers.
template <class Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Destroy>>;

}  // namespace gpumat::cuda
