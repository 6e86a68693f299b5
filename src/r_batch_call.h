#pragma once

// What the batch_*() functions share: their arguments and results as R objects, the progress
// messages, and the error that names the failed pages.

#include <Rcpp.h>

#include <chrono>
#include <optional>
#include <vector>

#include "ops/batch.h"
#include "r_margins.h"

namespace gpumat::r {

// An array, a list of matrices, or a matrix or vector that serves as every page.
struct BatchArgument {
  BatchArgument(SEXP x, const char* name);

  bool is_single() const { return rank < 3; }
  bool is_vector() const { return rank < 2; }
  // A vector's names are not those of a margin.
  Margin margin(int which) const { return is_vector() ? Margin{} : margin_of(object, which); }

  const char* name;
  SEXP object;
  std::optional<Rcpp::RObject> converted;  // keeps the object, if it is not the caller's
  int rank;
  Shape page;  // a vector is a column, until the caller decides otherwise
  Index count;
};

[[noreturn]] void refuse(const std::string& message);
// As "3 x 4".
std::string describe(Shape shape);
bool flag_of(SEXP x, const char* name);
// Whether `on_failure` asks for NA.
bool tolerates_failure(SEXP on_failure);

class BatchCall {
 public:
  // The arguments must outlive the call. `b` may be null.
  BatchCall(const BatchArgument& a, const BatchArgument* b);
  BatchCall(const BatchCall&) = delete;
  BatchCall& operator=(const BatchCall&) = delete;

  // How a result's pages appear: in an array, as the columns of a matrix, or in a vector.
  enum class Form : std::uint8_t { Array, Columns, Numbers };

  void add_result(Form form, Shape page, Type type = Type::Double);
  const Batch& batch() const { return batch_; }

  // `f` is a function of a page of each argument, which returns a list with a page of each result.
  BaseRoute base_route(SEXP f) const;

  // Raises an error of that kind if any page has failed.
  void check(const Failures& failures, const char* kind) const;

  // Once it has been computed. Not protected.
  SEXP result(std::size_t which, const Margin& rows = {}, const Margin& cols = {}) const;

 private:
  struct Result {
    Form form;
    std::optional<Matrix> on_device;
    std::optional<Rcpp::RObject> on_host;
  };

  void report(Index done);

  Batch batch_;
  bool is_on_device_ = false;
  Margin page_names_;
  std::vector<Result> results_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double reported_at_ = 0;  // in seconds
  Index next_report_ = 0;   // in pages
};

}  // namespace gpumat::r
