// Runs one stage of a Program: allocates its buffers and its workspace, and submits its launches.
// Every call comes here, whether it was recognised or not.
//
// array_select/_engine/runner.py makes and describes the tuples that are read here.
#pragma once

#include "bindings/submission.hpp"
#include "replay/readers.hpp"

#include <alloca.h>
#include <memory_resource>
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
    const std::uintptr_t address = Readers::instance().of(array).address_of(array);
    add(std::move(array), address);
  }

  std::size_t size() const { return arrays_.size(); }
  const py::object &operator[](std::size_t number) const { return arrays_.at(number); }
  Addresses addresses() const { return addresses_; }

  py::list listed(std::size_t count) const {
    py::list list(count);
    for (std::size_t i = 0; i < count; ++i) list[i] = arrays_[i];
    return list;
  }

private:
  static constexpr std::size_t kUsual = 16; // so many take no memory from the heap

  std::uintptr_t room_[2 * kUsual];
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

  // Returns the number of arrays without the workspace, which comes last.
  std::size_t run(py::handle stage, CallArrays &arrays) const {
    const py::handle launches = item(stage, 0), buffers = item(stage, 1);
    for (Py_ssize_t i = 0; i < size_of_tuple(buffers); ++i) {
      const py::handle buffer = item(buffers, i);
      explained([&] { arrays.add(allocate(item(buffer, 1))); }, [&] { return item(buffer, 0); });
    }
    const std::size_t count = arrays.size();
    if (launches.is_none()) return count;

    const Submission &submission = Submission::of(launches);
    const bool fits_stack = is_direct_ && submission.run.on_host && submission.blocks[1] == 0 &&
                            submission.blocks[0] <= kMaxStackWorkspace;
    if (fits_stack) arrays.add(py::none(), std::uintptr_t(alloca(submission.blocks[0])));
    for (auto bytes = submission.blocks.rbegin(); bytes != submission.blocks.rend(); ++bytes) {
      if (*bytes == 0 || fits_stack) continue;
      explained([&] { arrays.add(allocate_block(*bytes)); }, [&] { return py::int_(*bytes); });
    }
    explained([&] { submit(submission, launches, arrays); }, [] { return py::none(); });
    return count;
  }

private:
  static constexpr i64 kMaxStackWorkspace = 4096; // allocating it would take a fifth of such a call

  py::object allocate_block(Py_intptr_t bytes) const {
    if (bytes >> 56) throw std::bad_alloc(); // beyond any address space; some libraries overflow
    if (!workspace_.is_none()) return call(workspace_, py::int_(bytes));
    static const py::handle uint8 = py::dtype::of<std::uint8_t>().release();
    return new_numpy_array(1, &bytes, uint8);
  }

  void submit(const Submission &submission, py::handle launches, const CallArrays &arrays) const {
    if (is_direct_ && !stream_.is_none()) {
      return submission.run.on_stream(submission, arrays.addresses(),
                                      int(integer(item(stream_, 0))),
                                      integer(call(item(stream_, 1))));
    }
    if (is_direct_ && submission.run.on_host)
      return submission.run.on_host(submission, arrays.addresses());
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
