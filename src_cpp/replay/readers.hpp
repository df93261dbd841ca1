// How the values of each Python type are read. array_select/_libraries/readers.py decides that,
// and describes the fields of a TypeReader.
#pragma once

#include "replay/python.hpp"

#include <pybind11/numpy.h>
#include <unordered_map>

namespace sel::replay {

// Two structs of the DLPack 1 standard, as far as they are used here.
struct DlpackTensor {
  void *data;
  std::uint64_t device;
  std::int32_t dimensions;
  std::uint8_t type_code, bits;
  std::uint16_t lanes;
  const std::int64_t *shape, *strides; // the latter in elements
  std::uint64_t byte_offset;

  bool is_complex() const { return type_code == 5; }
  std::uintptr_t address() const { return std::uintptr_t(data) + byte_offset; }
};

struct DlpackTable {
  std::uint32_t major_version, minor_version;
  void *earlier_version, *unused[3];
  int (*view)(PyObject *array, DlpackTensor *tensor);
};

inline const py::detail::PyArray_Proxy &numpy_array(py::handle array) {
  return *py::detail::array_proxy(array.ptr());
}

struct TypeReader {
  enum class Form { unknown, constant, scalar, numpy, dlpack, described };

  Form form;
  py::object type; // so that no other type gets its address
  py::object adopt, signature, address, is_plain_call, inspect;
  const DlpackTable *table = nullptr;

  TypeReader(py::handle type, py::handle given)
      : form(Form(given.attr("form").cast<int>())), type(py::reinterpret_borrow<py::object>(type)),
        adopt(given.attr("adopt")), signature(given.attr("signature")),
        address(given.attr("address")), is_plain_call(given.attr("is_plain_call")),
        inspect(given.attr("inspect")) {
    if (form != Form::dlpack) return;
    table = given.attr("table").cast<py::capsule>().get_pointer<DlpackTable>();
    if (table->major_version != 1) form = Form::described;
  }

  DlpackTensor tensor_of(py::handle array) const {
    DlpackTensor tensor;
    if (table->view(array.ptr(), &tensor) != 0) throw py::error_already_set();
    return tensor;
  }

  // That of the first element of an adopted array.
  std::uintptr_t address_of(py::handle array) const {
    if (form == Form::numpy) return std::uintptr_t(numpy_array(array).data);
    if (form == Form::dlpack) return tensor_of(array).address();
    return call(address, array).cast<std::uintptr_t>();
  }
};

// It is never destroyed, since Python may be gone by then.
class TypeReaders {
public:
  static TypeReaders &instance() {
    static TypeReaders &readers = *new TypeReaders;
    return readers;
  }

  py::object choose; // from a type to Python's TypeReader

  const TypeReader &of(py::handle value) {
    const py::handle type = py::type::handle_of(value);
    if (latest_ && latest_->type.is(type)) return *latest_;
    auto found = known_.find(type.ptr());
    if (found == known_.end())
      found = known_.try_emplace(type.ptr(), TypeReader(type, call(choose, type))).first;
    return *(latest_ = &found->second);
  }

private:
  std::unordered_map<PyObject *, TypeReader> known_;
  const TypeReader *latest_ = nullptr;
};

} // namespace sel::replay
