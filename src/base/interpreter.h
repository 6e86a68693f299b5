#pragma once

// Runs a Program on N elements at a time, so that decoding an instruction costs 1/N an element.
// A CUDA thread and the CPU back end's loop both call run_lanes().

#include "base/program.h"
#include "base/scalar.h"

// Lanes are independent, even where the output is one of the inputs.
#if defined(__CUDA_ARCH__)
#define GPUMAT_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__) || defined(__clang__)  // nvcc's host pass accepts neither form
#define GPUMAT_UNROLL
#else
#define GPUMAT_UNROLL _Pragma("GCC ivdep") _Pragma("GCC unroll 16")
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

// Whether the lanes are one run of memory, which a CPU can work on where it lies. A CUDA thread
// must keep its lanes in registers.
template <int N>
GPUMAT_SHARED bool is_dense([[maybe_unused]] Index step, [[maybe_unused]] const Lanes& lanes) {
#ifdef __CUDA_ARCH__
  return false;
#else
  return step == 1 && lanes.count == N;
#endif
}

template <int N, class T>
GPUMAT_SHARED void gather(const T* data, Index first, Index step, Index period, const Lanes& lanes,
                          double (&into)[N]) {
  if (period > 0) {
    Index at = first % period;
    step %= period;
    GPUMAT_EACH_LANE(k) {
      into[k] = scalar::to_double(data[at]);
      at += step;
      if (at >= period) at -= period;
    }
  } else if (is_dense<N>(step, lanes)) {
    GPUMAT_EACH_LANE(k) into[k] = scalar::to_double(data[first + k]);
  } else {
    GPUMAT_EACH_LANE(k)
    into[k] = scalar::to_double(k < lanes.count ? data[first + k * step] : T{0});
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
    gather(static_cast<const double*>(input.data), first, step, input.period, lanes, into);
  } else {
    gather(static_cast<const int*>(input.data), first, step, input.period, lanes, into);
  }
  return into;
}

template <int N, class T>
GPUMAT_SHARED void scatter(const double* from, const Lanes& lanes, Index step, T* data) {
  if (is_dense<N>(step, lanes)) {
    GPUMAT_EACH_LANE(k) scalar::assign(data[k], from[k]);
  } else {
    GPUMAT_EACH_LANE(k) {
      if (k < lanes.count) scalar::assign(data[k * step], from[k]);
    }
  }
}

template <int N, class Function>
GPUMAT_SHARED void combine(const double* current, const double* argument, bool reversed,
                           double* result, Function function) {
  if (reversed) {
    GPUMAT_EACH_LANE(k) {
      result[k] = scalar::left_if_missing(argument[k], function(argument[k], current[k]));
    }
  } else {
    GPUMAT_EACH_LANE(k) {
      result[k] = scalar::left_if_missing(current[k], function(current[k], argument[k]));
    }
  }
}

template <int N>
GPUMAT_SHARED bool check_integers(const double* current, int count, double* result) {
  std::int64_t overflows = 0;  // as wide as a lane, or the loop would not vectorise
  GPUMAT_EACH_LANE(k) {
    const double number = current[k];
    const bool outside = scalar::overflows_integer(number);
    overflows += static_cast<std::int64_t>(outside && (count == N || k < count));
    result[k] = outside ? scalar::na() : number;
  }
  return overflows > 0;
}

// One step other than Load and Save. Returns whether an integer overflowed.
template <int N>
GPUMAT_SHARED bool compute(Instruction step, const double* current, const double* argument,
                           int count, double* result) {
  const auto binary = [&](auto function) {
    combine<N>(current, argument, step.reversed, result, function);
  };
  switch (step.op) {
    case Op::Add:
      binary([](double a, double b) { return a + b; });
      break;
    case Op::Subtract:
      binary([](double a, double b) { return a - b; });
      break;
    case Op::Multiply:
      binary([](double a, double b) { return a * b; });
      break;
    case Op::Divide:
      binary([](double a, double b) { return a / b; });
      break;
    case Op::Negate:
      GPUMAT_EACH_LANE(k) result[k] = -current[k];
      break;
    case Op::CheckInteger:
      return check_integers<N>(current, count, result);
    case Op::Load:
    case Op::Save:
      break;
  }
  return false;
}

// Lane k of temporary t is temporaries[(t * N + k) * Spacing]. Returns whether an integer
// overflowed.
template <int N, int Spacing>
GPUMAT_SHARED bool run_lanes(const Program& program, const Target& target, const Lanes& lanes,
                             double* temporaries) {
  const View& out = target.out;
  const Index out_first = lanes.row + lanes.col * out.ld;
  const Index out_step = lanes.row_step + lanes.col_step * out.ld;
  const bool ends_in_place = is_dense<N>(out_step, lanes) && out.type == Type::Double;
  double accumulator[N];
  double loaded[N];
  const double* current = accumulator;  // or, on a CPU, an input or the output
  bool overflowed = false;

  for (int at = 0; at < program.length; ++at) {
    const Instruction step = program.code[at];
    const Index slot = Index{step.index} * N;
    if (step.op == Op::Load) {
      current = load(program.inputs[step.index], target, lanes, accumulator);
    } else if (step.op == Op::Save) {
      GPUMAT_EACH_LANE(k) temporaries[(slot + k) * Spacing] = current[k];
    } else {
      const double* argument = loaded;
      if (step.source == Source::Input) {
        argument = load(program.inputs[step.index], target, lanes, loaded);
      } else if (step.source == Source::Temporary) {
        GPUMAT_EACH_LANE(k) loaded[k] = temporaries[(slot + k) * Spacing];
      }
      const bool last = ends_in_place && at == program.length - 1;
      double* result = last ? static_cast<double*>(out.data) + out_first : accumulator;
      overflowed |= compute<N>(step, current, argument, lanes.count, result);
      if (last) return overflowed;
      current = result;
    }
  }

  if (out.type == Type::Double) {
    scatter<N>(current, lanes, out_step, static_cast<double*>(out.data) + out_first);
  } else {
    scatter<N>(current, lanes, out_step, static_cast<int*>(out.data) + out_first);
  }
  return overflowed;
}

}  // namespace gpumat
