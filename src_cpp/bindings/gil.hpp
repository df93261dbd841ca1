// Releasing the GIL, in a process that may exit at any moment.
//
// Once the interpreter shuts down, Python before 3.14 ends any other thread that asks for the GIL
// with pthread_exit. That unwinds its stack, which aborts the process at the first destructor. Here
// such a thread sleeps instead, as it does from 3.14 on.
#pragma once

#include <atomic>
#include <cstdlib>
#include <exception>
#include <pthread.h>
#include <pybind11/pybind11.h>
#include <thread>
#include <unistd.h>

// A SYCL build links the newer parts of libstdc++ statically (see cmake/toolchain.py), and those
// call this internal function. The library's definition would bring a private copy of
// std::set_terminate with it, and then soften_terminate would not reach torch.
namespace __cxxabiv1 {
[[noreturn, gnu::used]] inline void __terminate(std::terminate_handler handler) noexcept {
  handler();
  std::abort();
}
} // namespace __cxxabiv1

namespace sel::gil {

// Each module has its own.
inline std::atomic<int> released_threads = 0;

[[noreturn]] inline void sleep_for_good() {
  for (;;) pause();
}

// While it lives, other Python threads run.
class Released {
public:
  Released() {
    ++released_threads;
    state_ = PyEval_SaveThread();
  }
  ~Released() {
    --released_threads;
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      sleep_for_good();
    }
  }
  Released(const Released &) = delete;

private:
  PyThreadState *state_;
};

// The array libraries that allocate our results release the GIL too, and torch's destructor that
// takes it back ends in std::terminate. From now on, that puts only its own thread to sleep.
inline void soften_terminate() {
  static const std::thread::id exiting_thread = std::this_thread::get_id();
  static const std::terminate_handler previous = std::get_terminate();
  std::set_terminate([] {
    const bool is_ended_by_python = !Py_IsInitialized() && !std::current_exception() &&
                                    std::this_thread::get_id() != exiting_thread;
    if (is_ended_by_python) sleep_for_good();
    previous();
  });
}

// Each module calls this once.
inline void prepare_for_exit() {
  // Before the interpreter shuts down.
  pybind11::module_::import("atexit").attr("register")(pybind11::cpp_function(soften_terminate));
  // After it. No call can start any more, and those that run end before the runtimes are destroyed.
  Py_AtExit([] {
    while (released_threads != 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  });
  pthread_atfork(nullptr, nullptr, [] { released_threads = 0; });
}

} // namespace sel::gil
