// A call's raw arguments as a key. Two calls have equal keys only if they differ in nothing but
// their arrays' addresses and elements. So a key tells 1, 1.0 and True apart, and both zeros, and
// has a copy of each list. A call with an argument of an unknown type has no key.
//
// The arrays' shapes and strides are kept apart from the rest, since the calls that differ only in
// those are a *family*; see array_select/_engine/family.py.
#pragma once

#include "replay/readers.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>
#include <strings.h>

namespace sel::replay {

using Word = std::uint64_t;

// A list on the stack.
template <class T, std::size_t Capacity> class Few {
public:
  Few() {}
  Few(const Few &) = delete;
  ~Few() { std::destroy_n(items_, size_); }

  // False if it is full.
  bool add(T value) {
    if (size_ == Capacity) return false;
    std::construct_at(items_ + size_++, std::move(value));
    return true;
  }

  std::span<T> all() { return {items_, size_}; }
  std::span<const T> all() const { return {items_, size_}; }

private:
  std::size_t size_ = 0;
  union {
    T items_[Capacity];
  };
};

// The parameters of a public function at which an array counts by its elements, as a list does.
struct ListParameters {
  std::uint64_t positions;       // a bit for each
  std::vector<PyObject *> names; // interned, as those of a call nearly always are
};

// An array among a call's arguments.
struct ArrayArgument {
  py::object given, adopted;
  std::uintptr_t address;
  std::size_t first_size, end_size; // in CallKey::sizes: its shape, and then its strides
  int count = 1;                    // the times that it was passed

  PyObject *identity() const { return given.ptr(); }
};

class CallKey {
public:
  // False if the call has no key. `context` is compared by its identity.
  bool read(py::handle function, py::handle context, const ListParameters &lists, py::handle args,
            py::handle kwargs) {
    try {
      return add(Word(function.ptr())) && add(Word(context.ptr())) &&
             objects_.add(py::reinterpret_borrow<py::object>(context)) &&
             add_arguments(lists, args, kwargs);
    } catch (const py::error_already_set &error) {
      if (!error.matches(PyExc_Exception)) throw;
      return false; // Python will meet the same error, and word it
    }
  }

  std::span<const Word> words() const { return words_.all(); }
  std::span<const Word> sizes() const { return sizes_.all(); }
  std::span<const py::object> objects() const { return objects_.all(); } // compared with ==
  std::span<const ArrayArgument> arrays() const { return arrays_.all(); }

  Word family_hash() const { return words_hash_; }
  Word hash() const { return mixed(words_hash_, sizes_hash_); }

private:
  // Each value starts with its type's address, and each list with its length too. So no two
  // sequences of values give the same words.
  static constexpr int kMaxWords = 512, kMaxDepth = 8;

  static Word mixed(Word hash, Word word) {
    return (std::rotl(hash, 23) ^ word) * 0x9E3779B97F4A7C15;
  }

  bool add(Word word) {
    words_hash_ = mixed(words_hash_, word);
    return words_.add(word);
  }

  bool add_size(std::int64_t size) {
    sizes_hash_ = mixed(sizes_hash_, size);
    return sizes_.add(size);
  }

  bool add_bytes(const void *bytes, std::size_t count) {
    if (!add(count)) return false;
    for (std::size_t done = 0; done < count; done += sizeof(Word)) {
      Word word = 0;
      std::memcpy(&word, static_cast<const char *>(bytes) + done,
                  std::min(sizeof word, count - done));
      if (!add(word)) return false;
    }
    return true;
  }

  bool add_object(py::handle value) {
    return add(py::hash(value)) && objects_.add(py::reinterpret_borrow<py::object>(value));
  }

  bool add_arguments(const ListParameters &lists, py::handle args, py::handle kwargs) {
    const Py_ssize_t count = size_of_tuple(args);
    if (count >= 64 || !add(count)) return false;
    for (Py_ssize_t i = 0; i < count; ++i) {
      if (!add_value(item(args, i), lists.positions >> i & 1)) return false;
    }
    PyObject *name, *value;
    for (Py_ssize_t place = 0; PyDict_Next(kwargs.ptr(), &place, &name, &value);) {
      const bool is_list = std::ranges::count(lists.names, name) != 0;
      if (!PyUnicode_CheckExact(name) || !add_text(name) || !add_value(value, is_list))
        return false;
    }
    return true;
  }

