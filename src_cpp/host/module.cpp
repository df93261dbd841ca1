// array_select._host: the planner, and the strategies for CPUs. It links no SYCL library.
#include "bindings/bindings.hpp"
#include "bindings/errors.hpp"
#include "bindings/gil.hpp"
#include "core/float_mode.hpp"
#include "host/host.hpp"
#include "simd/threads.hpp"

#include <hwy/targets.h>
#include <pybind11/numpy.h>
#include <sys/mman.h>

namespace py = pybind11;

namespace sel {
namespace {

void run_on_host(const Plan &plan, const Buffers &buffers) {
  const DefaultFloatMode mode;
  Host host;
  dispatch(host, plan, buffers);
}

// Runs all of the launches; or none, and returns false, if one of them is of kernels.
bool submit(const Launches &launches, const Addresses &addresses) {
  if (!launches.on_host()) return false;
  const gil::Released released;
  for (const Launch &launch : launches.all) run_on_host(launch.plan, launch.buffers(addresses));
  return true;
}

// A fresh allocation is otherwise faulted in 4 KB at a time, which can cost more than the work.
void advise_huge_pages(std::uintptr_t address, i64 bytes) {
  if (bytes < kHugePageBytes) return;
  const std::uintptr_t first = round_up(i64(address), 4096);
  madvise(reinterpret_cast<void *>(first), address + bytes - first, MADV_HUGEPAGE);
}

} // namespace
} // namespace sel

PYBIND11_MODULE(_host, module) {
  using namespace sel;
  gil::prepare_for_exit();
  translate_thread_errors();
  bind_planner(module);
  module.def("submit", submit);
  module.def("prepare_workers", prepare_workers);
  module.def("address_of", [](const py::array &array) { return std::uintptr_t(array.data()); });
  module.def("advise_huge_pages", advise_huge_pages);
  module.def("use_baseline_simd",
             [](bool baseline) { hwy::DisableTargets(baseline ? HWY_SSE2 - 1 : 0); });
  RunOnHost *const runner = run_on_host;
  module.attr("runner") = py::capsule(reinterpret_cast<void *>(runner));
  module.attr("compiler") = SEL_COMPILER;
}
