// Reads the requests of array_select/_engine/requests.py. Their operands are views, of which a
// request keeps only what it needs: whether there is one, its dtype, or its size.
#pragma once

#include "planner/plan.hpp"

#include <algorithm>
#include <cmath>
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

// A query of any length, in batches of kMaxTargets. Its arithmetic is here, and not in Python, so
// that the caller's floating-point mode has no say in it.
inline std::vector<Query> batches_of(py::handle from) {
  const auto ranks = field<std::vector<i64>>(from, "ranks");
  const auto quantiles = field<std::vector<double>>(from, "quantiles");
  const auto scale = field<double>(from, "scale");
  const auto alpha = field<double>(from, "alpha"), beta = field<double>(from, "beta");
  Query empty;
  empty.method = named<Method>(
      from.attr("method"), {"rank", "inverted_cdf", "closest_observation", "lower", "higher",
                            "nearest", "linear", "midpoint", "averaged_inverted_cdf", "plotting"});
  empty.skip_missing = field<bool>(from, "skip_missing");

  std::vector<Query> batches{empty};
  const auto add = [&](u64 target, u64 shift) {
    if (batches.back().count == kMaxTargets) batches.push_back(empty);
    Query &batch = batches.back();
    batch.targets[batch.count] = target;
    batch.shifts[batch.count++] = shift;
  };
  const auto bits = [](double value) { return std::bit_cast<u64>(std::abs(value)); }; // not -0.0
  for (const i64 rank : ranks) add(u64(rank), 0);
  for (const double scaled : quantiles) {
    const double q = scaled / scale;
    add(bits(q), bits(alpha + q * (1 - alpha - beta)));
  }
  return batches;
}

inline Query query_of(py::handle from) {
  const std::vector<Query> batches = batches_of(from);
  if (batches.size() > 1) throw py::value_error("too many targets for one pass");
  return batches[0];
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

inline void read_selection(py::handle from, const Query &query, op::Select &request) {
  read(from, static_cast<op::Ranking &>(request));
  request.query = query;
  request.float64 = query.interpolates() && size_of(type_of(from.attr("values"))) == 8;
}

inline void read(py::handle from, op::Select &request) {
  read_selection(from, query_of(from.attr("query")), request);
}

inline void read(py::handle from, op::SelectSorted &request) {
  request.batches = std::make_shared<std::vector<Query>>(batches_of(from.attr("query")));
  read_selection(from, request.batches->front(), request);
}

inline void read(py::handle from, op::Distribute &request) {
  request.index_type = index_type_of(from.attr("indices"));
  request.pivot_count = field<int>(from, "pivot_count");
  if (request.pivot_count > kMaxPivots) throw py::value_error("too many pivots for one pass");
}

inline void read(py::handle from, op::Search &request) {
  request.needle_type = type_of(from.attr("needles"));
  request.needle_count = field<i64>(from.attr("needles"), "size");
  request.side = named<Side>(from.attr("side"), {"left", "right", "contains", "lacks"});
}

inline void read(py::handle from, op::ConvertMembers &request) {
  request.member_type = type_of(from.attr("members"));
}

inline void read(py::handle from, op::SearchRows &request) {
  request.needle_type = type_of(from.attr("needles"));
  request.needle_count = field<std::vector<i64>>(from.attr("needles"), "shape").back();
  request.side = named<Side>(from.attr("side"), {"left", "right"});
  if (const py::object sorter = from.attr("sorter"); !sorter.is_none()) {
    request.sorter_type = type_of(sorter);
    request.sorter_step = field<std::vector<i64>>(sorter, "strides").back();
  }
}

inline void read(py::handle from, op::Take &request) {
  request.index_type = type_of(from.attr("indices"));
  request.count = field<i64>(from, "length");
}

inline void read(py::handle from, op::Fill &request) { request.bits = field<u64>(from, "bits"); }

inline void read(py::handle from, op::Write &request) {
  const auto bytes = field<std::string>(from, "data");
  std::vector<u64> words(ceil_div(bytes.size(), sizeof(u64)));
  std::ranges::copy(bytes, reinterpret_cast<char *>(words.data()));
  request.words = std::make_shared<std::vector<u64>>(std::move(words));
}

inline void read(py::handle from, op::Runs &request) {
  request.chunks = field<i64>(from.attr("offsets"), "size") - 1;
  request.joins_nans = field<bool>(from, "joins_nans");
}

inline void read(py::handle from, op::Census &request) {
  request.bins = field<i64>(from.attr("values"), "size");
}

inline void read(py::handle from, op::ComplexKeys &request) {
  request.ordering = ordering_of(from.attr("ordering"));
  request.lumps_nans = field<bool>(from, "lumps_nans");
}

inline void read(py::handle, op::Copy &) {}

} // namespace sel::bindings
