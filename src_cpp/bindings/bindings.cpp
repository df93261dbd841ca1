#include "bindings/bindings.hpp"

#include "bindings/requests.hpp"
#include "core/float_mode.hpp"

#include <bitset>

namespace sel::bindings {
namespace {

using Sizes = std::vector<i64>;

// An array's dimensions, outermost first.
struct Dimensions {
  std::vector<Dimension> kept;
  std::vector<Dimension> reduced;
  i64 out_step;
  std::bitset<128> reduces; // for each axis
  const Sizes &out_strides;
};

// Of a view, and of the fields of a Placement in array_select/_engine/requests.py.
Dimensions dimensions_of(const Sizes &shape, const Sizes &strides, const Sizes &axes,
                         const Sizes &out_strides, i64 out_step) {
  Dimensions dimensions{{}, {}, out_step, 0, out_strides};
  for (size_t d = 0; d < shape.size(); ++d) {
    if (std::ranges::count(axes, i64(d)) != 0) {
      dimensions.reduced.push_back({shape[d], strides.at(d), 0});
      dimensions.reduces.set(d);
    } else {
      dimensions.kept.push_back({shape[d], strides.at(d), out_strides.at(d)});
    }
  }
  return dimensions;
}

// Only picks depend on the order within a row: through their index, or the sign of a zero.
template <class R> bool takes_any_order(const Task<R> &task) {
  if constexpr (OneOf<R, op::Select, op::Quantiles>) {
    const R &request = task.request;
    if constexpr (std::same_as<R, op::Quantiles>) {
      if (request.has_groups) return false;
    }
    return !request.has_indices() && (request.query.interpolates() || !is_float(task.type));
  }
  if constexpr (std::same_as<R, op::Regroup>) return bool(task.request.elements);
  return std::same_as<R, op::Spread>;
}

// Sets a task's rows; false if its strides do not collapse far enough.
template <class R> bool lay_out(Task<R> &task, const Dimensions &dimensions) {
  const auto rows =
      make_rows(dimensions.kept, dimensions.reduced, dimensions.out_step, takes_any_order(task));
  if (rows) task.rows = *rows;
  return rows.has_value();
}

// The same, with the rows of up to kMaxBeside operands beside `x`.
template <class R>
bool lay_out_beside(Task<R> &task, const Dimensions &dimensions,
                    const std::vector<op::Beside *> &beside) {
  std::vector<JointDimension> kept, reduced;
  for (size_t axis = 0; axis < dimensions.kept.size() + dimensions.reduced.size(); ++axis) {
    const bool reduces = dimensions.reduces[axis];
    JointDimension joint{reduces ? dimensions.reduced[reduced.size()]
                                 : dimensions.kept[kept.size()]};
    for (size_t b = 0; b < beside.size(); ++b)
      joint.beside[b] = *beside[b] ? beside[b]->strides->at(axis) : 0;
    (reduces ? reduced : kept).push_back(joint);
  }
  const auto rows = make_rows(kept, reduced, dimensions.out_step, takes_any_order(task));
  if (!rows) return false;
  task.rows = rows->front();
  for (size_t b = 0; b < beside.size(); ++b) beside[b]->rows = (*rows)[1 + b];
  return true;
}

template <OneOf<op::Quantiles, op::Spread> R>
bool lay_out(Task<R> &task, const Dimensions &dimensions) {
  return lay_out_beside(task, dimensions, {&task.request.where, &task.request.weights});
}

bool lay_out(Task<op::Regroup> &task, const Dimensions &dimensions) {
  return lay_out_beside(task, dimensions, {&task.request.where, &task.request.elements});
}

bool lay_out(Task<op::KeepTop> &task, const Dimensions &dimensions) {
  return lay_out_beside(task, dimensions, {&task.request.counts, &task.request.shares});
}

bool lay_out(Task<op::Truncate> &task, const Dimensions &dimensions) {
  return lay_out_beside(task, dimensions, {&task.request.lengths});
}

bool lay_out(Task<op::PackKeys> &task, const Dimensions &dimensions) {
  return lay_out_beside(task, dimensions, {&task.request.next});
}

bool lay_out(Task<op::Roll> &task, const Dimensions &dimensions) {
  if (!lay_out<op::Roll>(task, dimensions)) return false;
  const Rows &rows = task.rows;
  task.request.axis = task.request.axis.laid_on(rows.length, rows.stride.step, rows.out_step);
  return true;
}

// The axes of its window are never joined.
bool lay_out(Task<op::Filter> &task, const Dimensions &dimensions) {
  const auto images = make_rows(dimensions.kept, {}, 1, false);
  if (!images) return false;
  task.rows = *images;
  const std::array own = {&task.request.z, &task.request.y, &task.request.x};
  const size_t skipped = own.size() - dimensions.reduced.size();
  for (size_t axis = 0, next = 0; next < dimensions.reduced.size(); ++axis) {
    if (!dimensions.reduces[axis]) continue;
    const Dimension along = dimensions.reduced[next];
    WindowAxis &window = *own.at(skipped + next++);
    window = window.laid_on(along.size, along.in, dimensions.out_strides.at(axis));
  }
  return true;
}

// Here each element is a row.
template <OneOf<op::Copy, op::Fill> R> bool lay_out(Task<R> &task, const Dimensions &dimensions) {
  const std::vector<Dimension> joined = collapse(dimensions.kept, true);
  op::Grid &grid = task.request.grid;
  if (joined.size() > grid.kMaxDimensions)
    throw py::value_error("at most 32 dimensions may have strides of their own");
  grid.count = int(joined.size());
  std::ranges::copy(joined, grid.dimensions);
  for (const Dimension &d : joined) task.rows.count *= d.size;
  return true;
}

// A request, apart from the shape and strides of its `x`. Calls of many sizes can share one.
struct Asked {
  AnyTask task; // without its rows
  Launch::Operand operands[kMaxOperands];
};

// Tries the operations from number `Next` on, for the one with the request's name.
template <size_t Next = 0> Asked asked_by(std::string_view name, py::handle request) {
  if constexpr (Next == std::variant_size_v<AnyTask>) {
    throw py::value_error("unknown operation " + std::string(name));
  } else {
    using T = std::variant_alternative_t<Next, AnyTask>;
    using R = decltype(T::request);
    if (name != R::kName) return asked_by<Next + 1>(name, request);
    T task{type_of(request.attr("x")), {}, {}};
    read(request, task.request);
    Asked asked{task, {}};
    for (size_t i = 0; i < R::kOperands.size(); ++i) {
      const py::object view = request.attr(R::kOperands[i]);
      if (!view.is_none())
        asked.operands[i] = {field<i64>(view, "buffer"), field<i64>(view, "offset")};
    }
    return asked;
  }
}

Asked read_request(py::handle request) {
  return asked_by(field<std::string>(request, "operation"), request);
}

Machine machine_of(py::handle facts, const py::dict &changes) {
  Machine machine{{.is_cpu = field<bool>(facts, "is_cpu"),
                   .compute_units = field<i64>(facts, "compute_units"),
                   .local_bytes = field<i64>(facts, "local_bytes"),
                   .max_group = field<i64>(facts, "max_group"),
                   .has_float64 = field<bool>(facts, "has_float64"),
                   .groups_progress = field<bool>(facts, "groups_progress"),
                   .max_allocation = field<i64>(facts, "max_allocation")},
                  {}};
  for (const auto &[key, changed] : changes) {
    const auto name = key.cast<std::string>();
#define SEL_CHANGE(threshold, value)                                                               \
  if (name == #threshold) {                                                                        \
    machine.tuning.threshold = changed.cast<i64>();                                                \
    continue;                                                                                      \
  }
    SEL_TUNING(SEL_CHANGE)
#undef SEL_CHANGE
    throw py::value_error("the tuning table has no " + name);
  }
  return machine;
}

struct Planner {
  Machine machine;
  std::optional<std::string> forced; // a strategy, to be taken wherever it applies

