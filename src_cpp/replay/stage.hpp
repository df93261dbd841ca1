// Runs one stage of a Program: allocates its buffers and its workspace, and submits its launches.
// Every call comes here, whether it was recognised or not.
//
// array_select/_engine/runner.py makes and describes the tuples that are read here.
#pragma once

#include "bindings/gil.hpp"
#include "bindings/submission.hpp"
#include "replay/readers.hpp"

#include <memory_resource>
#include <optional>
#include <vector>

namespace sel::replay {

// A call's arrays and their addresses, by the numbers of the Program's buffers.
class CallArrays {
public:
  CallArrays() {
    arrays_.reserve(kUsual);
    addresses_.reserve(kUsual);
  }

  void add(py::object array, std::uintptr_t address) {
    arrays_.push_back(std::move(array));
    addresses_.push_back(address);
  }

  void add(py::object array) {
    const std::uintptr_t address = TypeReaders::instance().of(array).address_of(array);
    add(std::move(array), address);
  }

  // Room for a NumPy scalar, whose dtype takes the place of an array.
  void add_scalar(py::handle dtype) {
    add(py::reinterpret_borrow<py::object>(dtype), room_for(kLargestElement));
  }

  // Memory that lasts as long as this does.
  std::uintptr_t room_for(std::size_t bytes) { return std::uintptr_t(memory_.allocate(bytes)); }

  std::size_t size() const { return arrays_.size(); }
  const py::object &operator[](std::size_t number) const { return arrays_.at(number); }
  bool is_scalar(std::size_t number) const { return py::isinstance<py::dtype>(arrays_[number]); }
  py::object scalar(std::size_t number) const {
    return checked(py::detail::npy_api::get().PyArray_Scalar_(
        reinterpret_cast<void *>(addresses_[number]), arrays_[number].ptr(), nullptr));
  }
  Addresses addresses() const { return addresses_; }

  py::list listed(std::size_t count) const {
    py::list list(count);
    for (std::size_t i = 0; i < count; ++i) list[i] = arrays_[i];
    return list;
  }

private:
  static constexpr std::size_t kUsual = 16, kLargestElement = 16;

  std::byte room_[2048]; // what does not fit comes from the heap
  std::pmr::monotonic_buffer_resource memory_{room_, sizeof room_};
  std::pmr::vector<py::object> arrays_{&memory_};
  std::pmr::vector<std::uintptr_t> addresses_{&memory_};
};

inline py::object new_numpy_array(int dimensions, const Py_intptr_t *shape, py::handle dtype) {
  const auto &api = py::detail::npy_api::get();
  return checked(api.PyArray_NewFromDescr_(api.PyArray_Type_, dtype.inc_ref().ptr(), dimensions,
                                           shape, nullptr, nullptr, 0, nullptr));
}

// `allocator` is a function, or the shape and the dtype of a NumPy array.
inline py::object allocate(py::handle allocator) {
  if (!PyTuple_Check(allocator.ptr())) return call(allocator);
  constexpr Py_ssize_t kMaxDimensions = 64; // NumPy refuses more, before it reads any
  const py::handle sizes = item(allocator, 0);
  Py_intptr_t shape[kMaxDimensions];
  for (Py_ssize_t axis = 0; axis < std::min(size_of_tuple(sizes), kMaxDimensions); ++axis)
    shape[axis] = integer(item(sizes, axis));
  return new_numpy_array(int(size_of_tuple(sizes)), shape, item(allocator, 1));
}

// Python's tuple of the same name.
class Runner {
public:
  explicit Runner(py::handle fields)
      : submit_(item(fields, 0)), is_direct_(item(fields, 1).ptr() == Py_True),
        stream_(item(fields, 2)), workspace_(item(fields, 3)), explain_(item(fields, 4)) {}

  // Returns the number of arrays without the workspace, which comes last. `scalars` has a bit
  // for each buffer that needs no NumPy array.
  std::size_t run(py::handle stage, CallArrays &arrays, std::uint64_t scalars = 0) const {
    const py::handle launches = item(stage, 0), buffers = item(stage, 1);
    for (Py_ssize_t i = 0; i < size_of_tuple(buffers); ++i) {
      const py::handle buffer = item(item(buffers, i), 0), allocator = item(item(buffers, i), 1);
      if (is_direct_ && arrays.size() < 64 && scalars >> arrays.size() & 1) {
        arrays.add_scalar(item(allocator, 1));
      } else {
        explained([&] { arrays.add(allocate(allocator)); }, [&] { return buffer; });
      }
    }
    const std::size_t count = arrays.size();
    if (launches.is_none()) return count;

    const Submission &submission = Submission::of(launches);
    const bool runs_here = is_direct_ && submission.run.on_host;
    for (auto block = submission.blocks.rbegin(); block != submission.blocks.rend(); ++block) {
      const i64 bytes = *block;
      if (bytes == 0) continue;
      if (runs_here && bytes <= kSmallWorkspace) {
        arrays.add(py::none(), arrays.room_for(bytes));
      } else {
        explained([&] { arrays.add(allocate_block(bytes)); }, [&] { return py::int_(bytes); });
      }
    }
    explained([&] { submit(submission, launches, arrays); }, [] { return py::none(); });
    return count;
  }

private:
  static constexpr i64 kSmallWorkspace = 1536; // a NumPy array for it would be a tenth of the call

  py::object allocate_block(Py_intptr_t bytes) const {
    if (bytes >> 56) throw std::bad_alloc(); // beyond any address space; some libraries overflow
    if (!workspace_.is_none()) return call(workspace_, py::int_(bytes));
    static const py::handle uint8 = py::dtype::of<std::uint8_t>().release();
    return new_numpy_array(1, &bytes, uint8);
  }

  void submit(const Submission &submission, py::handle launches, const CallArrays &arrays) const {
    if (is_direct_ && !stream_.is_none()) {
      const auto ordinal = int(integer(item(stream_, 0)));
      const std::uintptr_t stream = integer(call(item(stream_, 1)));
      const gil::Released released;
      return submission.run.on_stream(submission, arrays.addresses(), ordinal, stream);
    }
    if (is_direct_ && submission.run.on_host) {
      std::optional<gil::Released> released;
      if (!submission.is_tiny) released.emplace();
      return submission.run.on_host(submission, arrays.addresses());
    }
    py::list addresses(arrays.size());
    for (std::size_t i = 0; i < arrays.size(); ++i) addresses[i] = arrays.addresses()[i];
    call(submit_, launches, addresses, arrays.listed(arrays.size()));
  }

  // If the step fails, Python gets the error and what it was about, and may raise a clearer one.
  template <class Step, class Subject> void explained(Step step, Subject subject) const {
    try {
      step();
    } catch (const std::exception &) {
      py::detail::try_translate_exceptions();
      const py::error_already_set error;
      call(explain_, error.value(), subject());
      throw error;
    }
  }

  py::handle submit_;
  bool is_direct_;
  py::handle stream_, workspace_, explain_;
};

} // namespace sel::replay
