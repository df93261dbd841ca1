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

// The arithmetic is here, and not in Python, so that the caller's floating-point mode has no say.
inline Shared<Target> targets_of(py::handle query) {
  const auto scale = field<double>(query, "scale");
  const auto alpha = field<double>(query, "alpha"), beta = field<double>(query, "beta");
  const auto bits = [](double value) { return std::bit_cast<u64>(std::abs(value)); }; // not -0.0
  std::vector<Target> targets;
  for (const i64 rank : field<std::vector<i64>>(query, "ranks")) targets.push_back({u64(rank)});
  for (const double scaled : field<std::vector<double>>(query, "quantiles")) {
    const double q = scaled / scale;
    targets.push_back({bits(q), bits(alpha + q * (1 - alpha - beta))});
  }
  return std::make_shared<std::vector<Target>>(std::move(targets));
}

// It points into `targets`.
inline Query query_of(py::handle from, const std::vector<Target> &targets) {
  const auto method = named<Method>(from.attr("method"),
                                    {"rank", "inverted_cdf", "closest_observation",
                                     "below_plotting", "above_cdf", "lower", "higher", "nearest",
                                     "linear", "midpoint", "averaged_inverted_cdf", "plotting"});
  return {method, field<bool>(from, "skip_missing"), int(targets.size()), targets.at(0),
          targets.data()};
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
  const py::object query = from.attr("query");
  request.targets = targets_of(query);
  request.query = query_of(query, *request.targets);
  request.float64 = request.query.interpolates() && size_of(type_of(from.attr("values"))) == 8;
}

// It is not laid on an axis yet.
inline WindowAxis window_axis_of(py::handle window) {
  const auto border = named<Border>(
      window.attr("border"), {"reflect", "mirror", "wrap", "nearest", "constant", "missing"});
  return {field<i64>(window, "size"), field<i64>(window, "before"), border};
}

inline void read(py::handle from, op::Roll &request) {
  read(from, static_cast<op::Select &>(request));
  request.axis = window_axis_of(from.attr("window"));
  request.constant = field<u64>(from, "constant");
  request.min_count = field<i64>(from, "min_count");
}

inline void read(py::handle from, op::Filter &request) {
  request.ordering = ordering_of(from.attr("ordering"));
  const auto windows = field<std::vector<py::object>>(from, "windows");
  if (windows.size() == 3) request.z = window_axis_of(windows[0]);
  request.y = window_axis_of(windows.at(windows.size() - 2));
  request.x = window_axis_of(windows.back());
  request.constant = field<u64>(from, "constant");
}

inline op::Beside beside_of(py::handle view) {
  if (view.is_none()) return {};
  return {std::make_shared<std::vector<i64>>(field<std::vector<i64>>(view, "strides")),
          type_of(view)};
}

inline void read(py::handle from, op::Quantiles &request) {
  read(from, static_cast<op::Select &>(request));
  request.where = beside_of(from.attr("where"));
  request.where_is_mask = field<bool>(from, "where_is_mask");
  request.weights = beside_of(from.attr("weights"));
  const py::object starts = from.attr("starts");
  request.groups = starts.is_none() ? 1 : field<i64>(starts, "size") - 2;
  request.group_step = field<i64>(from, "group_step");
  request.empty_index = field<i64>(from, "empty_index");
  request.has_groups = !starts.is_none();
  request.refuses_bad_weights = field<bool>(from, "refuses_bad_weights");
}

inline void read(py::handle from, op::Spread &request) {
  request.ordering = ordering_of(from.attr("ordering"));
  request.where = beside_of(from.attr("where"));
  request.where_is_mask = field<bool>(from, "where_is_mask");
  request.float64 = size_of(type_of(from.attr("spread"))) == 8;
  request.factor = 1 / field<double>(from, "scale");
  const py::object clipping = from.attr("clipping");
  request.clips = !clipping.is_none();
  if (!request.clips) return;
  request.sigmas_below = field<double>(clipping, "sigmas_below");
  request.sigmas_above = field<double>(clipping, "sigmas_above");
  request.rounds = field<int>(clipping, "rounds");
  request.around_mean = field<bool>(clipping, "around_mean");
  request.by_mad = field<bool>(clipping, "by_mad");
  request.tightens = field<bool>(clipping, "tightens");
}

inline void read(py::handle from, op::Regroup &request) {
  request.where = beside_of(from.attr("where"));
  request.where_is_mask = field<bool>(from, "where_is_mask");
  request.elements = beside_of(from.attr("elements"));
  request.groups = field<i64>(from.attr("starts"), "size") - 2;
}

inline void read(py::handle from, op::KeepTop &request) {
  request.counts = beside_of(from.attr("counts"));
  request.shares = beside_of(from.attr("shares"));
  request.count = field<std::optional<i64>>(from, "count");
  request.share = field<std::optional<double>>(from, "share");
  request.fill = field<u64>(from, "fill");
  request.float64 = type_of(from.attr("x")) == Type::Float64;
}

inline void read(py::handle from, op::Truncate &request) {
  request.lengths = beside_of(from.attr("lengths"));
  request.index_type = index_type_of(from.attr("indices"));
  request.fill = field<u64>(from, "fill");
}

inline void read(py::handle from, op::Rank &request) {
  request.ties =
      named<op::Rank::Ties>(from.attr("ties"), {"average", "min", "max", "dense", "ordinal"});
  request.order_type = index_type_of(from.attr("order"));
  request.rank_type = type_of(from.attr("ranks"));
  request.spreads_nan = field<bool>(from, "spreads_nan");
}

inline void read(py::handle from, op::PackKeys &request) {
  request.ordering = ordering_of(from.attr("ordering"));
  request.next = beside_of(from.attr("next"));
  request.next_ordering = ordering_of(from.attr("next_ordering"));
  request.wide = size_of(type_of(from.attr("packed"))) == 8;
  request.shift = field<int>(from, "shift");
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
