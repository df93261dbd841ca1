#include "bindings/bindings.hpp"

#include "bindings/requests.hpp"
#include "core/float_mode.hpp"

namespace sel::bindings {
namespace {

// An array's dimensions, outermost first.
struct Dimensions {
  std::vector<Dimension> kept;
  std::vector<Dimension> reduced;
  i64 out_step;
};

Dimensions dimensions_of(py::handle x, py::handle placement) {
  const auto shape = field<std::vector<i64>>(x, "shape");
  const auto strides = field<std::vector<i64>>(x, "strides");
  const auto out_strides = field<std::vector<i64>>(placement, "strides");
  const auto axes = field<std::vector<size_t>>(placement, "axes");
  Dimensions dimensions{{}, {}, field<i64>(placement, "step")};
  for (size_t d = 0; d < shape.size(); ++d) {
    if (std::ranges::count(axes, d) != 0) {
      dimensions.reduced.push_back({shape[d], strides.at(d), 0});
    } else {
      dimensions.kept.push_back({shape[d], strides.at(d), out_strides.at(d)});
    }
  }
  return dimensions;
}

// Sets a task's rows; false if its strides do not collapse far enough.
template <class R> bool lay_out(Task<R> &task, const Dimensions &dimensions) {
  // Only picks depend on the order within a row: through their index, or the sign of a zero.
  bool any_order = false;
  if constexpr (std::same_as<R, op::Select>) {
    any_order =
        !task.request.has_indices() && (task.request.query.interpolates() || !is_float(task.type));
  }
  const auto rows = make_rows(dimensions.kept, dimensions.reduced, dimensions.out_step, any_order);
  if (rows) task.rows = *rows;
  return rows.has_value();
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

// Tries the operations from number `Next` on, for the one with the request's name.
template <size_t Next = 0>
std::optional<AnyTask> task_of(std::string_view name, py::handle request, py::handle placement) {
  if constexpr (Next == std::variant_size_v<AnyTask>) {
    throw py::value_error("unknown operation " + std::string(name));
  } else {
    using T = std::variant_alternative_t<Next, AnyTask>;
    if (name != decltype(T::request)::kName) return task_of<Next + 1>(name, request, placement);
    T task{type_of(request.attr("x")), {}, {}};
    read(request, task.request);
    if (!lay_out(task, dimensions_of(request.attr("x"), placement))) return std::nullopt;
    return task;
  }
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

// None if the strides of the request's `x` cannot be read in place.
std::optional<Plan> plan(py::handle request, py::handle placement, py::handle facts,
                         std::optional<std::string_view> forced, const py::dict &changes) {
  const auto task = task_of(field<std::string>(request, "operation"), request, placement);
  if (!task) return std::nullopt;
  return make_plan(*task, machine_of(facts, changes), forced);
}

// For a selection that the caller spreads over many arrays.
py::tuple position(py::handle query, i64 valid, i64 length) {
  const Position found = query_of(query, *targets_of(query)).position(0, valid, length);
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

const char *strategy_name(const Plan &plan) {
  return std::visit([](const auto &strategy) { return strategy.kName; }, plan.strategy);
}

template <class... S> std::vector<const char *> names_of(std::type_identity<std::variant<S...>>) {
  return {S::kName...};
}

// `given` holds the Launch objects of array_select/_engine/program.py.
Launches launches_of(py::iterable given) {
  Launches launches;
  for (const py::handle launch : given) {
    Launch &own = launches.all.emplace_back(Launch{field<Plan>(launch, "plan"), {}});
    const py::object request = launch.attr("request");
    const auto read_operands = [&]<class R>(const Task<R> &) {
      for (size_t i = 0; i < R::kOperands.size(); ++i) {
        const py::object view = request.attr(R::kOperands[i]);
        if (!view.is_none())
          own.operands[i] = {field<i64>(view, "buffer"), field<i64>(view, "offset")};
      }
    };
    std::visit(read_operands, own.plan.task);
  }
  return launches;
}

std::vector<i64> block_allocations(const Plan &plan) {
  std::vector<i64> allocations;
  for (const i64 bytes : plan.workspace_bytes) {
    if (bytes != 0) allocations.push_back(bytes + kWorkspaceAlignment);
  }
  return allocations;
}

const char *unfinished(const Plan &plan) {
  return std::array{"nothing", "order_top", "sort_by_key", "sort"}[int(plan.unfinished)];
}

} // namespace
} // namespace sel::bindings

void sel::bind_planner(pybind11::module_ &module) {
  using namespace bindings;
  py::class_<Plan>(module, "Plan", py::module_local())
      .def_property_readonly("strategy", strategy_name)
      .def_property_readonly("workspace_blocks", block_allocations)
      .def_readonly("loses_to_sort", &Plan::loses_to_sort)
      .def_property_readonly("unfinished", unfinished);
  py::class_<Launches>(module, "Launches", py::module_local()).def(py::init(&launches_of));
  module.def("plan", plan, py::call_guard<DefaultFloatMode>());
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
