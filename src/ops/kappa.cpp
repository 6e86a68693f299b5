#include "ops/kappa.h"

#include "backend/qr.h"
#include "core/evaluate.h"
#include "core/graph.h"
#include "core/runtime.h"
#include "core/transfer.h"
#include "ops/finite.h"

namespace gpumat {

std::optional<double> linpack_condition(const ValuePtr& x, Part part) {
  const Matrix matrix = store(*converted(x, Type::Double));
  const View& a = matrix.view();
  if (!is_finite(a)) return std::nullopt;
  const double norm = backend().norm1(a, part);
  if (norm == 0) return HUGE_VAL;

  const Index order = a.shape.rows;
  const Matrix work = Matrix::allocate(Type::Double, {order, 1});
  const View mail = mailbox(Type::Double, {1, 1});
  const Index step = part == Part::Upper ? 1 : -1;
  const double* corner = a.doubles() + (part == Part::Upper ? 0 : (order - 1) * (a.ld + 1));
  backend().qr().estimate_growth(
      {corner, step, step * a.ld, order, work.view().doubles(), mail.doubles()});
  double reciprocal = 0;
  collect_mail(mail, &reciprocal);
  return norm / reciprocal;
}

}  // namespace gpumat
