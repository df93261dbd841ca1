#include "bindings/bindings.hpp"

#include "algorithms/statistics/weights.hpp"
#include "bindings/fields.hpp"
#include "bindings/rows.hpp"
#include "core/float_mode.hpp"

namespace sel::bindings {
namespace {

// A request, apart from the shape and strides of its `x`. Calls of many sizes can share one.
struct Asked {
  AnyTask task; // without its rows
  Launch::Location operands[kMaxOperands];
};

// Calls use(task) with an empty task of each kind.
template <class Use> void for_each_task(Use use) {
  [&]<class... T>(std::type_identity<std::variant<T...>>) {
    (use(T{}), ...);
  }(std::type_identity<AnyTask>{});
}

template <class R> Asked asked_by(py::handle request, Task<R> task) {
  const auto &names = field_names<R>();
  for (const auto &[key, _] : field<py::dict>(request, "__dict__")) {
    const auto name = py::cast<std::string_view>(key);
    if (name != "operation" && std::ranges::count(names, name) == 0)
      throw py::type_error(std::string(R::kName) + " has no field " + std::string(name));
  }
  read_fields(request, task.request);
  task.type = task.request.x.type;
  Asked asked{task, {}};
  Launch::Location *location = asked.operands;
  for_each_named(task.request, [&]<class F>(const F &operand, const char *name) {
    if constexpr (kIsOperand<F>) {
      if (location == std::end(asked.operands)) throw std::logic_error("too many operands");
      if (operand)
        *location = {field<i64>(request.attr(name), "buffer"),
                     field<i64>(request.attr(name), "offset")};
      ++location;
    }
  });
  return asked;
}

Asked read_request(py::handle request) {
  const auto name = field<std::string>(request, "operation");
  std::optional<Asked> asked;
  for_each_task([&]<class R>(const Task<R> &task) {
    if (name == R::kName) asked = asked_by(request, task);
  });
  if (!asked) throw py::value_error("unknown operation " + name);
  return *asked;
}

// For each request's name, the names of its co-operands.
py::dict co_operands() {
  py::dict all;
  for_each_task([&]<class R>(Task<R> task) {
    py::list names;
    for_each_named(task.request, [&]<class F>(const F &, const char *name) {
      if (kIsCoOperand<F>) names.append(name);
    });
    all[R::kName] = names;
  });
  return all;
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
    const auto found = std::ranges::find(Threshold::all(), name, &Threshold::name);
    if (found == Threshold::all().end()) throw py::value_error("there is no threshold " + name);
    machine.tuning.set(**found, changed.cast<i64>());
  }
  return machine;
}

struct Planner {
  Machine machine;
  std::optional<std::string> forced; // a strategy, to be taken wherever it applies

  Planner(py::handle facts, std::optional<std::string> forced, const py::dict &changes)
      : machine(machine_of(facts, changes)), forced(std::move(forced)) {}

  // None if these strides cannot be read in place.
  std::optional<Launch> plan(const Asked &asked, const Shape &shape, const Shape &strides,
                             const Shape &axes, const Shape &out_strides, i64 out_step) const {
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
  op::OwnedQuery owned;
  read(query, owned);
  const Position found = position_in_mass(owned, 0, total);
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

template <class... S>
std::vector<const char *> strategy_names(std::type_identity<std::variant<S...>>) {
  return {S::kName...};
}

// NumPy keeps the GIL up to about this size too.
bool is_tiny(const Plan &plan) {
  const auto elements = [](const auto &task) { return task.rows.count * task.rows.length; };
  return plan.brief && std::visit(elements, plan.task) <= 512;
}

// They run in order, and so share one workspace.
py::capsule bundle(const py::tuple &plans, Submission::Entries run) {
  auto launches = std::make_unique<Launches>();
  launches->run = run;
  launches->is_tiny = true;
  for (const py::handle given : plans) {
    const Plan &plan = launches->all.emplace_back(given.cast<const Launch &>()).plan;
    if (!plan.on_host()) launches->run.on_host = nullptr;
    launches->is_tiny &= is_tiny(plan);
    for (size_t b = 0; b < kMaxBlocks && plan.workspace_bytes[b] != 0; ++b) {
      i64 &block = launches->blocks[b];
      block = greatest(block, plan.workspace_bytes[b] + kWorkspaceAlignment);
    }
  }
  const PyCapsule_Destructor destroy = [](PyObject *capsule) { delete &Launches::of(capsule); };
  return py::capsule(static_cast<Submission *>(launches.release()), Submission::kCapsuleName,
                     destroy);
}

const char *unfinished(const Launch &launch) {
  return std::array{"nothing", "order_top", "sort_by_key", "sort"}[int(launch.plan.unfinished)];
}

} // namespace
} // namespace sel::bindings

void sel::bind_planner(pybind11::module_ &module, Submission::Entries run) {
  using namespace bindings;
  py::class_<Asked>(module, "Asked", py::module_local());
  py::class_<Launch>(module, "Plan", py::module_local())
      .def_property_readonly("strategy", strategy_name)
      .def_property_readonly("loses_to_sort",
                             [](const Launch &launch) { return launch.plan.loses_to_sort; })
      .def_property_readonly("needs_padding",
                             [](const Launch &launch) { return launch.plan.needs_padding; })
      .def_property_readonly("unfinished", unfinished);
  py::class_<Planner>(module, "Planner", py::module_local())
      .def(py::init<py::handle, std::optional<std::string>, const py::dict &>())
      .def("plan", &Planner::plan, py::call_guard<DefaultFloatMode>());
  module.def("bundle", [run](const py::tuple &plans) { return bundle(plans, run); });
  module.def("read", read_request, py::call_guard<DefaultFloatMode>());
  module.def("position", position, py::call_guard<DefaultFloatMode>());
  module.def("float_mode", float_mode);
  module.def("set_float_mode", set_float_mode);

  py::dict tuning;
  for (const Threshold *threshold : Threshold::all())
    tuning[threshold->name] = threshold->default_value;
  module.attr("co_operands") = co_operands();
  module.attr("tuning") = tuning;
  module.attr("strategies") = strategy_names(std::type_identity<AnyStrategy>{});
  module.attr("policy") = kPolicy.name;
}