  bool add_value(py::handle value, bool is_list, int depth = 0) {
    PyObject *const object = value.ptr();
    if (!add(Word(Py_TYPE(object)))) return false;
    if (value.is_none() || PyBool_Check(object)) return add(Word(object));
    if (PyLong_CheckExact(object)) return add_integer(value);
    if (PyFloat_CheckExact(object)) return add(std::bit_cast<Word>(PyFloat_AS_DOUBLE(object)));
    if (PyUnicode_CheckExact(object)) return add_constant_text(object);
    if (PyTuple_CheckExact(object) || PyList_CheckExact(object))
      return depth < kMaxDepth && add_items(object, is_list, depth + 1);

    const TypeReader &reader = TypeReaders::instance().of(value);
    if (reader.form == TypeReader::Form::numpy && is_list) return add_numpy_elements(value);
    return add_other(reader, value);
  }

  bool add_other(const TypeReader &reader, py::handle value) {
    const auto earlier = std::ranges::find(arrays_.all(), value.ptr(), &ArrayArgument::identity);
    if (!add(earlier - arrays_.all().begin())) return false;
    if (earlier != arrays_.all().end()) return ++earlier->count;
    switch (reader.form) {
    case TypeReader::Form::constant: return add_object(value);
    case TypeReader::Form::scalar: return add_buffer(value);
    case TypeReader::Form::numpy: return add_numpy(value);
    case TypeReader::Form::dlpack: return add_dlpack(reader, value);
    case TypeReader::Form::described: return add_described(reader, value);
    default: return false;
    }
  }

  bool add_integer(py::handle number) {
    int overflow;
    const long long value = PyLong_AsLongLongAndOverflow(number.ptr(), &overflow);
    return add(overflow) && (overflow ? add_object(number) : add(value));
  }

  // NumPy reads "now" and "today" as times, which differ from call to call.
  bool add_constant_text(PyObject *text) {
    if (!PyUnicode_IS_COMPACT_ASCII(text)) return false;
    const char *const letters = static_cast<const char *>(PyUnicode_DATA(text));
    const bool is_clock = strcasecmp(letters, "now") == 0 || strcasecmp(letters, "today") == 0;
    return !is_clock && add_text(text);
  }

  bool add_text(PyObject *text) {
    return PyUnicode_IS_COMPACT_ASCII(text) &&
           add_bytes(PyUnicode_DATA(text), PyUnicode_GET_LENGTH(text));
  }

  // Reading an item may run Python code, during which another thread may change a list.
  bool add_items(PyObject *sequence, bool is_list, int depth) {
    const Py_ssize_t count = PySequence_Fast_GET_SIZE(sequence);
    if (count > kMaxWords / 2 || !add(count)) return false;
    for (Py_ssize_t i = 0; i < count; ++i) {
      if (PySequence_Fast_GET_SIZE(sequence) != count) return false;
      const auto own = py::reinterpret_borrow<py::object>(PySequence_Fast_GET_ITEM(sequence, i));
      if (!add_value(own, is_list, depth)) return false;
    }
    return true;
  }

  bool add_buffer(py::handle scalar) {
    Py_buffer buffer;
    if (PyObject_GetBuffer(scalar.ptr(), &buffer, PyBUF_SIMPLE) != 0) throw py::error_already_set();
    const bool is_added = add_bytes(buffer.buf, buffer.len);
    PyBuffer_Release(&buffer);
    return is_added;
  }

  // Objects would count by their addresses, which others may get later.
  bool add_numpy_elements(py::handle value) {
    const auto array = py::reinterpret_borrow<py::array>(value);
    const bool holds_numbers = std::strchr("biuf", array.dtype().kind());
    return holds_numbers && add(~Word(0)) && array.flags() & py::array::c_style &&
           add_object(array.dtype()) &&
           add_bytes(array.shape(), array.ndim() * sizeof(py::ssize_t)) &&
           add_bytes(array.data(), array.nbytes());
  }

  bool add_numpy(py::handle value) {
    using Api = py::detail::npy_api;
    const auto &array = numpy_array(value);
    return add(array.flags & (Api::NPY_ARRAY_ALIGNED_ | Api::NPY_ARRAY_WRITEABLE_)) &&
           add_object(array.descr) &&
           add_array(
               value, value, std::uintptr_t(array.data), array.nd,
               [&](int axis) { return array.dimensions[axis]; },
               [&](int axis) { return array.strides[axis]; });
  }

