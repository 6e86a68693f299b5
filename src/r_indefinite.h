#pragma once

#include <Rversion.h>

#include <string>

#include "base/error.h"
#include "base/types.h"

namespace gpumat::r {

// The error of chol(), whose wording depends on R's version.
inline Error indefinite(Index failed_minor) {
  const char* quality = R_VERSION < R_Version(4, 3, 0) ? "positive definite" : "positive";
  return {ErrorKind::Indefinite,
          "the leading minor of order " + std::to_string(failed_minor) + " is not " + quality};
}

}  // namespace gpumat::r
