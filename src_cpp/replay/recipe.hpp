// How to answer a call again, for other arrays with the same layouts. It is made from a call that
// has succeeded, and from the Recipe of array_select/_engine/executable.py.
#pragma once

#include "replay/key.hpp"
#include "replay/stage.hpp"

#include <optional>

namespace sel::replay {

class Recipe {
public:
  // Where one of the Program's inputs or outs comes from.
  struct ArraySource {
    int argument;        // its place in CallKey::arrays, or -1
    py::object constant; // otherwise the array that Python made of a list or a scalar
  };

  // `given` are the Program's inputs and outs before their adoption, and `adopted` after it.
  //
  // There are none unless each array in the key is among those as often as it was passed. If not,
  // Python has read its elements, or has made another array of it.
  static std::optional<std::vector<ArraySource>>
  sources_of(const CallKey &key, const py::tuple &given, const py::tuple &adopted) {
    const auto arrays = key.arrays();
    std::vector<ArraySource> sources;
    std::vector<int> uses(arrays.size());
    for (std::size_t number = 0; number < given.size(); ++number) {
      const auto found =
          std::ranges::find(arrays, item(given, number).ptr(), &ArrayArgument::identity);
      if (found == arrays.end()) {
        sources.push_back({-1, adopted[number]});
      } else {
        sources.push_back({int(found - arrays.begin()), {}});
        ++uses[sources.back().argument];
      }
    }
    if (!std::ranges::equal(uses, arrays, {}, {}, &ArrayArgument::count)) return std::nullopt;
    return sources;
  }

  Recipe(const CallKey &key, std::vector<ArraySource> sources, py::handle fields)
      : sources_(std::move(sources)), runner_(fields.attr("runner")),
        results_(fields.attr("results")), result_type_(fields.attr("result_type")),
        before_(fields.attr("before")), after_(fields.attr("after")), rest_(fields.attr("rest")),
        inputs_(fields.attr("inputs").cast<std::size_t>()),
        scalars_(fields.attr("scalars").cast<std::uint64_t>()) {
    for (const py::handle extent : fields.attr("extents"))
      extents_.push_back({integer(item(extent, 0)), integer(item(extent, 1)), 0});
    CallArrays arrays;
    add_sources(key, arrays);
    for (std::size_t number = 0; number < extents_.size(); ++number)
      extents_[number].address = std::int64_t(arrays.addresses()[number]);
  }

  bool has_constants() const {
    return std::ranges::any_of(sources_,
                               [](const ArraySource &source) { return source.argument < 0; });
  }

  // For a family: the shape and then the strides of each input.
  py::list sizes_of(const CallKey &key) const {
    py::list sizes;
    for (const ArraySource &source : sources_) {
      const ArrayArgument &array = key.arrays()[source.argument];
      for (std::size_t i = array.first_size; i < array.end_size; ++i)
        sizes.append(std::int64_t(key.sizes()[i]));
    }
    return sizes;
  }

  // Null if only Python can tell whether an `out` may lie where it does.
  py::object run(const CallKey &key, py::handle stage) const {
    CallArrays arrays;
    add_sources(key, arrays);
    if (may_overlap(arrays.addresses())) return {};
    if (!before_.is_none()) call(before_, arrays.listed(inputs_));
    const std::size_t buffers = Runner(runner_).run(stage, arrays, scalars_);
    if (!rest_.is_none()) return call(rest_, arrays.listed(buffers));
    if (!after_.is_none()) call(after_, arrays.listed(sources_.size()));

    if (result_type_.is_none()) return result(key, arrays, 0);
    const Py_ssize_t count = size_of_tuple(results_);
    auto *const type = reinterpret_cast<PyTypeObject *>(result_type_.ptr());
    py::object named = checked(type->tp_alloc(type, count));
    for (Py_ssize_t i = 0; i < count; ++i)
      PyTuple_SET_ITEM(named.ptr(), i, result(key, arrays, i).release().ptr());
    return named;
  }

private:
  // The bytes of an input or an out, from its first element; and where that lay in the first call.
  struct Extent {
    std::int64_t begin, end, address;
  };

  void add_sources(const CallKey &key, CallArrays &arrays) const {
    for (const ArraySource &source : sources_) {
      if (source.argument < 0) {
        arrays.add(source.constant);
      } else {
        const ArrayArgument &array = key.arrays()[source.argument];
        arrays.add(array.adopted, array.address);
      }
    }
  }

  // An out may lie clear of another array, or just as far from it as in the first call.
  bool may_overlap(Addresses addresses) const {
    for (std::size_t out = inputs_; out < extents_.size(); ++out) {
      for (std::size_t other = 0; other < out; ++other) {
        const Extent &own = extents_[out], &theirs = extents_[other];
        const auto distance = std::int64_t(addresses[other] - addresses[out]);
        const bool is_clear =
            distance + theirs.begin >= own.end || distance + theirs.end <= own.begin;
        if (!is_clear && distance != theirs.address - own.address) return true;
      }
    }
    return false;
  }

  // An out is returned as it was passed.
  py::object result(const CallKey &key, const CallArrays &arrays, Py_ssize_t place) const {
    const std::size_t number = integer(item(item(results_, place), 0));
    if (number < sources_.size()) return key.arrays()[sources_[number].argument].given;
    const py::handle wrap = item(item(results_, place), 1);
    if (wrap.is_none()) return arrays[number];
    return arrays.is_scalar(number) ? arrays.scalar(number) : call(wrap, arrays[number]);
  }

  std::vector<ArraySource> sources_;
  std::vector<Extent> extents_; // none without outs
  py::object runner_, results_, result_type_, before_, after_, rest_;
  std::size_t inputs_;
  std::uint64_t scalars_;
};

} // namespace sel::replay
