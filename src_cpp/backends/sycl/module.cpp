// array_select._sycl: runs array_select._host's plans on dpctl queues. See launch.hpp for its
// parts.
#include "backends/sycl/chain.hpp"
#include "backends/sycl/dpctl.hpp"
#include "backends/sycl/launch.hpp"
#include "bindings/bindings.hpp"
#include "bindings/errors.hpp"
#include "bindings/gil.hpp"
#include "bindings/release.hpp"
#include "core/float_mode.hpp"

#include <cxxabi.h>
#include <dlfcn.h>
#include <pybind11/numpy.h>
#include <utility>

namespace py = pybind11;

namespace sel {
namespace {

// The file of the SYCL runtime that a loaded library is linked to. A process may hold several.
std::string runtime_of(const std::string &library) {
  void *const handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  void *const symbol = handle ? dlsym(handle, "__sycl_register_lib") : nullptr;
  Dl_info found;
  if (!symbol || !dladdr(symbol, &found)) throw py::import_error(library + " uses no SYCL runtime");
  return found.dli_fname;
}

StartChain *load_launcher(const std::string &file) {
  // RTLD_NOW makes a function that the runtime lacks an error here, and not a crash later.
  void *const handle = dlopen(file.c_str(), RTLD_NOW);
  void *const symbol = handle ? dlsym(handle, "sel_start_chain") : nullptr;
  if (!symbol) throw py::import_error(dlerror());
  return reinterpret_cast<StartChain *>(symbol);
}

// Each kernel's SPIR-V, by the type of its launch.
py::dict images() {
  py::dict found;
  for (const Image &image : all_images()) {
    const std::unique_ptr<char, void (*)(void *)> type(
        abi::__cxa_demangle(image.kernel + kKernelPrefix.size(), nullptr, nullptr, nullptr),
        std::free);
    found[type.get()] =
        py::bytes(reinterpret_cast<const char *>(image.begin), image.end - image.begin);
  }
  return found;
}

class Launcher {
public:
  Launcher(const std::string &file, const py::capsule &host_runner)
      : start_chain_(load_launcher(file)),
        run_on_host_(reinterpret_cast<RunOnHost *>(host_runner.get_pointer())) {}

  // Returns the keep-alive and compute events, or None if the work is done already. Queueing it
  // and holding on to its memory are one call, so that no KeyboardInterrupt can come between them.
  py::object submit(py::handle launches, const AddressList &addresses, py::handle queue,
                    const std::vector<py::object> &depends, const py::sequence &owners) const {
    LateRelease::instance().drain();
    std::vector<OpaqueEvent *> events;
    for (const py::object &event : depends) events.push_back(dpctl_.event_of(event.ptr()));
    const std::unique_ptr<Chain> chain(start_chain_(dpctl_.queue_of(queue.ptr()), events));
    try {
      enqueue(*chain, Launches::of(launches), addresses);
      const OpaqueEvent *const compute = chain->last();
      if (!compute) return py::none();
      keep_alive(*chain, owners);
      return py::make_tuple(dpctl_.wrap(chain->last()), dpctl_.wrap(compute));
    } catch (...) {
      wait(*chain); // the caller is about to free what its commands use
      throw;
    }
  }

  // For memory that the queue does not own, and which is therefore waited for.
  void run(py::handle launches, const AddressList &addresses, py::handle queue) const {
    const std::unique_ptr<Chain> chain(start_chain_(dpctl_.queue_of(queue.ptr()), {}));
    try {
      enqueue(*chain, Launches::of(launches), addresses);
    } catch (...) {
      wait(*chain);
      throw;
    }
    wait(*chain);
  }

private:
  // Neighbouring host plans go to another thread as one piece of work.
  void enqueue(Chain &chain, const Launches &launches, Addresses addresses) const {
    const gil::Released released;
    std::vector<std::pair<Plan, Buffers>> pending;
    const auto hand_over = [&] {
      if (pending.empty()) return;
      chain.host_work([run = run_on_host_, plans = std::exchange(pending, {})] {
        for (const auto &[plan, buffers] : plans) run(plan, buffers);
      });
    };
    for (const Launch &launch : launches.all) {
      const Buffers buffers = launch.buffers(addresses);
      if (!launch.plan.on_host()) {
        hand_over();
        const DefaultFloatMode mode; // a launch works out some of its kernels' constants
        Sycl<Chain> backend{chain};
        dispatch(backend, launch.plan, buffers);
      } else if (launch.plan.brief && pending.empty() && chain.is_idle()) {
        run_on_host_(launch.plan, buffers); // handing it to another thread would take longer
      } else {
        pending.emplace_back(launch.plan, buffers);
      }
    }
    hand_over();
  }

  // Adds a task that holds the arrays' memory. It shares dpctl's own allocations, which takes no
  // GIL. Other memory is held by its Python object.
  void keep_alive(Chain &chain, const py::sequence &arrays) const {
    std::vector<std::shared_ptr<void>> allocations;
    std::vector<py::handle> foreign;
    for (const py::object array : arrays) {
      py::object memory = py::getattr(array, "usm_data", array); // a workspace is bare memory
      const bool is_usm = !py::isinstance<py::array>(memory);
      if (const auto *allocation = is_usm ? dpctl_.allocation_of(memory.ptr()) : nullptr) {
        allocations.push_back(*allocation);
      } else {
        foreign.push_back(memory.release());
      }
    }
    const gil::Released released;
    chain.host_task([allocations = std::move(allocations), foreign = std::move(foreign)] {
      if (!foreign.empty()) LateRelease::instance().add(foreign);
    });
  }

  static void wait(Chain &chain) {
    const gil::Released released;
    chain.wait();
  }

  StartChain *start_chain_;
  RunOnHost *run_on_host_;
  Dpctl dpctl_;
};

} // namespace
} // namespace sel

PYBIND11_MODULE(_sycl, module) {
  using namespace sel;
  gil::prepare_for_exit();
  LateRelease::prepare_for_exit();
  translate_thread_errors();
  module.def("runtime_of", runtime_of);
  module.def("images", images);
  py::class_<Launcher>(module, "Launcher", py::module_local())
      .def(py::init<const std::string &, const py::capsule &>())
      .def("submit", &Launcher::submit)
      .def("run", &Launcher::run);
  module.attr("compiler") = "DPC++ " SEL_STRING(__INTEL_LLVM_COMPILER);
}
