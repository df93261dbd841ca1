// Releasing and taking the GIL, in a process that may exit at any moment.
//
// Once the interpreter shuts down, Python before 3.14 ends any other thread that asks for the GIL
// with pthread_exit. That unwinds its stack, which aborts the process at the first destructor. Here
// such a thread sleeps instead, as it does from 3.14 on.
#pragma once

#include <atomic>
#include <exception>
#include <pthread.h>
#include <pybind11/pybind11.h>
#include <thread>
#include <unistd.h>

namespace sel::gil {

// Each module has its own.
inline std::atomic<int> released_threads = 0;
inline std::atomic<int> borrowing_threads = 0;
inline std::atomic<bool> exiting = false;

[[noreturn]] inline void sleep_for_good() {
  for (;;) pause();
}

inline void wait_for_none(const std::atomic<int> &threads) {
  while (threads != 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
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

// For a runtime's own thread, which may neither end nor sleep, since the runtime joins it.
// Calls `use` with the GIL, or not at all if the process is exiting.
template <class Use> void borrow(Use use) {
  ++borrowing_threads;
  if (!exiting) {
    const pybind11::gil_scoped_acquire acquired;
    use();
  }
  --borrowing_threads;
}

// The array libraries that allocate our results release the GIL too, and torch's destructor that
// takes it back ends in std::terminate. From now on, that puts only its own thread to sleep.
inline void soften_terminate() {
  static const std::thread::id exiting_thread = std::this_thread::get_id();
  static const std::terminate_handler previous = std::set_terminate([] {
    const bool is_ended_by_python = !Py_IsInitialized() && !std::current_exception() &&
                                    std::this_thread::get_id() != exiting_thread;
    if (is_ended_by_python) sleep_for_good();
    previous();
  });
}

// Each module calls this once.
inline void prepare_for_exit() {
  // Before the interpreter shuts down.
  pybind11::module_::import("atexit").attr("register")(pybind11::cpp_function([] {
    exiting = true;
    soften_terminate();
    const Released released;
    wait_for_none(borrowing_threads);
  }));
  // After it. No call can start any more, and those that run end before the runtimes are destroyed.
  Py_AtExit([] { wait_for_none(released_threads); });
  pthread_atfork(nullptr, nullptr, [] { released_threads = borrowing_threads = 0; });
}

} // namespace sel::gil
