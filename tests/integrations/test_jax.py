"""JAX arrays, eagerly and under jit and vmap."""

import jax_support
import numpy as np
import oracle
import patterns
import pytest
from every_call import parts
from jax_calls import TRACED, WAITING
from jax_support import assert_equal_results, inputs, jax, jnp, on_dict, reference
from processes import run
from support import ARRAY_FUNCTIONS, assert_same, needs_host

import array_select as sel

platform = jax_support.platform  # a fixture
pytestmark = pytest.mark.usefixtures("platform")


def put(arrays):
    return jax.tree.map(jnp.asarray, arrays)


def test_the_calls_have_every_function():
    assert set(ARRAY_FUNCTIONS) <= {*TRACED, *WAITING}


@pytest.mark.parametrize("has_64_bits", [False, True])
@pytest.mark.parametrize("name", TRACED)
def test_eagerly_and_under_jit(name, has_64_bits, platform):
    call = on_dict(TRACED[name])
    with jax.enable_x64(has_64_bits):
        compiled = jax.jit(call)
        for arrays in map(inputs, (0, 1)):
            assert_equal_results(call(put(arrays)), reference(call, arrays))
            assert_equal_results(found := compiled(arrays), reference(call, arrays))
    assert parts(found)[0].devices() == {jax.devices(platform)[0]}


@pytest.mark.parametrize("batched", [None, {"x", "whole"}, {"mask", "lengths", "ordered", "whole"}])
@pytest.mark.parametrize("name", TRACED)
def test_vmap(name, batched):
    """With None, every array is batched."""
    call, stacks, shared = on_dict(TRACED[name]), inputs(0, (3,)), inputs(1)
    stacks = {key: stack for key, stack in stacks.items() if not batched or key in batched}
    each = [reference(call, shared | {k: s[n] for k, s in stacks.items()}) for n in range(3)]
    found = jax.jit(jax.vmap(lambda own: call(put(shared) | own)))(stacks)
    assert_equal_results(found, jax.tree.map(lambda *own: np.stack(own), *each))


@pytest.mark.parametrize("name", ["nanquantile", "top_k", "searchsorted", "group_median"])
def test_nested_vmap(name):
    call, arrays = on_dict(TRACED[name]), inputs(0, (2, 3))
    found = jax.vmap(jax.vmap(call), in_axes=1)(arrays)
    wanted = reference(call, {key: array[1, 2] for key, array in arrays.items()})
    assert_equal_results(jax.tree.map(lambda array: array[2, 1], found), wanted)


@pytest.mark.parametrize("name", ["sort", "nanmedian", "top_k", "searchsorted", "median_filter"])
def test_a_batch_is_one_call(name):
    program = jax.jit(jax.vmap(on_dict(TRACED[name]))).lower(inputs(0, (3,))).as_text()
    assert program.count("custom_call @array_select") == 1
    assert "while" not in program and "callback" not in program


@pytest.mark.parametrize("has_64_bits", [False, True])
@pytest.mark.parametrize("name", WAITING)
def test_a_call_that_waits(name, has_64_bits):
    call, way_round = on_dict(WAITING[name][0]), WAITING[name][1]
    with jax.enable_x64(has_64_bits):
        for arrays in map(inputs, (0, 1)):
            assert_equal_results(call(put(arrays)), reference(call, arrays))
        function = name.partition(" ")[0]
        with pytest.raises(TypeError, match=f"{function}: this call has to wait.*{way_round}"):
            jax.jit(call)(arrays)


def test_a_wait_raises_for_bad_data_and_works_on_a_constant_under_jit():
    with pytest.raises(ValueError, match="all NaN"):
        sel.nanargmax(jnp.full(3, jnp.nan))
    constant = jnp.array([3, 1, 3])
    assert jax.jit(lambda y: y + sel.unique(constant))(10).tolist() == [11, 13]


@pytest.mark.parametrize(
    "dtype", ["bool", "int8", "uint16", "float16", "float32", "float64", "int64", "complex64"]
)
def test_large_arrays_of_each_width(dtype):
    x = patterns.make("random", (3, 300_001), dtype)
    with jax.enable_x64(True):
        order, top = jax.jit(lambda a: (sel.argsort(a.T, axis=0).T, sel.top_k(a[:, ::-1], 50)))(x)
    assert_same(np.asarray(order), oracle.argsort(x))
    assert_same(np.asarray(top.indices), oracle.top_k(x[:, ::-1], 50)[1])