  Planner(py::handle facts, std::optional<std::string> forced, const py::dict &changes)
      : machine(machine_of(facts, changes)), forced(std::move(forced)) {}

  // None if these strides cannot be read in place.
  std::optional<Launch> plan(const Asked &asked, const Sizes &shape, const Sizes &strides,
                             const Sizes &axes, const Sizes &out_strides, i64 out_step) const {
    const Dimensions dimensions = dimensions_of(shape, strides, axes, out_strides, out_step);
    AnyTask task = asked.task;
    if (!std::visit([&](auto &own) { return lay_out(own, dimensions); }, task)) return std::nullopt;
    Launch launch{make_plan(task, machine, forced), {}};
    std::ranges::copy(asked.operands, launch.operands);
    return launch;
  }
};

// For a selection that the caller spreads over many arrays.
py::tuple position(py::handle query, i64 total) {
  const Position found = position_in_mass(query_of(query, *targets_of(query)), 0, total);
  return py::make_tuple(found.low, found.high, std::bit_cast<double>(found.weight));
}

// For array_select/_devices/float_mode.py. A mode is opaque bytes, and None is the default one.
using FloatMode = std::array<u8, sizeof(femode_t)>;

FloatMode float_mode() {
  femode_t mode{};
  fegetmode(&mode);
  return std::bit_cast<FloatMode>(mode);
}

void set_float_mode(std::optional<FloatMode> bytes) {
  const auto mode = std::bit_cast<femode_t>(bytes.value_or(FloatMode{}));
  fesetmode(bytes ? &mode : FE_DFL_MODE);
}

const char *strategy_name(const Launch &launch) {
  return std::visit([](const auto &strategy) { return strategy.kName; }, launch.plan.strategy);
}

template <class... S> std::vector<const char *> names_of(std::type_identity<std::variant<S...>>) {
  return {S::kName...};
}

std::vector<i64> block_allocations(const Launch &launch) {
  std::vector<i64> allocations;
  for (const i64 bytes : launch.plan.workspace_bytes) {
    if (bytes != 0) allocations.push_back(bytes + kWorkspaceAlignment);
  }
  return allocations;
}

const char *unfinished(const Launch &launch) {
  return std::array{"nothing", "order_top", "sort_by_key", "sort"}[int(launch.plan.unfinished)];
}

} // namespace
} // namespace sel::bindings

