// array_select._sycl: runs plans on dpctl queues.
#include "bindings/bindings.hpp"
#include "host/host.hpp"
#include "sycl/launch.hpp"

#include <dpctl4pybind11.hpp>
#include <hwy/targets.h>
#include <pybind11/numpy.h>
#include <pybind11/stl.h>
#include <sys/mman.h>

namespace sel {
namespace {

void run_on_host(const Plan &plan, const Buffers &buffers) {
  Host host{plan.threads};
  dispatch(host, plan, buffers);
}

bool is_complete(const sycl::event &event) {
  return event.get_info<sycl::info::event::command_execution_status>() ==
         sycl::info::event_command_status::complete;
}

// Returns no event if the work is done already.
std::optional<sycl::event> enqueue(const Plan &plan, const Buffers &buffers, sycl::queue &queue,
                                   std::vector<sycl::event> depends) {
  // Handing a small task to another thread takes longer than doing it.
  if (plan.on_host() && plan.brief && std::ranges::all_of(depends, is_complete) &&
      (!queue.is_in_order() || queue.ext_oneapi_empty())) {
    run_on_host(plan, buffers);
    return std::nullopt;
  }
  Sycl backend{queue, std::move(depends)};
  if (plan.on_host()) {
    backend.submit(
        [&](sycl::handler &handler) { handler.host_task([=] { run_on_host(plan, buffers); }); });
    return backend.events[0];
  }
  try {
    dispatch(backend, plan, buffers);
  } catch (...) {
    sycl::event::wait(backend.events); // the caller is about to free what these use
    throw;
  }
  return backend.events[0];
}

// Queueing the work and holding on to its memory are one call, so that no KeyboardInterrupt can
// come between them. Without `owners`, it waits instead.
std::optional<std::pair<sycl::event, sycl::event>>
submit(const Plan &plan, const Addresses &addresses, sycl::queue queue,
       std::vector<sycl::event> depends, const std::vector<py::object> &owners) {
  std::optional<sycl::event> done;
  {
    py::gil_scoped_release released;
    done = enqueue(plan, buffers_at(addresses), queue, std::move(depends));
    if (done && owners.empty()) std::exchange(done, std::nullopt)->wait_and_throw();
  }
  if (!done) return std::nullopt;
  py::object padded[std::tuple_size_v<Addresses>];
  for (size_t i = 0; i < std::size(padded); ++i) padded[i] = owners[least(i, owners.size() - 1)];
  return std::pair{dpctl::utils::keep_args_alive(queue, padded, {*done}), *done};
}

// A fresh allocation is otherwise faulted in 4 KB at a time, which can cost more than the work.
void advise_huge_pages(std::uintptr_t address, i64 bytes) {
  if (bytes < 4 << 20) return;
  const std::uintptr_t first = round_up(i64(address), 4096);
  madvise(reinterpret_cast<void *>(first), address + bytes - first, MADV_HUGEPAGE);
}

} // namespace
} // namespace sel

PYBIND11_MODULE(_sycl, module) {
  using namespace sel;
  bind_planner(module);
  module.def("submit", submit);
  module.def("address_of", [](const py::array &array) { return std::uintptr_t(array.data()); });
  module.def("advise_huge_pages", advise_huge_pages);
  module.def(
      "run_on_host",
      [](const Plan &plan, const Addresses &addresses) {
        run_on_host(plan, buffers_at(addresses));
      },
      py::call_guard<py::gil_scoped_release>());
  module.def("use_baseline_simd",
             [](bool baseline) { hwy::DisableTargets(baseline ? HWY_SSE2 - 1 : 0); });
  module.attr("compiler") = "DPC++ " SEL_STRING(__INTEL_LLVM_COMPILER);
}
