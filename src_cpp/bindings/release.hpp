// Drops Python references for a thread of the SYCL or CUDA runtime, which must never wait for the
// GIL: the GIL's holder may be in a call that waits for that thread.
#pragma once

#include <mutex>
#include <pybind11/pybind11.h>
#include <utility>
#include <vector>

namespace sel {

class LateRelease {
public:
  // Never destroyed, since the runtime's threads outlive main.
  static LateRelease &instance() {
    static LateRelease &release = *new LateRelease;
    return release;
  }

  // From any thread. Python's main thread drains them soon, unless it is blocked.
  void add(const std::vector<pybind11::handle> &objects) {
    const std::lock_guard lock(mutex_);
    if (closed_) return;
    const auto drain_all = [](void *) {
      instance().drain();
      return 0;
    };
    if (objects_.empty()) Py_AddPendingCall(drain_all, nullptr);
    objects_.insert(objects_.end(), objects.begin(), objects.end());
  }

  // With the GIL.
  void drain() {
    std::unique_lock lock(mutex_);
    const std::vector<pybind11::handle> objects = std::exchange(objects_, {});
    lock.unlock();
    for (const pybind11::handle object : objects) object.dec_ref();
  }

  // Each module calls this once. Nothing is released after the interpreter starts to shut down.
  static void prepare_for_exit() {
    pybind11::module_::import("atexit").attr("register")(pybind11::cpp_function([] {
      const std::lock_guard lock(instance().mutex_);
      instance().closed_ = true;
    }));
  }

private:
  std::mutex mutex_;
  std::vector<pybind11::handle> objects_;
  bool closed_ = false;
};

} // namespace sel