def test_subnormals_zeros_and_nans_keep_their_bits():
    """XLA's own code on a CPU flushes subnormals to zero."""
    bits = np.uint32([3, 0x80000000, 1, 0xFFC00007, 0, 0x80000002, 0x7FC00001])
    x = bits.view(np.float32)
    assert (
        np.asarray(jax.jit(sel.sort)(x)).view("u4").tolist() == bits[[5, 1, 4, 2, 0, 3, 6]].tolist()
    )
    assert np.asarray(jax.jit(sel.median)(x[[0, 2]])).view("u4") == 2


@needs_host
def test_a_call_runs_on_its_arrays_device_whatever_the_default():
    device = jax.devices("cpu")[1]
    x = jax.device_put(np.float32([3, 1, 3]), device)
    for result, wanted in ((sel.sort(x), [1, 3, 3]), (sel.unique(x), [1, 3])):
        assert (result.devices(), result.tolist()) == ({device}, wanted)
    with jax.default_device(device):
        uncommitted = jnp.float32([3, 1, 3])
    assert sel.unique(uncommitted).tolist() == [1, 3]


def test_bfloat16():
    x = jnp.array([3, 1, 2, 1], jnp.bfloat16)
    assert (sel.median(x).dtype, sel.median(x), sel.unique(x).tolist()) == (x.dtype, 1.5, [1, 2, 3])


def test_inside_a_loop_and_a_branch():
    def step(total, row):
        return total + jax.lax.cond(row[0] > 4, sel.median, lambda r: sel.sort(r)[0], row), None

    assert jax.lax.scan(step, 0.0, jnp.float32([[9, 1, 5], [3, 2, 7]]))[0] == 7


def test_host_arrays_beside_it_are_taken_if_no_value_changes():
    x, edges = jnp.float32([4, 1, 9]), np.float64([0.5, 4])
    assert sel.nanmedian(x, where=[True, False, True], weights=np.int64([1, 5, 3])) == 9
    assert_equal_results(sel.searchsorted(edges, x), np.int64([1, 1, 2]))
    assert jax.jit(lambda i: sel.take_along_axis(edges, i))(jnp.array([1])) == 4
    assert sel.searchsorted([4 - 1e-12], x).tolist() == [1, 0, 1]
    assert sel.quantile(x, jnp.array([0.0, 1.0])).tolist() == [1, 9]
    with pytest.raises(TypeError, match="x1 has float64 values that JAX's float32 would change"):
        sel.searchsorted(edges - 1e-12, x)
    with pytest.raises(TypeError, match="x2 has int64 values that JAX's int32 would change"):
        sel.isin(x, np.int64([2**32 + 1]))


def test_wrappers_keep_their_meaning():
    x = jnp.float32([4, 1, 9])
    assert sel.nanmedian(x, where=np.ma.array([True] * 3, mask=[0, 1, 0])) == 6.5
    with pytest.raises(TypeError, match="mask"):
        sel.isin(x, np.ma.array([4, 1], mask=[0, 1]))
    median = sel.median(pytest.importorskip("pint").Quantity(x, "m"))
    assert isinstance(median.magnitude, jax.Array) and str(median) == "4.0 meter"


def test_the_accessor():
    xr = pytest.importorskip("xarray")
    import array_select.xarray  # noqa: F401

    median = xr.DataArray(jnp.float32([[4, 1, 9]]), dims=("a", "b")).order.median("b")
    assert isinstance(median.data, jax.Array) and median.data.tolist() == [4]


def test_beside_a_host_array_it_is_read_only_from_the_cpu(platform):
    mask = jnp.array([True, False, True])
    for call in (
        lambda: sel.nanmedian(np.float32([4, 1, 8]), where=mask),
        lambda: sel.sort([mask]),
    ):
        if platform == "cpu":
            assert isinstance(call(), np.ndarray | np.generic)
        else:
            with pytest.raises(TypeError, match=r"holds a jax.* on a device"):
                call()


