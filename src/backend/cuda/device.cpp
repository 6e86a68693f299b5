// Finding the card, starting the libraries on it, and describing both.

#include <string>

#include "backend/cuda/cuda_backend.h"
#include "backend/cuda/kernels.h"
#include "base/error.h"

namespace gpumat {

std::unique_ptr<Backend> make_cuda_backend() { return std::make_unique<cuda::CudaBackend>(); }

namespace cuda {
namespace {

std::string cuda_version(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

template <class Query>
std::string library_version(Query query) {
  std::string version;
  for (const libraryPropertyType field : {MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL}) {
    int number = 0;
    check(query(field, &number), "read a library's version");
    version += (version.empty() ? "" : ".") + std::to_string(number);
  }
  return version;
}

int driver_version() {
  int version = 0;  // stays zero when there is no driver
  cudaDriverGetVersion(&version);
  return version;
}

std::string capability(const cudaDeviceProp& card) {
  return std::to_string(card.major) + "." + std::to_string(card.minor);
}

cudaDeviceProp open_card() {
  if (driver_version() == 0) throw Error(ErrorKind::Backend, "no NVIDIA driver was found");
  cudaDeviceProp card{};
  cudaError_t status = cudaGetDeviceProperties(&card, 0);
  if (status == cudaSuccess) status = load_kernels();
  switch (status) {
    case cudaSuccess:
      return card;
    case cudaErrorInsufficientDriver:
      throw Error(ErrorKind::Backend,
                  "the NVIDIA driver supports CUDA " + cuda_version(driver_version()) +
                      ", but gpumat was built with " + cuda_version(CUDART_VERSION));
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorInvalidDeviceFunction:
    case cudaErrorUnsupportedPtxVersion:
      throw Error(ErrorKind::Backend, std::string("gpumat was not compiled for the ") + card.name +
                                          " (compute capability " + capability(card) +
                                          "); reinstall it on this machine");
    default:
      throw Error(ErrorKind::Backend,
                  std::string("CUDA did not start: ") + cudaGetErrorString(status));
  }
}

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  return stream;
}

// Some drivers (Windows TCC, older WSL2) have no pools, and allocate() does without.
cudaMemPool_t new_pool() {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  cudaMemPool_t pool = nullptr;
  if (cudaMemPoolCreate(&pool, &properties) != cudaSuccess) {
    cudaGetLastError();
    return nullptr;
  }
  // By default every wait would hand freed memory back, to be mapped again at the next allocation.
  std::uint64_t kept = UINT64_MAX;
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept), "set up the pool");
  return pool;
}

void* new_memory(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "allocate a workspace");
  return memory;
}

// With unified addressing, which every 64-bit process has, the device uses the host's pointer.
void* new_mapped_memory(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, bytes, cudaHostAllocMapped), "allocate host memory");
  return memory;
}

}  // namespace

CudaBackend::CudaBackend()
    : card_(open_card()),
      stream_(new_stream()),
      pool_(new_pool()),
      report_(new_memory(sizeof(double))),
      mailbox_(new_mapped_memory(kMailboxBytes + sizeof(int))),
      transfers_(stream_.get()) {
  cublasHandle_t blas = nullptr;
  check(cublasCreate(&blas), "start cuBLAS");
  blas_.reset(blas);
  check(cublasSetStream(blas, stream_.get()), "start cuBLAS");
  // The sizes that NVIDIA advises. Setting the stream discards a workspace, so that comes first.
  const std::size_t workspace_bytes = (card_.major >= 9 ? 32 : 4) * kMiB;
  static_assert(kScratchBytes <= 4 * kMiB);
  scratch_.reset(new_memory(workspace_bytes));
  check(cublasSetWorkspace(blas, scratch_.get(), workspace_bytes), "start cuBLAS");
  gemm_plans_ = {stream_.get(), scratch_.get(), workspace_bytes};

  cusolverDnHandle_t solver = nullptr;
  check(cusolverDnCreate(&solver), "start cuSOLVER");
  solver_.reset(solver);
  check(cusolverDnSetStream(solver, stream_.get()), "start cuSOLVER");
  cusolverDnParams_t options = nullptr;
  check(cusolverDnCreateParams(&options), "start cuSOLVER");
  solver_options_.reset(options);

  libraries_ = {stream_.get(), blas, solver, options, card_.multiProcessorCount, report_.get()};
  qr_ = make_qr(libraries_);
  spectral_ = make_spectral(libraries_);
}

BackendTraits CudaBackend::traits() const {
  return {"cuda",
          /*survives_fork=*/false,
          /*keeps_freed_memory=*/true,
          /*has_slow_functions=*/false,
          /*tolerated_garbage=*/256 * kMiB,
          /*most_garbage=*/SIZE_MAX};
}

Description CudaBackend::describe() const {
  int runtime = 0;
  check(cudaRuntimeGetVersion(&runtime), "read its version");
  return {{"device", card_.name},
          {"compute_capability", capability(card_)},
          {"device_memory", format_bytes(static_cast<double>(card_.totalGlobalMem))},
          {"cuda_driver", cuda_version(driver_version())},
          {"cuda_runtime", cuda_version(runtime)},
          {"cublas", library_version(cublasGetProperty)},
          {"cusolver", library_version(cusolverGetProperty)}};
}

bool CudaBackend::busy() {
  const cudaError_t status = cudaStreamQuery(stream_.get());
  if (status == cudaErrorNotReady) return true;
  check(status, "finish queued work");
  return false;
}

void CudaBackend::wait() { check(cudaStreamSynchronize(stream_.get()), "finish queued work"); }

}  // namespace cuda
}  // namespace gpumat
