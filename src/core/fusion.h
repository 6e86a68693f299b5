#pragma once

#include "base/program.h"
#include "core/value.h"

namespace gpumat {

// The program that computes a window of a value in one pass. It points into the memory of the
// value's inputs, so it must be run before anything else is allocated, and during a Rewind.
Program compile(Value& x, const Window& window);

// The inputs that read these element for element.
Input input_for(const Oriented& matrix);
Input input_for(const Ramp& ramp);

// The program that copies one input.
Program copying(const Input& input);

}  // namespace gpumat