def test_bad_values_have_a_devices_results():
    x = jnp.float32([4, 1, 9])
    assert sel.take_along_axis(x, jnp.array([7, -7])).tolist() == [9, 4]
    assert jnp.isnan(sel.median(x, weights=-x))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: sel.sort(x, out=x), TypeError, "sort: JAX arrays cannot be written to"),
        (lambda x: sel.quantile(x, x[0]), TypeError, "quantile: q is or holds an array that JAX"),
        (lambda x: sel.top_k(x, x.argmax()), TypeError, "top_k: k is or holds"),
        (lambda x: sel.median([x, x]), TypeError, "jnp.stack"),
        (lambda x: sel.top_k(x, 4), ValueError, "top_k: k"),
        (lambda x: sel.sort(x, axis=1), np.exceptions.AxisError, "sort"),
        (lambda x: sel.sort(x.astype(jnp.float8_e5m2)), TypeError, "dtype float8_e5m2"),
        (lambda x: sel.sort(jax.random.key(0)), TypeError, "sort: x has dtype key"),
        (lambda x: sel.median(x.astype(int), dtype=np.float64), ValueError, "jax_enable_x64"),
        (lambda x: sel.lexsort([jnp.zeros((2, 2**30))]), ValueError, "may not fit in int32"),
    ],
)
def test_errors_under_jit(call, error, message):
    with pytest.raises(error, match=message):
        jax.eval_shape(call, jnp.ones(3))


def test_symbolic_shapes_are_refused():
    shape = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n, 4"), np.float32)
    with pytest.raises(TypeError, match="sort: x has the symbolic shape"):
        jax.export.export(jax.jit(sel.sort))(shape)


def test_explain(platform):
    plan = sel.explain(sel.unique, jnp.zeros(100))
    assert plan.device == jax.devices(platform)[0]
    assert plan.steps[0][0] == "sort" and ("download", "wait") in plan.steps


PROGRAM = """
import jax, jax.numpy as jnp, pathlib
folder, x = pathlib.Path(os.environ["FOLDER"]), jnp.float32([4, 1, 9])
ascending, descending = (jax.jit(lambda a, d=d: sel.sort(a, descending=d)) for d in (False, True))
"""


def test_an_exported_program_runs_its_own_plan_or_none(tmp_path):
    save = """
    check = jax.export.DisabledSafetyCheck.custom_call("array_select")
    exported = jax.export.export(ascending, disabled_checks=[check])(x)
    (folder / "program").write_bytes(exported.serialize())
    """
    load = """
    program = jax.export.deserialize(bytearray((folder / "program").read_bytes()))
    descending(x)
    try:
        program.call(x).block_until_ready()
    except Exception as error:
        print("has not planned" in str(error))
    jax.eval_shape(ascending, x)
    print(program.call(x))
    """
    pytest.importorskip("flatbuffers")
    run(PROGRAM, save, FOLDER=str(tmp_path))
    assert run(PROGRAM, load, FOLDER=str(tmp_path)).splitlines() == ["True", "[1. 4. 9.]"]


def test_the_compilation_cache(tmp_path):
    code = """
    jax.config.update("jax_compilation_cache_dir", str(folder))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    hits = []
    jax.monitoring.register_event_listener(lambda event, **_: hits.append("cache_hits" in event))
    calls = [ascending, descending][:: int(os.environ["STEP"])]
    print(*sorted(str(call(x)) for call in calls), sum(hits))
    """
    outputs = [run(PROGRAM, code, FOLDER=str(tmp_path), STEP=step) for step in ("1", "-1")]
    assert outputs == [f"[1. 4. 9.] [9. 4. 1.] {hits}" for hits in (0, 2)]


@needs_host
def test_jax_is_not_imported_and_pending_work_does_not_spoil_the_exit():
    code = """
    sel.sort([2, 1])
    print("jax" in sys.modules)
    import jax
    x = jax.numpy.asarray(np.random.default_rng(0).random(2**22))
    pending = [sel.argsort(x) for _ in range(4)]
    """
    assert run(code) == "False"