  bool add_dlpack(const TypeReader &reader, py::handle value) {
    if (std::exchange(plain_for_, &reader) != &reader &&
        !call(reader.is_plain_call).is(py::handle(Py_True)))
      return false;
    const py::object state = call(reader.inspect, value);
    if (state.is_none()) return false;
    const DlpackTensor tensor = reader.tensor_of(value);
    if (!add(tensor.is_complex())) return false;
    if (tensor.is_complex()) return add_described(reader, value); // it may be a lazy conjugate
    const std::int64_t room = integer(item(state, 0)) - integer(item(state, 1)) * (tensor.bits / 8);
    return is_within(tensor, room) && add(Word(item(state, 2).ptr())) && add(tensor.device) &&
           add(tensor.type_code | tensor.bits << 8 | tensor.lanes << 16) &&
           add_array(
               value, value, tensor.address(), tensor.dimensions,
               [&](int axis) { return tensor.shape[axis]; },
               [&](int axis) { return tensor.strides[axis]; });
  }

  // Whether it has elements, and they all lie in so many bytes from the first on.
  static bool is_within(const DlpackTensor &tensor, std::int64_t bytes) {
    if (!tensor.data || (tensor.dimensions != 0 && !tensor.strides)) return false;
    std::int64_t last = 0;
    for (int axis = 0; axis < tensor.dimensions; ++axis) {
      if (tensor.shape[axis] == 0 || tensor.strides[axis] < 0) return false;
      last += (tensor.shape[axis] - 1) * tensor.strides[axis];
    }
    return (last + 1) * (tensor.bits / 8) <= bytes;
  }

  bool add_described(const TypeReader &reader, py::handle value) {
    const py::object array = reader.adopt.is_none() ? py::reinterpret_borrow<py::object>(value)
                                                    : call(reader.adopt, value);
    const py::object signature = call(reader.signature, array);
    if (!add(size_of_tuple(signature))) return false;
    for (Py_ssize_t i = 2; i < size_of_tuple(signature); ++i) {
      if (!add_object(item(signature, i))) return false;
    }
    const py::handle shape = item(signature, 0), strides = item(signature, 1);
    return add_array(
        value, array, reader.address_of(array), int(size_of_tuple(shape)),
        [&](int axis) { return integer(item(shape, axis)); },
        [&](int axis) { return integer(item(strides, axis)); });
  }

  template <class SizeOf, class StrideOf>
  bool add_array(py::handle given, py::handle adopted, std::uintptr_t address, int dimensions,
                 SizeOf size_of, StrideOf stride_of) {
    const std::size_t first = sizes().size();
    bool fits = add(dimensions);
    for (int axis = 0; axis < dimensions; ++axis) fits &= add_size(size_of(axis));
    for (int axis = 0; axis < dimensions; ++axis) fits &= add_size(stride_of(axis));
    return fits && arrays_.add({py::reinterpret_borrow<py::object>(given),
                                py::reinterpret_borrow<py::object>(adopted), address, first,
                                sizes().size()});
  }

  const TypeReader *plain_for_ = nullptr; // the latest that was asked whether this call is plain
  Word words_hash_ = 0, sizes_hash_ = 1;
  Few<Word, kMaxWords> words_;
  Few<Word, 128> sizes_;
  Few<py::object, 64> objects_;
  Few<ArrayArgument, 16> arrays_;
};

// A key without its arrays. That of a family has no sizes either.
class StoredKey {
public:
  StoredKey(const CallKey &key, bool is_of_family)
      : is_of_family_(is_of_family), words_(key.words().begin(), key.words().end()),
        objects_(key.objects().begin(), key.objects().end()) {
    if (!is_of_family) sizes_.assign(key.sizes().begin(), key.sizes().end());
  }

  bool matches(const CallKey &key) const {
    const auto are_equal = [](const py::object &a, const py::object &b) {
      return a.is(b) || a.equal(b);
    };
    return std::ranges::equal(words_, key.words()) &&
           (is_of_family_ || std::ranges::equal(sizes_, key.sizes())) &&
           std::ranges::equal(objects_, key.objects(), are_equal);
  }

private:
  bool is_of_family_;
  std::vector<Word> words_, sizes_;
  std::vector<py::object> objects_;
};

} // namespace sel::replay
