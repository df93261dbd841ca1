#include "bindings/bindings.hpp"

#include <pybind11/stl.h>

namespace py = pybind11;

namespace sel {
namespace {

#define SEL_NAME(name) #name,
const std::vector<std::string> kOperations = {SEL_OPERATIONS(SEL_NAME)};
const std::vector<std::string> kStrategies = {SEL_STRATEGIES(SEL_NAME)};
#undef SEL_NAME
const std::vector<std::string> kSides = {"left", "right", "contains", "lacks"};
const std::vector<std::string> kMethods = {
    "rank",   "inverted_cdf", "closest_observation",   "lower",   "higher", "nearest",
    "linear", "midpoint",     "averaged_inverted_cdf", "plotting"};

template <class Enum> Enum named(const std::vector<std::string> &names, py::handle name) {
  const auto found = std::find(names.begin(), names.end(), name.cast<std::string>());
  if (found == names.end()) throw py::value_error("unknown name " + name.cast<std::string>());
  return Enum(found - names.begin());
}

template <class T> void read(py::handle from, const char *name, T &field) {
  field = from.attr(name).cast<T>();
}

// `from` is an array_select._request.Request.
Request read_request(py::handle from) {
  Request request;
  request.operation = named<Operation>(kOperations, from.attr("operation"));
  request.method = named<Method>(kMethods, from.attr("method"));
  request.side = named<Side>(kSides, from.attr("side"));
  request.type = Type(from.attr("type").cast<int>());
  request.needle_type = Type(from.attr("needle_type").cast<int>());
  read(from, "descending", request.ordering.descending);
  read(from, "nan_first", request.ordering.nan_first);
  request.ordering.has_nodata = !from.attr("nodata").is_none();
  if (request.ordering.has_nodata) read(from, "nodata", request.ordering.nodata);
#define SEL_READ(name) read(from, #name, request.name)
  SEL_READ(shape), SEL_READ(strides), SEL_READ(axes), SEL_READ(out_strides), SEL_READ(out_step);
  SEL_READ(count), SEL_READ(values), SEL_READ(indices), SEL_READ(wide_indices), SEL_READ(by_index);
  SEL_READ(float64), SEL_READ(constant), SEL_READ(skip_missing);
  SEL_READ(ranks), SEL_READ(quantiles), SEL_READ(shifts);
#undef SEL_READ
  return request;
}

std::optional<Plan> plan(py::handle request, py::handle facts, py::handle forced,
                         const py::dict &changes) {
  Device device;
  read(facts, "is_cpu", device.is_cpu);
  read(facts, "compute_units", device.compute_units);
  read(facts, "local_bytes", device.local_bytes);
  read(facts, "max_group", device.max_group);
  read(facts, "has_float64", device.has_float64);
  read(facts, "groups_progress", device.groups_progress);

  Tuning tuning;
  size_t known = 0;
#define SEL_CHANGE(name, value)                                                                    \
  if (changes.contains(#name)) tuning.name = changes[#name].cast<i64>(), ++known;
  SEL_TUNING(SEL_CHANGE)
#undef SEL_CHANGE
  if (known != changes.size()) throw py::value_error("unknown name in the tuning table");

  return make_plan(read_request(request), device, tuning,
                   forced.is_none() ? std::nullopt
                                    : std::optional(named<Strategy>(kStrategies, forced)));
}

// These two serve selections that the caller spreads over many arrays.
py::tuple position(const py::dict &options, i64 valid, i64 length) {
  Request request;
  request.operation = Operation::select;
  request.method = named<Method>(kMethods, options["method"]);
  request.skip_missing = options["skip_missing"].cast<bool>();
  request.quantiles = options["quantiles"].cast<std::vector<double>>();
  request.shifts = options["shifts"].cast<std::vector<double>>();
  const Position found = make_query(request).position(0, valid, length);
  return py::make_tuple(found.low, found.high, std::bit_cast<double>(found.weight));
}

u64 decode(int type_id, std::optional<u64> nodata, u64 key) {
  const Type type = Type(type_id);
  const Ordering ordering{false, false, nodata.has_value(), nodata.value_or(0)};
  switch (size_of(type)) {
  case 1: return Codec<u8>(type, ordering).decode(u8(key));
  case 2: return Codec<u16>(type, ordering).decode(u16(key));
  case 4: return Codec<u32>(type, ordering).decode(u32(key));
  default: return Codec<u64>(type, ordering).decode(key);
  }
}

} // namespace

void bind_planner(py::module_ &module) {
  py::class_<Plan>(module, "Plan", py::module_local())
      .def_property_readonly("operation",
                             [](const Plan &p) { return kOperations[int(p.operation)]; })
      .def_property_readonly("strategy", [](const Plan &p) { return kStrategies[int(p.strategy)]; })
      .def_property_readonly("workspace_bytes",
                             [](const Plan &p) {
                               return p.workspace_bytes ? p.workspace_bytes + kWorkspaceAlignment
                                                        : 0;
                             })
      .def_property_readonly("on_host", &Plan::on_host)
      .def_readonly("ordered", &Plan::ordered);
  module.def("plan", plan);
  module.def("position", position);
  module.def("decode", decode);

  py::dict tuning;
#define SEL_DEFAULT(name, value) tuning[#name] = value;
  SEL_TUNING(SEL_DEFAULT)
#undef SEL_DEFAULT
  module.attr("tuning") = tuning;
}

} // namespace sel
