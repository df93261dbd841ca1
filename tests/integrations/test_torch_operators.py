"""The operators under torch's tracers, vmap and torch.compile."""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import needs_host
from torch_support import (
    CALLS,
    DIFFERENTIABLE,
    MARKS,
    TORCH,
    assert_close,
    distinct,
    parts,
    torch,
)

import array_select as sel

pytestmark = MARKS


@pytest.fixture(params=TORCH, ids=str)
def library(request):
    torch.compiler.reset()
    return request.param


def make_fx(function, **options):
    from torch.fx.experimental import proxy_tensor

    return proxy_tensor.make_fx(lambda x: parts(function(x)), **options)


class Module(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return parts(self.function(x))


def exported(function, x, strict=False):
    sizes = dict.fromkeys(range(x.ndim), torch.export.Dim.DYNAMIC)
    return torch.export.export(Module(function), (x,), dynamic_shapes=[sizes], strict=strict)


def everything(x, side=0, names=CALLS):
    return [part for name in names for part in parts(CALLS[name][side](x))]


@pytest.mark.parametrize("name", CALLS)
def test_opcheck(library, name):
    """On each call of an operator that the function makes, those for its gradient included."""
    from torch.utils._python_dispatch import TorchDispatchMode

    seen = {}

    class Recorder(TorchDispatchMode):
        def __torch_dispatch__(self, op, types, args=(), kwargs=None):
            if op.namespace == "array_select":
                seen[op] = args
            return op(*args, **kwargs or {})

    with Recorder():
        torch.vmap(lambda a: parts(CALLS[name][0](a)))(distinct(library, 2, 3, 6).requires_grad_())
    assert seen
    for op, (x, *args) in seen.items():
        torch.library.opcheck(op, (x.detach().requires_grad_(), *args))


TRACERS = {
    "make_fx": lambda f, x: make_fx(f)(x),
    "pre-dispatch": lambda f, x: make_fx(f, pre_dispatch=True)(x),
    "functionalize": lambda f, x: torch.func.functionalize(f),
    "symbolic": lambda f, x: make_fx(f, tracing_mode="symbolic")(x),
    "export": lambda f, x: exported(f, x).module(),
    "strict export": lambda f, x: exported(f, x, strict=True).module(),
}


@pytest.mark.parametrize("tracer", TRACERS)
def test_a_trace_runs_on_new_data(library, tracer):
    traced = TRACERS[tracer](everything, distinct(library, 4, 6))
    x = -distinct(library, *((5, 9) if tracer == "symbolic" or "export" in tracer else (4, 6)))
    assert_close(traced(x), everything(x, side=1))


def test_vmap(library):
    x = distinct(library, 4, 2, 6)
    expected = [torch.stack(own) for own in zip(*map(everything, x.unbind(1)), strict=True)]
    assert_close(torch.vmap(everything, 1)(x), expected)

    row, ks = x[0, 0], library.put(np.array([1, 4]))
    assert_close(
        torch.vmap(lambda k: sel.keep_top(row, k=k))(ks), sel.keep_top(row.expand(2, 6), k=ks)
    )
    assert_close(torch.vmap(lambda i: sel.take_along_axis(row, i))(ks[:, None]), row[ks[:, None]])
    assert_close(torch.vmap(torch.vmap(sel.median))(x), x.quantile(0.5, -1))
    assert_close(torch.vmap(sel.sort)(row), row)  # each has no dimension
    with pytest.raises(TypeError, match="q must not be batched"):
        torch.vmap(lambda q: sel.quantile(row, q))(ks / 4)


def test_fake_tensors(library):
    x = distinct(library, 4, 6)
    with torch._subclasses.FakeTensorMode() as mode:
        fakes = everything(fake := mode.from_tensor(x))
        with pytest.raises(ValueError, match="top_k: k must be from 0 to the axis length, 6"):
            sel.top_k(fake, 7)
    described = [[(a.shape, a.dtype, a.device) for a in own] for own in (fakes, everything(x))]
    assert described[0] == described[1]
    assert sel.sort(fake).shape == (4, 6)


def test_one_compiled_graph_serves_every_shape(library):
    compiled = torch.compile(everything, backend="aot_eager", fullgraph=True, dynamic=True)
    for step, shape in enumerate([(4, 6), (5, 9), (7, 20)]):
        x = distinct(library, *shape).requires_grad_()
        with torch.compiler.set_stance("fail_on_recompile" if step else "default"):
            results = compiled(x), everything(x, side=1)
        assert_close(*results)
        losses = [sum((a**2).sum() for a in own if a.requires_grad) for own in results]
        assert_close(*(torch.autograd.grad(loss, x) for loss in losses))


def test_inductor_and_cuda_graphs(library):
    """A CPU has no graphs. On a GPU, the third call replays what the second recorded."""
    names = DIFFERENTIABLE if library.is_gpu else ["quantile", "keep_top"]
    names = [*names, "nanargmax"]  # which waits, and so stays out of the graph
    compiled = torch.compile(
        lambda a: everything(a, 0, names), mode="reduce-overhead", fullgraph=True
    )
    for step in range(4):
        torch.compiler.cudagraph_mark_step_begin()
        x = distinct(library, 4, 6).roll(step).requires_grad_()
        results = compiled(x), everything(x, 1, names)
        assert_close(*results)
        losses = [sum((a**2).sum() for a in own if a.requires_grad) for own in results]
        assert_close(*(torch.autograd.grad(loss, x) for loss in losses))


def test_a_compiled_sampler_is_one_cuda_graph(library):
    if not library.is_gpu:
        pytest.skip("needs CUDA")
    from torch._inductor.cudagraph_trees import get_manager

    def sample(logits, k, p):
        return sel.top_k(sel.keep_top(logits * 2, k=k, p=p), 3, lengths=k * 999).indices

    compiled = torch.compile(sample, mode="reduce-overhead", fullgraph=True)
    for step in range(4):
        x, k = distinct(library, 4, 50_000).roll(step) / 999, library.put(np.arange(4) * 9 + step)
        assert_close(compiled(x, k, k / 40).clone(), sample(x, k, k / 40))
    assert len(list(get_manager(x.device.index).get_roots())) == 1


def test_compiled_arguments(library):
    def function(x, k, q, axis, out):
        sel.keep_top(x, k=k, p=q, out=x)
        found = sel.top_k(x, k, axis, out=out)
        return found.indices, sel.quantile(found.values, [q, 1], method="higher")

    compiled = torch.compile(function, backend="aot_eager", fullgraph=True, dynamic=True)
    for k, q in ((2, 0.9), (3, 0.9), (3, 0.5)):
        x = distinct(library, 4, 6)
        runs = [(x.clone(), (x.new_empty(4, k), x.new_empty(4, k).long())) for _ in range(2)]
        results = [
            f(a, k, q, 1, out) for f, (a, out) in zip((compiled, function), runs, strict=True)
        ]
        torch.testing.assert_close(*zip(results, runs, strict=True))
    assert_close(torch.compile(sel.sort, backend="aot_eager")(x), x.sort().values)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda a: sel.rolling_median(a * 2, 2) + 1, "rolling_median is not a torch operator"),
        (lambda a: sel.kthvalue(a * 2, a.argmax() + 1)[0], "kthvalue is compiled only for tensors"),
        (lambda a: sel.quantile(a * 2, np.array([0.5])), "quantile is compiled only for tensors"),
    ],
)
def test_any_other_call_runs_between_two_graphs(library, function, reason):
    compiled = torch.compile(function, backend="eager")
    for length in (4, 3, 2):  # the second makes it symbolic
        assert_close(compiled(distinct(library, length)), function(distinct(library, length)))
    torch.compiler.reset()
    with pytest.raises(torch._dynamo.exc.Unsupported, match=reason):
        torch.compile(function, backend="eager", fullgraph=True)(distinct(library, 4))


