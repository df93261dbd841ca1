// array_select._replay: answers a call that has succeeded before, without running its Python code.
//
// A public function passes its raw arguments here first. They become a key (key.hpp). If that is
// known, its recipe (recipe.hpp) allocates and launches. Otherwise the call goes to Python, which
// checks everything. Nothing is checked here, so only a call that has succeeded is ever kept, and
// only once it has come twice, since keeping one costs more than answering it.
//
// This module has no planner and no kernels, and is the same in every build.
#include "bindings/errors.hpp"
#include "replay/known_calls.hpp"
#include "replay/xla_handler.hpp"

#include <pybind11/stl.h>

namespace sel::replay {
namespace {

// One of array_select's public functions.
struct PublicFunction {
  py::object run; // array_select/_api/public.py
  py::object overrides;
  ListParameters lists;

  bool read(CallKey &key, py::handle args, py::handle kwargs) const {
    PyObject *context;
    if (PyContextVar_Get(overrides.ptr(), nullptr, &context) != 0) throw py::error_already_set();
    return key.read(run, checked(context), lists, args, kwargs);
  }

  py::object answer(py::handle args, py::handle kwargs) const {
    KnownCalls &calls = KnownCalls::instance();
    CallKey key;
    if (!read(key, args, kwargs)) return call(run, args, kwargs, py::none());

    if (const auto known = calls.find(key.hash(), key)) {
      if (py::object result = known->recipe->run(key, known->stage)) return result;
    }
    const bool is_repeated = calls.has_met(key.hash());
    if (const auto family = calls.find(key.family_hash(), key)) {
      if (py::object result = run_member(*family, key, is_repeated)) return result;
    }
    const bool has_relatives = calls.has_met(key.family_hash());
    if (!is_repeated && !has_relatives) return call(run, args, kwargs, py::none());

    const py::list reports;
    const py::object result = call(run, args, kwargs, reports);
    if (!reports.empty()) learn(key, args, kwargs, reports[0], is_repeated);
    return result;
  }

private:
  // Null if this member has to be lowered.
  static py::object run_member(const KnownCall &family, const CallKey &key, bool is_repeated) {
    const py::list sizes = family.recipe->sizes_of(key);
    const py::object stage =
        checked(try_call(family.stage, PySequence_Fast_ITEMS(sizes.ptr()), sizes.size()));
    if (stage.is_none()) return {};
    py::object result = family.recipe->run(key, stage);
    if (is_repeated)
      KnownCalls::instance().add(key.hash(), {StoredKey(key, false), family.recipe, stage});
    return result;
  }

  // `report` has the call's Executable, and its arrays as given and as adopted.
  void learn(const CallKey &key, py::handle args, py::handle kwargs, py::object report,
             bool is_repeated) const {
    const py::handle executable = item(report, 0);
    const py::object resize = executable.attr("resize");
    if (!is_repeated && resize.is_none()) return;
    auto sources = Recipe::sources_of(key, py::reinterpret_borrow<py::tuple>(item(report, 1)),
                                      py::reinterpret_borrow<py::tuple>(item(report, 2)));
    if (!sources) return;

    // Another thread may have changed an argument before Python read it.
    StoredKey stored(key, false);
    if (CallKey again; !read(again, args, kwargs) || !stored.matches(again)) return;

    const py::object fields = call(executable.attr("recipe"));
    const auto recipe = std::make_shared<const Recipe>(key, std::move(*sources), fields);
    KnownCalls &calls = KnownCalls::instance();
    if (is_repeated) calls.add(key.hash(), {std::move(stored), recipe, fields.attr("stage")});
    if (!resize.is_none() && !recipe->has_constants())
      calls.add(key.family_hash(), {StoredKey(key, true), recipe, resize});
  }
};

// pybind11's own dispatch would take a fifth of a small call's time.
PyObject *enter(PyObject *capsule, PyObject *const *arguments, Py_ssize_t count) {
  try {
    if (count != 2 || !PyTuple_CheckExact(arguments[0]) || !PyDict_CheckExact(arguments[1]))
      throw py::type_error("expected a tuple and a dict");
    const auto *function = static_cast<PublicFunction *>(PyCapsule_GetPointer(capsule, nullptr));
    return function->answer(arguments[0], arguments[1]).release().ptr();
  } catch (const std::exception &) {
    py::detail::try_translate_exceptions();
    return nullptr;
  }
}

// A function of (args, kwargs). A public function is never deleted, and so neither is this.
py::object entry(py::object run, py::object overrides, std::uint64_t list_positions,
                 const py::tuple &list_names) {
  ListParameters lists{list_positions, {}};
  for (const py::handle name : list_names) lists.names.push_back(name.inc_ref().ptr());
  static PyMethodDef definition{"replay", reinterpret_cast<PyCFunction>(enter), METH_FASTCALL};
  const py::capsule function(new PublicFunction{run, overrides, lists});
  return checked(PyCFunction_New(&definition, function.ptr()));
}

// Returns the arrays together with the stage's buffers.
py::list run_stage(py::handle runner, py::handle stage, const py::list &given) {
  CallArrays arrays;
  for (const py::handle array : given) arrays.add(py::reinterpret_borrow<py::object>(array));
  return arrays.listed(Runner(runner).run(stage, arrays));
}

py::list workspace_blocks(py::handle launches) {
  py::list sizes;
  for (const i64 bytes : Submission::of(launches).blocks) {
    if (bytes != 0) sizes.append(bytes);
  }
  return sizes;
}

} // namespace
} // namespace sel::replay

PYBIND11_MODULE(_replay, module) {
  using namespace sel::replay;
  sel::gil::prepare_for_exit();
  sel::translate_thread_errors();
  module.def("set_readers", [](py::object choose) { TypeReaders::instance().choose = choose; });
  module.def("entry", entry);
  module.def("run_stage", run_stage);
  module.def("workspace_blocks", workspace_blocks);
  module.def("address_of",
             [](py::handle array) { return TypeReaders::instance().of(array).address_of(array); });
  module.def("forget", [] { KnownCalls::instance().clear(); });
  module.def("known_calls", [] { return KnownCalls::instance().size(); });
  module.def("keep_for_xla", [](const std::string &digest, py::handle launches, int inputs,
                                const std::vector<sel::i64> &bytes) {
    XlaStages::instance().keep(digest, launches, inputs, bytes);
  });
  module.attr("xla_handler") = py::capsule(reinterpret_cast<void *>(handle_xla_call));
  module.attr("capacity") = KnownCalls::kCapacity;
}
