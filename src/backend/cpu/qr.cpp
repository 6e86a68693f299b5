#include "backend/qr.h"

#include "backend/cpu/cpu_backend.h"

namespace gpumat {

std::unique_ptr<QrRoutines> make_cpu_qr() { return std::make_unique<QrRoutines>(); }

}  // namespace gpumat
