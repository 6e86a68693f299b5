#include "ops/product.h"

#include "core/evaluate.h"
#include "core/runtime.h"
#include "ops/steps.h"

namespace gpumat {
namespace {

// Multiplications from which the even-sized kernels repay clearing the padding.
constexpr double kMinEvenVolume = 4e8;

struct Factors {
  Oriented a;
  Oriented b;
  View c;
};

View last_column(const Oriented& x) {
  const auto [rows, cols] = x.view.shape;
  return x.view.block(x.transposed ? Window{rows - 1, 0, {1, cols}}
                                   : Window{0, cols - 1, {rows, 1}});
}

// cuBLAS's fastest double kernels need all three dimensions even, and odd ones lose up to a third.
// Extra rows and columns of the result land in its padding; an extra inner index must add zero.
Factors evened(const BlasOperand& a, const BlasOperand& b, const Matrix& c, bool symmetric) {
  const auto [rows, inner] = a.oriented().shape();
  const auto even_a = a.matrix.even_view();
  const auto even_b = b.matrix.even_view();
  const auto even_c = c.even_view();
  const double volume = static_cast<double>(c.shape().size()) * static_cast<double>(inner);
  if (volume < kMinEvenVolume || !even_a || !even_b || !even_c) {
    return {a.oriented(), b.oriented(), c.view()};
  }
  const Factors even{{*even_a, a.transposed}, {*even_b, b.transposed}, *even_c};
  const View extra_inner = last_column(even.a);
  if (symmetric && rows % 2 == 1) {
    // syrk may look at the elements to choose its route, which leftovers must not sway.
    const View extra_row = last_column(even.a.flipped());
    backend().clear(extra_row, inner % 2 == 1 ? extra_inner : extra_row);
  } else if (inner % 2 == 1) {
    backend().clear(extra_inner, last_column(even.b.flipped()));
  }
  return even;
}

bool is_transpose_of(const ValuePtr& x, const ValuePtr& y) {
  const auto* inner = x->as<Transposed>();
  return inner != nullptr && inner->source == y;
}

}  // namespace

ValuePtr product(const ValuePtr& left, const ValuePtr& right) {
  const bool symmetric = is_transpose_of(left, right) || is_transpose_of(right, left);
  const Matrix result = Matrix::allocate(Type::Double, {left->shape().rows, right->shape().cols});
  if (result.shape().empty() || left->shape().cols == 0) {
    fill(result.view(), 0);
    return stored(result);
  }

  const BlasOperand a = blas_operand(left);
  const BlasOperand b = symmetric ? BlasOperand{a.matrix, !a.transposed} : blas_operand(right);
  const Factors factors = evened(a, b, result, symmetric);
  if (symmetric && result.shape().rows > 1) {
    multiply_by_transpose(factors.a, factors.c, Part::Lower, Into::Replace);
    backend().mirror_lower(pages_of(result.view(), 1));
  } else {
    backend().gemm(factors.a, factors.b, factors.c, Into::Replace);
  }
  return stored(result);
}

}  // namespace gpumat
