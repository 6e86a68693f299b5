// One costly operation on its own. The instructions that it issues limit it, so it gets a plain
// loop in place of the interpreter's.

#include <type_traits>

#include "backend/cuda/interpreting.h"
#include "backend/cuda/kernels.h"

namespace gpumat::cuda {
namespace {

constexpr int kLanes = 16;
constexpr int kBlocksAtOnce = 8;  // a Turing multiprocessor holds no more

// Steps through a thread's lanes of a stored input, one read ahead; or stays on a constant.
template <class T>
struct Cursor {
  const T* at;
  Index step;
  T next;

  __device__ __forceinline__ Cursor(const Input& input, const Lanes& lanes)
      : at(static_cast<const T*>(input.data)), step(step_in(input, lanes)) {
    scalar::assign(next, input.constant);
    if (at == nullptr) return;
    at += input.position(lanes.row, lanes.col);
    prefetch_line(at + lane_to_prefetch<kLanes>(lanes) * step);
    next = *at;
  }
  __device__ __forceinline__ double take(bool moves_on) {
    const T element = next;
    if (moves_on) next = *(at += step);
    return scalar::to_double(element);
  }
};

// With a constant on the right, the compiler takes what depends on it alone out of the loop.
template <class T, bool kRightStored>
__global__ void __launch_bounds__(kThreads, kBlocksAtOnce)
    compute_lone(const LoneStep lone, const Tiling<kLanes> tiling, const View out, int* found) {
  const Lanes lanes = tiling.lanes();
  if (lanes.count == 0) return;
  Cursor<T> left(lone.left, lanes);
  Cursor<T> right(lone.right, lanes);
  const Destination to = place_in(out, lanes);
  auto* result = static_cast<T*>(to.first);
  const auto each = [&](auto function) {
#pragma unroll 1
    for (int more = lanes.count - 1; more >= 0; --more, result += to.step) {
      const double number = function(left.take(more > 0 && lone.left.data != nullptr),
                                     right.take(more > 0 && kRightStored));
      scalar::assign(*result, number);
      if (lone.checks_nan && scalar::is_nan(number) && !scalar::is_na(number)) *found = 1;
    }
  };
  if constexpr (std::is_same_v<T, double>) {
    scalar::with_long_function(lone.op, each);
  } else if (lone.op == Op::WholeModulo) {
    each([](double a, double b) { return scalar::whole_modulo(a, b); });
  } else {
    each([](double a, double b) { return scalar::whole_quotient(a, b); });
  }
}

template <class T>
auto kernel_for(const LoneStep& lone) {
  return lone.right.data != nullptr ? compute_lone<T, true> : compute_lone<T, false>;
}

}  // namespace

cudaError_t launch_lone(const LoneStep& lone, const View& out, int* found, cudaStream_t stream) {
  const Tiling<kLanes> tiling(out.shape);
  const auto kernel = out.type == Type::Double ? kernel_for<double>(lone) : kernel_for<int>(lone);
  kernel<<<tiling.blocks, tiling.block, 0, stream>>>(lone, tiling, out, found);
  return cudaGetLastError();
}

}  // namespace gpumat::cuda
