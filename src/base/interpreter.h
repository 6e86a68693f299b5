#pragma once

// Runs a Program on N elements at a time, so that decoding an instruction costs 1/N an element.
// A CUDA thread and the CPU back end's loop both call run_lanes().

#include "base/program.h"
#include "base/scalar.h"

#if defined(__CUDA_ARCH__)
#define GPUMAT_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)  // nvcc's host pass, which accepts neither form
#define GPUMAT_UNROLL
#else
#define GPUMAT_UNROLL _Pragma("GCC unroll 16")
#endif
// NOLINTNEXTLINE(bugprone-macro-parentheses): k is a name to declare, not an expression
#define GPUMAT_EACH_LANE(k) GPUMAT_UNROLL for (int k = 0; k < N; ++k)

namespace gpumat {

// Lane k < count is element (row + k * row_step, col + k * col_step) of the target.
struct Lanes {
  Index row;
  Index col;
  int row_step;
  int col_step;
  int count;
};

// Whether the lanes are one run of memory, which a CPU compiler can vectorise over. A CUDA thread
// gains nothing by that, and must keep its lanes in registers.
template <int N>
GPUMAT_SHARED bool is_dense([[maybe_unused]] Index step, [[maybe_unused]] const Lanes& lanes) {
#ifdef __CUDA_ARCH__
  return false;
#else
  return step == 1 && lanes.count == N;
#endif
}

template <int N, class T>
GPUMAT_SHARED void gather(const T* data, Index first, Index step, Index period, int count,
                          double (&into)[N]) {
  if (period > 0) {
    Index at = first % period;
    step %= period;
    GPUMAT_EACH_LANE(k) {
      into[k] = scalar::to_double(data[at]);
      at += step;
      if (at >= period) at -= period;
    }
  } else {
    GPUMAT_EACH_LANE(k) into[k] = scalar::to_double(k < count ? data[first + k * step] : T{0});
  }
}

// Returns where the elements are: `into`, unless they can be used where they lie.
template <int N>
GPUMAT_SHARED const double* load(const Input& input, const Target& target, const Lanes& lanes,
                                 double (&into)[N]) {
  if (input.data == nullptr) {
    GPUMAT_EACH_LANE(k) into[k] = input.constant;
    return into;
  }
  const Index first =
      (target.row + lanes.row) * input.row_stride + (target.col + lanes.col) * input.col_stride;
  const Index step = lanes.row_step * input.row_stride + lanes.col_step * input.col_stride;
  if (input.type == Type::Double) {
    if (is_dense<N>(step, lanes) && input.period == 0) {
      return static_cast<const double*>(input.data) + first;
    }
    gather(static_cast<const double*>(input.data), first, step, input.period, lanes.count, into);
  } else {
    gather(static_cast<const int*>(input.data), first, step, input.period, lanes.count, into);
  }
  return into;
}

template <int N, class T>
GPUMAT_SHARED void scatter(const double (&from)[N], const Lanes& lanes, T* data, Index ld) {
  data += lanes.row + lanes.col * ld;
  const Index step = lanes.row_step + lanes.col_step * ld;
  if (is_dense<N>(step, lanes)) {
    GPUMAT_EACH_LANE(k) scalar::assign(data[k], from[k]);
  } else {
    GPUMAT_EACH_LANE(k) {
      if (k < lanes.count) scalar::assign(data[k * step], from[k]);
    }
  }
}

template <int N, class Function>
GPUMAT_SHARED void combine(double (&accumulator)[N], const double* argument, bool reversed,
                           Function function) {
  if (reversed) {
    GPUMAT_EACH_LANE(k) {
      accumulator[k] = scalar::left_if_missing(argument[k], function(argument[k], accumulator[k]));
    }
  } else {
    GPUMAT_EACH_LANE(k) {
      accumulator[k] =
          scalar::left_if_missing(accumulator[k], function(accumulator[k], argument[k]));
    }
  }
}

template <int N>
GPUMAT_SHARED bool check_integers(double (&accumulator)[N], int count) {
  bool overflowed = false;
  GPUMAT_EACH_LANE(k) {
    if (k < count && scalar::overflows_integer(accumulator[k])) {
      accumulator[k] = scalar::na();
      overflowed = true;
    }
  }
  return overflowed;
}

// Lane k of temporary t is temporaries[(t * N + k) * Spacing]. Returns whether an integer
// overflowed.
template <int N, int Spacing>
GPUMAT_SHARED bool run_lanes(const Program& program, const Target& target, const Lanes& lanes,
                             double* temporaries) {
  double accumulator[N];
  double loaded[N];
  bool overflowed = false;

  for (int at = 0; at < program.length; ++at) {
    const Instruction instruction = program.code[at];
    const Index slot = Index{instruction.index} * N;
    const double* argument = loaded;
    if (instruction.source == Source::Input) {
      argument = load(program.inputs[instruction.index], target, lanes, loaded);
    } else if (instruction.source == Source::Temporary) {
      GPUMAT_EACH_LANE(k) loaded[k] = temporaries[(slot + k) * Spacing];
    }
    const bool reversed = instruction.reversed;
    switch (instruction.op) {
      case Op::Load:
        GPUMAT_EACH_LANE(k) accumulator[k] = argument[k];
        break;
      case Op::Save:
        GPUMAT_EACH_LANE(k) temporaries[(slot + k) * Spacing] = accumulator[k];
        break;
      case Op::Add:
        combine(accumulator, argument, reversed, [](double a, double b) { return a + b; });
        break;
      case Op::Subtract:
        combine(accumulator, argument, reversed, [](double a, double b) { return a - b; });
        break;
      case Op::Multiply:
        combine(accumulator, argument, reversed, [](double a, double b) { return a * b; });
        break;
      case Op::Divide:
        combine(accumulator, argument, reversed, [](double a, double b) { return a / b; });
        break;
      case Op::Negate:
        GPUMAT_EACH_LANE(k) accumulator[k] = -accumulator[k];
        break;
      case Op::CheckInteger:
        overflowed |= check_integers(accumulator, lanes.count);
        break;
    }
  }

  if (target.out.type == Type::Double) {
    scatter(accumulator, lanes, static_cast<double*>(target.out.data), target.out.ld);
  } else {
    scatter(accumulator, lanes, static_cast<int*>(target.out.data), target.out.ld);
  }
  return overflowed;
}

}  // namespace gpumat
