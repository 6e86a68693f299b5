#pragma once

#include "base/program.h"
#include "core/value.h"

namespace gpumat {

// The program that computes a value in one pass. It points into the memory of the value's inputs,
// so it must be run before anything else is allocated.
Program compile(Value& x);

// The input that reads a matrix element for element.
Input input_for(const Oriented& matrix);

// The program that copies one input.
Program copying(const Input& input);

}  // namespace gpumat
