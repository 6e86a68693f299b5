#pragma once

// A value never changes its elements, only its form: it starts as a recipe or as stored data, and
// a recipe becomes stored data when something needs it. Recipes refer to other values, and so make
// up the deferred graph.

#include <memory>
#include <variant>

#include "base/program.h"
#include "core/matrix.h"

namespace gpumat {

class Value;
using ValuePtr = std::shared_ptr<Value>;

struct Constant {
  double number;
};

struct Transposed {
  ValuePtr source;
};

// A stored column, repeated as R recycles it.
struct Recycled {
  ValuePtr source;
};

struct Elementwise {
  Op op;
  ValuePtr left;
  ValuePtr right;  // null for a unary operation
};

// Upper bounds on what running a value as part of a program takes.
struct Cost {
  int inputs = 1;
  int steps = 0;
  double bytes_held = 0;
};

class Value {
 public:
  using Form = std::variant<Matrix, Constant, Transposed, Recycled, Elementwise>;

  explicit Value(const Matrix& matrix) : type_(matrix.view().type), shape_(matrix.shape()) {
    become(matrix);
  }
  Value(Type type, Shape shape, Form form, Cost cost)
      : type_(type), shape_(shape), form_(std::move(form)), cost_(cost) {}

  Type type() const { return type_; }
  Shape shape() const { return shape_; }
  const Cost& cost() const { return cost_; }

  // Null if the value has another form. Any allocation may change the form.
  template <class T>
  const T* as() const {
    return std::get_if<T>(&form_);
  }

  // Drops the recipe, and with it the hold on its inputs.
  void become(const Matrix& matrix) {
    form_ = matrix;
    cost_ = {1, 0, bytes_of(type_, shape_)};
  }

  // Whether the recipe has been run without its result being kept.
  bool has_run() const { return has_run_; }
  void mark_run() { has_run_ = true; }

 private:
  Type type_;
  Shape shape_;
  Form form_{Constant{0}};
  Cost cost_;
  bool has_run_ = false;
};

inline ValuePtr stored(const Matrix& matrix) { return std::make_shared<Value>(matrix); }

}  // namespace gpumat