void sel::bind_planner(pybind11::module_ &module) {
  using namespace bindings;
  py::class_<Asked>(module, "Asked", py::module_local());
  py::class_<Launch>(module, "Plan", py::module_local())
      .def_property_readonly("strategy", strategy_name)
      .def_property_readonly("workspace_blocks", block_allocations)
      .def_property_readonly("loses_to_sort",
                             [](const Launch &launch) { return launch.plan.loses_to_sort; })
      .def_property_readonly("unfinished", unfinished);
  py::class_<Launches>(module, "Launches", py::module_local()).def(py::init<std::vector<Launch>>());
  py::class_<Planner>(module, "Planner", py::module_local())
      .def(py::init<py::handle, std::optional<std::string>, const py::dict &>())
      .def("plan", &Planner::plan, py::call_guard<DefaultFloatMode>());
  module.def("read", read_request, py::call_guard<DefaultFloatMode>());
  module.def("position", position, py::call_guard<DefaultFloatMode>());
  module.def("float_mode", float_mode);
  module.def("set_float_mode", set_float_mode);

  py::dict tuning;
#define SEL_DEFAULT(name, value) tuning[#name] = value;
  SEL_TUNING(SEL_DEFAULT)
#undef SEL_DEFAULT
  module.attr("tuning") = tuning;
  module.attr("strategies") = names_of(std::type_identity<AnyStrategy>{});
  module.attr("policy") = kPolicy.name;
}
