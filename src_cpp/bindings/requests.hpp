// Reads the requests of array_select/_engine/requests.py. Their operands are views, of which a
// request keeps only what it needs: whether there is one, its dtype, or its size.
#pragma once

#include "planner/plan.hpp"

#include <algorithm>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

namespace sel::bindings {

namespace py = pybind11;

template <class T> T field(py::handle from, const char *name) { return from.attr(name).cast<T>(); }

// `names` are in the order of the enum.
template <class Enum> Enum named(py::handle name, std::initializer_list<std::string_view> names) {
  const auto found = std::ranges::find(names, name.cast<std::string_view>());
  if (found == names.end()) throw py::value_error("unknown name " + name.cast<std::string>());
  return Enum(found - names.begin());
}

inline Type type_of(py::handle view) { return Type(field<int>(view.attr("dtype"), "id")); }

inline IndexType index_type_of(py::handle view) {
  if (view.is_none()) return IndexType::none;
  return size_of(type_of(view)) == 8 ? IndexType::int64 : IndexType::int32;
}

inline Ordering ordering_of(py::handle from) {
  const auto nodata = field<std::optional<u64>>(from, "nodata");
  return {field<bool>(from, "descending"), field<bool>(from, "nan_first"), nodata.has_value(),
          nodata.value_or(0)};
}

inline Query query_of(py::handle from) {
  const auto ranks = field<std::vector<i64>>(from, "ranks");
  const auto quantiles = field<std::vector<double>>(from, "quantiles");
  const auto shifts = field<std::vector<double>>(from, "shifts");
  Query query;
  query.method = named<Method>(
      from.attr("method"), {"rank", "inverted_cdf", "closest_observation", "lower", "higher",
                            "nearest", "linear", "midpoint", "averaged_inverted_cdf", "plotting"});
  query.skip_missing = field<bool>(from, "skip_missing");
  query.count = int(std::max(ranks.size(), quantiles.size()));
  if (query.count > kMaxTargets) throw py::value_error("too many targets for one pass");
  for (size_t t = 0; t < ranks.size(); ++t) query.targets[t].rank = ranks[t];
  for (size_t t = 0; t < quantiles.size(); ++t) {
    query.targets[t].q = SoftDouble::from(quantiles[t]);
    query.targets[t].shift = SoftDouble::from(shifts.at(t));
  }
  return query;
}

// An overload also serves the requests that derive from its own and add nothing.

inline void read(py::handle from, op::Ranking &request) {
  request = {ordering_of(from.attr("ordering")), index_type_of(from.attr("indices"))};
}

inline void read(py::handle from, op::TopK &request) {
  read(from, static_cast<op::Ranking &>(request));
  request.k = field<i64>(from, "k");
  request.by_index = field<bool>(from, "by_index");
}

inline void read(py::handle from, op::Select &request) {
  read(from, static_cast<op::Ranking &>(request));
  request.query = query_of(from.attr("query"));
  request.float64 = request.query.interpolates() && type_of(from.attr("values")) == Type::Float64;
}

inline void read(py::handle from, op::Label &request) {
  request.pivot_count = field<i64>(from, "pivot_count");
}

inline void read(py::handle from, op::Search &request) {
  request.needle_type = type_of(from.attr("needles"));
  request.needle_count = field<i64>(from.attr("needles"), "size");
  request.side = named<Side>(from.attr("side"), {"left", "right", "contains", "lacks"});
}

inline void read(py::handle from, op::Take &request) {
  request.index_type = index_type_of(from.attr("indices"));
  request.count = field<i64>(from, "length");
}

inline void read(py::handle from, op::Fill &request) { request.bits = field<u64>(from, "bits"); }

inline void read(py::handle from, op::ComplexKeys &request) {
  request.ordering = ordering_of(from.attr("ordering"));
  request.lumps_nans = field<bool>(from, "lumps_nans");
}

inline void read(py::handle from, op::DigitCounts &request) {
  request.ordering = ordering_of(from.attr("ordering"));
  request.prefix_count = field<i64>(from.attr("prefixes"), "size");
  request.known_bits = field<int>(from, "known_bits");
}

template <OneOf<op::Copy, op::Runs, op::Differences> R> void read(py::handle, R &) {}

} // namespace sel::bindings
