// array_select._cuda: runs plans on CUDA streams.
#include "backends/cuda/launch.cuh"

#include "bindings/bindings.hpp"
#include "bindings/gil.hpp"
#include "bindings/release.hpp"
#include "core/float_mode.hpp"

namespace sel {
namespace {

// Makes a device current, and gives the caller's back afterwards.
class OnDevice {
public:
  explicit OnDevice(int ordinal) : ordinal_(ordinal) {
    check(cudaGetDevice(&previous_));
    if (previous_ != ordinal_) check(cudaSetDevice(ordinal_));
  }
  ~OnDevice() {
    if (previous_ != ordinal_) cudaSetDevice(previous_);
  }

private:
  int ordinal_;
  int previous_;
};

void run_launches(const Submission &submission, Addresses addresses, int ordinal,
                  std::uintptr_t stream) {
  const DefaultFloatMode mode; // a launch works out some of its kernels' constants
  const OnDevice current(ordinal);
  Cuda backend{reinterpret_cast<cudaStream_t>(stream)};
  for (const Launch &launch : static_cast<const Launches &>(submission).all)
    dispatch(backend, launch.plan, launch.buffers(addresses));
}

void submit(pybind11::handle launches, const AddressList &addresses, int ordinal,
            std::uintptr_t stream) {
  const Submission &submission = Submission::of(launches);
  const gil::Released released;
  run_launches(submission, addresses, ordinal, stream);
}

// If the stream is being captured, its graph keeps `owners` alive for as long as it can be
// launched.
void lend_to_graph(const pybind11::iterable &owners, int ordinal, std::uintptr_t stream) {
  if (stream <= std::uintptr_t(cudaStreamLegacy)) return; // that one cannot be captured
  LateRelease::instance().drain();
  const OnDevice current(ordinal);
  cudaStreamCaptureStatus status;
  cudaGraph_t graph;
  check(cudaStreamGetCaptureInfo(reinterpret_cast<cudaStream_t>(stream), &status, nullptr, &graph));
  if (status != cudaStreamCaptureStatusActive) return;

  pybind11::tuple held(owners);
  const auto release = [](void *held) {
    LateRelease::instance().add({static_cast<PyObject *>(held)});
  };
  cudaUserObject_t object;
  check(cudaUserObjectCreate(&object, held.ptr(), release, 1, cudaUserObjectNoDestructorSync));
  held.release();
  check(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
}

// The name, the number of multiprocessors and the compute capability of each device. There are none
// without a driver, or with one that is too old for our CUDA runtime.
auto devices() {
  std::vector<std::tuple<std::string, int, std::pair<int, int>>> found;
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess) return found;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    cudaDeviceProp properties;
    check(cudaGetDeviceProperties(&properties, ordinal));
    found.emplace_back(properties.name, properties.multiProcessorCount,
                       std::pair(properties.major, properties.minor));
  }
  return found;
}

// The major release of CUDA that the driver supports, or 0 without one.
int driver_release() {
  int version = 0;
  check(cudaDriverGetVersion(&version));
  return version / 1000;
}

} // namespace
} // namespace sel

PYBIND11_MODULE(_cuda, m) {
  using namespace sel;
  gil::prepare_for_exit();
  LateRelease::prepare_for_exit();
  bind_planner(m, {.on_stream = run_launches});
  m.def("lend_to_graph", lend_to_graph);
  m.def("submit", submit);
  m.def("devices", devices);
  m.def("driver_release", driver_release);
  m.attr("runtime_release") = CUDART_VERSION / 1000;
  m.attr("compiler") =
      "nvcc " SEL_STRING(__CUDACC_VER_MAJOR__) "." SEL_STRING(__CUDACC_VER_MINOR__);
}
