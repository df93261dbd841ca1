// The quickest ways to call Python and to read its tuples. A replay has about 200 ns in all.
#pragma once

#include <pybind11/pybind11.h>

namespace sel::replay {

namespace py = pybind11;

inline py::object checked(PyObject *made) {
  if (!made) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(made);
}

// Null if it raised. Python may end a daemon thread in here, and `noexcept` then keeps the
// destructors of our frames from running without the GIL; see bindings/gil.hpp.
inline PyObject *try_call(py::handle function, PyObject *const *arguments,
                          std::size_t count) noexcept {
  return PyObject_Vectorcall(function.ptr(), arguments, count, nullptr);
}

template <class... Arguments> py::object call(py::handle function, const Arguments &...given) {
  PyObject *const arguments[] = {given.ptr()..., nullptr};
  return checked(try_call(function, arguments, sizeof...(given)));
}

inline Py_ssize_t size_of_tuple(py::handle tuple) { return PyTuple_GET_SIZE(tuple.ptr()); }
inline py::handle item(py::handle tuple, Py_ssize_t index) {
  return PyTuple_GET_ITEM(tuple.ptr(), index);
}

inline std::int64_t integer(py::handle number) {
  const std::int64_t value = PyLong_AsLongLong(number.ptr());
  if (value == -1 && PyErr_Occurred()) throw py::error_already_set();
  return value;
}

} // namespace sel::replay
