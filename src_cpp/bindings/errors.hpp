// C++ errors that mean something else in Python than pybind11 makes of them.
#pragma once

#include <pybind11/pybind11.h>
#include <system_error>

namespace sel {

// A thread needs a stack, so one that cannot start is a MemoryError.
inline void translate_thread_errors() {
  pybind11::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(thrown);
    } catch (const std::system_error &error) {
      if (error.code() != std::errc::resource_unavailable_try_again) throw;
      PyErr_SetString(
          PyExc_MemoryError,
          "array_select cannot start a thread. Raise the limits on memory and threads "
          "(ulimit -v, ulimit -u), or use NumPy arrays with ARRAY_SELECT_NUM_THREADS=1");
    }
  });
}

} // namespace sel
