// The functions of dpctl's C interface that we use. dpctl 0.21 and 0.22 both export them, in
// Cython's capsules. Its headers are not used, since they tie a module to one SYCL runtime.
#pragma once

#include "backends/sycl/chain.hpp"

#include <pybind11/pybind11.h>

namespace sel {

class Dpctl {
public:
  // These results are borrowed from the Python object, whose type the caller has checked.
  OpaqueQueue *(*queue_of)(PyObject *queue);
  OpaqueEvent *(*event_of)(PyObject *event);
  // What frees a dpctl.memory object's allocation. Null if another library allocated it.
  const std::shared_ptr<void> *(*allocation_of)(PyObject *memory);

  Dpctl() {
    find(queue_of, "dpctl._sycl_queue", "SyclQueue_GetQueueRef");
    find(event_of, "dpctl._sycl_event", "SyclEvent_GetEventRef");
    find(make_event_, "dpctl._sycl_event", "SyclEvent_Make");
    find(allocation_of, "dpctl.memory._memory", "Memory_GetOpaquePointer");
  }

  // A dpctl.SyclEvent with a copy of `event`.
  pybind11::object wrap(const OpaqueEvent *event) const {
    PyObject *const made = make_event_(event);
    if (!made) throw pybind11::error_already_set();
    return pybind11::reinterpret_steal<pybind11::object>(made);
  }

private:
  template <class Function>
  static void find(Function *&function, const char *module, const char *name) {
    const pybind11::capsule capsule = pybind11::module_::import(module).attr("__pyx_capi__")[name];
    function = reinterpret_cast<Function *>(capsule.get_pointer());
  }

  PyObject *(*make_event_)(const OpaqueEvent *event);
};

} // namespace sel
