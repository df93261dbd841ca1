// Reads a request's fields from Python, each by its C++ type. An operand is a View, of which a
// request keeps only what calls of many sizes share: its dtype, and a co-operand's strides.
#pragma once

#include "planner/run.hpp"

#include <algorithm>
#include <cmath>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

namespace sel::bindings {

namespace py = pybind11;

template <class T> T field(py::handle from, const char *name) { return from.attr(name).cast<T>(); }

inline std::vector<std::string_view> names_of(Method) {
  return {"rank",
          "inverted_cdf",
          "closest_observation",
          "below_plotting",
          "above_cdf",
          "lower",
          "higher",
          "nearest",
          "linear",
          "midpoint",
          "averaged_inverted_cdf",
          "plotting"};
}

inline std::vector<std::string_view> names_of(Border) {
  return {"reflect", "mirror", "wrap", "nearest", "constant", "missing"};
}

template <class T> const std::vector<std::string> &field_names() {
  static const auto names =
      py::str(T::kFields).attr("split")(", ").template cast<std::vector<std::string>>();
  return names;
}

template <class T> void read_fields(py::handle from, T &to);

// A number, an enum that has `names_of`, or a struct that has SEL_FIELDS.
template <class T> void read(py::handle from, T &to) {
  if constexpr (std::is_enum_v<T>) {
    const auto names = names_of(to);
    const auto found = std::ranges::find(names, from.cast<std::string_view>());
    if (found == names.end()) throw py::value_error("unknown name " + from.cast<std::string>());
    to = T(found - names.begin());
  } else if constexpr (std::is_class_v<T>) {
    read_fields(from, to);
  } else {
    to = from.cast<T>();
  }
}

template <class T> void read(py::handle from, std::optional<T> &to) { read(from, to.emplace()); }

template <class T> void read(py::handle view, Operand<T> &to) {
  to = {.type = Type(field<int>(view.attr("dtype"), "id")), .is_given = true};
}

template <class T> void read(py::handle view, CoOperand<T> &to) {
  read(view, static_cast<Operand<const T> &>(to));
  to.strides = std::make_shared<std::vector<i64>>(field<std::vector<i64>>(view, "strides"));
}

inline void read(py::handle from, Ordering &to) {
  const auto nodata = field<std::optional<u64>>(from, "nodata");
  to = {field<bool>(from, "descending"), field<bool>(from, "nan_first"), nodata.has_value(),
        nodata.value_or(0)};
}

// The arithmetic is here, and not in Python, so that the caller's floating-point mode has no say.
inline void read(py::handle query, op::OwnedQuery &to) {
  const auto scale = field<double>(query, "scale");
  const auto alpha = field<double>(query, "alpha"), beta = field<double>(query, "beta");
  const auto bits = [](double value) { return std::bit_cast<u64>(std::abs(value)); }; // not -0.0
  std::vector<Target> targets;
  for (const i64 rank : field<std::vector<i64>>(query, "ranks")) targets.push_back({u64(rank)});
  for (const double scaled : field<std::vector<double>>(query, "quantiles")) {
    const double q = scaled / scale;
    targets.push_back({bits(q), bits(alpha + q * (1 - alpha - beta))});
  }
  read(query.attr("method"), to.method);
  to.skip_missing = field<bool>(query, "skip_missing");
  to.count = int(targets.size());
  to.first = targets.at(0);
  to.targets = std::make_shared<std::vector<Target>>(std::move(targets));
  to.table = to.targets->data();
}

// It is not laid on an axis yet.
inline void read(py::handle window, WindowAxis &to) {
  Border border{};
  read(window.attr("border"), border);
  to = {field<i64>(window, "size"), field<i64>(window, "before"), border};
}

inline void read(py::handle from, op::WindowAxes &to) {
  const auto windows = from.cast<std::vector<py::object>>();
  if (windows.size() == 3) read(windows[0], to.z);
  if (windows.size() >= 2) read(windows[windows.size() - 2], to.y);
  read(windows.back(), to.x);
}

inline void read(py::handle from, Shared<u64> &to) {
  const auto bytes = from.cast<std::string_view>();
  std::vector<u64> words(ceil_div(bytes.size(), sizeof(u64)));
  std::ranges::copy(bytes, reinterpret_cast<char *>(words.data()));
  to = std::make_shared<std::vector<u64>>(std::move(words));
}

// Calls visit(field, name) for each field.
template <class T, class Visit> void for_each_named(T &request, Visit visit) {
  auto name = field_names<T>().begin();
  for_each_field(request, [&](auto &field) { visit(field, name++->c_str()); });
}

// A field that is absent or None keeps its default.
template <class T> void read_fields(py::handle from, T &to) {
  for_each_named(to, [&](auto &field, const char *name) {
    if (const py::object value = py::getattr(from, name, py::none()); !value.is_none())
      read(value, field);
  });
}

} // namespace sel::bindings
