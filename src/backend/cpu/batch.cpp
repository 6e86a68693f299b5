// A loop over LAPACK, by way of the back end's routines for one matrix.

#include "backend/batch.h"

#include <algorithm>
#include <cmath>

#include "backend/cpu/cpu_backend.h"

namespace gpumat {
namespace {

void copy_page(const View& from, const View& to) {
  for (Index col = 0; col < from.shape.cols; ++col) {
    std::copy_n(from.doubles() + col * from.ld, from.shape.rows, to.doubles() + col * to.ld);
  }
}

void write_sides(const Systems& systems, Index page) {
  const View x = systems.x[page];
  if (systems.b.first.data != nullptr) return copy_page(systems.b[page], x);
  for (Index col = 0; col < x.shape.cols; ++col) {
    std::fill_n(x.doubles() + col * x.ld, x.shape.rows, 0.0);
    x.doubles()[col * (x.ld + 1)] = 1;
  }
}

// Some BLAS multiply by a pivot's reciprocal, which overflows if it is subnormal.
Verdict judge_pivots(const View& a) {
  Verdict verdict = Verdict::Clear;
  for (Index at = 0; at < a.shape.rows; ++at) {
    const double pivot = a.doubles()[at * (a.ld + 1)];
    if (pivot == 0) {
      verdict = Verdict::Failed;
    } else if (!std::isnormal(pivot)) {
      return Verdict::Unfinished;
    }
  }
  return verdict;
}

template <class Work>
void for_each_page(Index count, Verdicts verdicts, Work work) {
  for (Index page = 0; page < count; ++page) {
    const Verdict verdict = work(page);
    verdicts.each[page] = static_cast<int>(verdict);
    if (verdict != Verdict::Clear) *verdicts.any = 1;
  }
}

// Room for one page's factorisation.
struct Factors {
  View lu;
  View probes;
  View pivots;

  Factors(Index order, Index probe_count, const Workspace& workspace) {
    const Shape all{order, order + probe_count + 1};
    const View memory{workspace(all.size() * sizeof(double)), Type::Double, all, order};
    lu = memory.block({0, 0, {order, order}});
    probes = memory.block({0, order, {order, probe_count}});
    pivots = memory.block({0, order + probe_count, {order, 1}});
    pivots.type = Type::Integer;
  }
};

class CpuBatch final : public BatchRoutines {
 public:
  explicit CpuBatch(Backend& backend) : backend_(backend) {}

  // From about here, a page outlasts the work of treating it as a single matrix.
  Index largest_order() const override { return 1024; }
  // The workspace is that of one page, however many there are.
  Index pages_at_once(Index /*order*/) const override { return INT_MAX; }

  void solve(const Systems& systems, Verdicts verdicts, const Workspace& workspace) override {
    const Factors factors(systems.a.shape().rows, systems.probes.shape.cols, workspace);
    for_each_page(systems.x.count, verdicts, [&](Index page) {
      const double norm = backend_.norm1(systems.a[page], Part::All);
      const Verdict verdict = factorise(systems.a[page], norm, factors, workspace);
      if (verdict != Verdict::Clear) return verdict;
      write_sides(systems, page);
      solve_with(factors, systems.x[page]);
      if (std::isinf(systems.limit)) return Verdict::Clear;
      copy_page(systems.probes, factors.probes);
      solve_with(factors, factors.probes);
      const View gauge = systems.b.first.data == nullptr ? systems.x[page] : factors.probes;
      const bool is_within = norm * backend_.norm1(gauge, Part::All) <= systems.limit;
      return is_within ? Verdict::Clear : Verdict::Suspect;
    });
  }

  void substitute(const Systems& systems, Part part, bool transposed, Verdicts verdicts,
                  const Workspace& /*workspace*/) override {
    for_each_page(systems.x.count, verdicts, [&](Index page) {
      const View a = systems.a[page];
      if (!std::isfinite(backend_.norm1(a, part))) return Verdict::Unfinished;
      const Verdict verdict = judge_pivots(a);
      if (verdict != Verdict::Clear) return verdict;
      write_sides(systems, page);
      backend_.trsm({{a, transposed}, part}, {systems.x[page]});
      return Verdict::Clear;
    });
  }

  void determinant(const Pages& a, double* logarithms, int* signs, Verdicts verdicts,
                   const Workspace& workspace) override {
    const Factors factors(a.shape().rows, 0, workspace);
    const auto* swaps = static_cast<const int*>(factors.pivots.data);
    for_each_page(a.count, verdicts, [&](Index page) {
      const double norm = backend_.norm1(a[page], Part::All);
      const Verdict verdict = factorise(a[page], norm, factors, workspace);
      if (verdict == Verdict::Unfinished) return verdict;
      double logarithm = 0;
      bool is_negative = false;
      for (Index at = 0; at < a.shape().rows; ++at) {
        const double pivot = factors.lu.doubles()[at * (factors.lu.ld + 1)];
        logarithm += std::log(std::abs(pivot));
        is_negative ^= (swaps[at] != 0) != (pivot < 0);
      }
      logarithms[page] = logarithm;
      signs[page] = is_negative && verdict == Verdict::Clear ? -1 : 1;
      return Verdict::Clear;
    });
  }

  void cholesky(const Pages& a, const Pages& r, Verdicts verdicts) override {
    for_each_page(r.count, verdicts, [&](Index page) {
      if (!std::isfinite(backend_.norm1(a[page], Part::Upper))) return Verdict::Unfinished;
      copy_page(a[page], r[page]);
      backend_.keep_triangle(r[page], Part::Upper);
      return backend_.potrf(r[page], Part::Upper, {}) > 0 ? Verdict::Failed : Verdict::Clear;
    });
  }

 private:
  Verdict factorise(const View& a, double norm, const Factors& factors,
                    const Workspace& workspace) {
    if (!std::isfinite(norm)) return Verdict::Unfinished;
    copy_page(a, factors.lu);
    backend_.getrf(factors.lu, factors.pivots, workspace);
    return judge_pivots(factors.lu);
  }

  void solve_with(const Factors& factors, const View& b) {
    if (b.shape.empty()) return;
    backend_.laswp(b, factors.pivots);
    backend_.trsm({{factors.lu}, Part::Lower, true}, {b});
    backend_.trsm({{factors.lu}, Part::Upper}, {b});
  }

  Backend& backend_;
};

}  // namespace

std::unique_ptr<BatchRoutines> make_cpu_batch(Backend& backend) {
  return std::make_unique<CpuBatch>(backend);
}

}  // namespace gpumat