@needs_host
def test_compile_with_numpy_arrays():
    compiled = torch.compile(lambda a: sel.sort(a * 2) + 1, backend="eager")
    for array in (np.arange(3.0), np.arange(4.0), np.arange(5.0)):
        assert compiled(array[::-1].copy()).tolist() == (array * 2 + 1).tolist()


COMPILED_FIRST = """
import array_select as sel, sys
assert "torch" not in sys.modules
import torch
compiled = torch.compile(lambda x: sel.median(x), backend="aot_eager", fullgraph=True)
print(compiled(torch.arange(4.0, device=sys.argv[1])).item())
"""
LOADED = """
import io, sys, torch, array_select.torch
program = torch.export.load(io.BytesIO(sys.stdin.buffer.read())).module()
x = torch.arange(4.0, device=sys.argv[1], requires_grad=True)
program(x)[0].backward()
print(x.grad.tolist())
"""


def test_a_new_process_in_either_order_of_imports(library):
    x, saved = distinct(library, 6).float(), io.BytesIO()
    torch.export.save(exported(sel.median, x), saved)
    for code, expected in ((COMPILED_FIRST, b"1.5"), (LOADED, b"[0.0, 0.5, 0.5, 0.0]")):
        command = [sys.executable, "-c", code, x.device.type]
        done = subprocess.run(command, input=saved.getvalue(), capture_output=True)
        assert done.stdout.strip() == expected, done.stderr.decode()


@needs_host
def test_the_default_device_has_no_say():
    x, mask = torch.tensor([[4.0, 1.0, 3.0, 9.0]]), np.array([True, True, True, False])
    with torch.device("meta"):
        found = torch.vmap(lambda row: sel.nanmedian(row, where=mask))(x)
    assert found.tolist() == [3]


@needs_host
@pytest.mark.skipif(torch.__version__ < "2.13", reason="torch 2.13 saved the file")
def test_a_program_that_the_first_release_exported_still_runs():
    """array_select 0.1.0 saved `exported(everything, distinct(torch:cpu, 4, 6))` in this file."""
    import array_select.torch  # noqa: F401

    program = torch.export.load(Path(__file__).with_name("exported_by_0.1.0.pt2")).module()
    x = torch.from_numpy(np.random.default_rng(0).permutation(35).reshape(5, 7) / 4)
    later = ("sort with indices", "ragged", "group_top_k")
    released = [name for name in CALLS if not name.startswith(later)]
    results = program(x.requires_grad_()), everything(x, 1, released)
    assert_close(*results)
    losses = [sum((a**2).sum() for a in own if a.requires_grad) for own in results]
    assert_close(*(torch.autograd.grad(loss, x) for loss in losses))


def test_the_schemas_of_the_first_release_have_only_gained_arguments_with_defaults():
    import array_select.torch  # noqa: F401

    for line in Path(__file__).with_name("schemas.txt").read_text().splitlines():
        released = torch._C.parse_schema(line)
        overloads = getattr(torch.ops.array_select, released.name.partition("::")[2])
        current = getattr(overloads, released.overload_name or "default")._schema
        assert current.is_backward_compatible_with(released), line
