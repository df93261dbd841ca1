// array_select._host: the planner, and the strategies for CPUs. It links no SYCL library.
#include "backends/host/host.hpp"
#include "backends/host/targets.hpp"
#include "bindings/bindings.hpp"
#include "bindings/errors.hpp"
#include "bindings/gil.hpp"
#include "bindings/huge_pages.hpp"
#include "bindings/weights.hpp"
#include "core/float_mode.hpp"
#include "planner/dispatch.hpp"
#include "primitives/cpu/threads.hpp"

#include <optional>
#include <pybind11/stl.h>
#include <string>

namespace py = pybind11;

namespace sel {
namespace {

void run_on_host(const Plan &plan, const Buffers &buffers) {
  const auto run = [&] {
    const DefaultFloatMode mode;
    Host host;
    dispatch(host, plan, buffers);
  };
  if (has_deep_stack()) return run();
  run_on_deep_stack(run);
}

void run_launches(const Submission &submission, Addresses addresses) {
  for (const Launch &launch : static_cast<const Launches &>(submission).all)
    run_on_host(launch.plan, launch.buffers(addresses));
}

// Runs all of the launches; or none, and returns false, if one of them is of kernels.
bool submit(py::handle launches, const AddressList &addresses) {
  const Submission &submission = Submission::of(launches);
  const gil::Released released;
  if (submission.run.on_host) submission.run.on_host(submission, addresses);
  return submission.run.on_host;
}

// The names of those that this CPU has, the best first.
py::list instruction_sets() {
  py::list names;
  for (const InstructionSet &set : kInstructionSets) {
    if (hwy::SupportedTargets() & set.target) names.append(set.name);
  }
  return names;
}

// For tests and timings: keeps our code and Highway's sort from any better set. None lifts that.
void limit_instruction_set(const std::optional<std::string> &name) {
  if (!name) return hwy::DisableTargets(0);
  for (const InstructionSet &set : kInstructionSets) {
    if (set.name == *name) return hwy::DisableTargets(set.target - 1);
  }
  throw py::value_error("no such instruction set: " + *name);
}

// For benchmarks/cores.py: the planned threads and the batches' seconds, for each step of a call.
py::list timed_steps_of(const py::function &call) {
  py::list steps;
  for (const TimedStep &step : time_steps([&] { call(); }))
    steps.append(py::make_tuple(step.threads, step.seconds));
  return steps;
}

} // namespace
} // namespace sel

PYBIND11_MODULE(_host, module) {
  using namespace sel;
  gil::prepare_for_exit();
  translate_thread_errors();
  bind_planner(module, {.on_host = run_launches});
  bind_weights(module);
  module.def("submit", submit);
  module.def("prepare_workers", prepare_workers);
  module.def("has_workers", has_workers);
  module.def("limit_threads", limit_threads);
  module.def("advise_huge_pages", advise_huge_pages);
  module.def("limit_instruction_set", limit_instruction_set);
  module.def("time_steps", timed_steps_of);
  module.attr("huge_page_bytes") = kHugePageBytes;
  module.attr("instruction_sets") = instruction_sets();
  RunOnHost *const runner = run_on_host;
  module.attr("runner") = py::capsule(reinterpret_cast<void *>(runner));
  module.attr("compiler") = SEL_COMPILER;
}
