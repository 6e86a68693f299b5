#include "ops/batch_subset.h"

#include <numeric>

#include "core/evaluate.h"
#include "core/fusion.h"
#include "core/runtime.h"
#include "core/selection.h"
#include "core/transfer.h"
#include "ops/batch_chunks.h"

namespace gpumat {
namespace {

// Of the pages side by side.
Selection columns_of(Shape page, const PageList& pages) {
  std::vector<double> columns(pages.size() * page.cols);
  auto next = columns.begin();
  for (const Index at : pages) {
    std::iota(next, next + page.cols, static_cast<double>(at * page.cols + 1));
    next += page.cols;
  }
  const auto count = static_cast<Index>(columns.size());
  return {{page.rows}, {count, 0, 1, store(*upload(columns.data(), Type::Double, {count, 1}))}};
}

}  // namespace

void in_groups(const PageList& pages, double bytes_per_page,
               const std::function<void(const PageList&)>& work) {
  // The host may hold a copy of a group.
  const auto most = static_cast<Index>(256.0 * kMiB / bytes_per_page) + 1;
  for (auto next = pages.begin(); next != pages.end();) {
    const Index count = pages_that_fit(std::min<Index>(pages.end() - next, most), bytes_per_page);
    work({next, next + count});
    next += count;
  }
}

Matrix gather_pages(const Pages& from, const PageList& pages) {
  const Selection columns = columns_of(from.shape(), pages);
  Matrix result = Matrix::allocate(Type::Double, columns.shape());
  backend().gather(columns.in(side_by_side(from)), result.view());
  return result;
}

void blank_pages(const Pages& in, const PageList& pages) {
  if (in.shape().empty()) return;
  in_groups(pages, bytes_of(Type::Double, {in.shape().cols, 1}), [&](const PageList& group) {
    backend().scatter(columns_of(in.shape(), group).in(side_by_side(in)),
                      input_for(Ramp{scalar::na(), 0, 0}), {});
  });
}

}  // namespace gpumat
