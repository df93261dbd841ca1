"""What torch cannot see, and odd tensors, get an error that says why.

`partition` stands for the functions that have no operator.
"""

import types

import numpy as np
import pytest
from support import LIBRARIES

import array_select as sel

torch = pytest.importorskip("torch")
from torch._subclasses import FakeTensorMode  # noqa: E402
from torch.autograd import forward_ad  # noqa: E402
from torch.fx.experimental.proxy_tensor import make_fx  # noqa: E402
from torch.utils.flop_counter import FlopCounterMode  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")


@pytest.fixture(params=[library for library in LIBRARIES if library.family == "torch"], ids=str)
def x(request):
    """The plain call is cached first, since a guard must hold on a replay too."""
    tensor = request.param.put(np.float32([4, 1, 3, 2]))
    sel.sort(tensor), parted(tensor), sel.sort(tensor, out=torch.empty_like(tensor))
    return tensor


def parted(x):
    return sel.partition(x, 1)


class Parter(torch.nn.Module):
    def forward(self, x):
        return parted(x)


TRACERS = {
    "jit": lambda x: torch.jit.trace(lambda a: sel.sort(a), x),
    "make_fx": lambda x: make_fx(Parter())(x),
    "symbolic": lambda x: make_fx(Parter(), tracing_mode="symbolic")(x),
    "pre-dispatch": lambda x: make_fx(Parter(), pre_dispatch=True)(x),
    "export": lambda x: torch.export.export(Parter(), (x,)),
    "only q": lambda x: make_fx(lambda a: a * sel.quantile([1, 2], a[0] / 8))(x),
    "k": lambda x: make_fx(lambda a: sel.top_k(a, a.argmin()).values)(x),
    "in a list": lambda x: make_fx(lambda a: a * sel.median([a, a]))(x),
}


@pytest.mark.parametrize("tracer", TRACERS)
def test_a_trace_is_refused(x, tracer):
    with pytest.raises(TypeError, match=r"is being traced.*outside"):
        TRACERS[tracer](x)


def test_fake_tensors(x):
    with FakeTensorMode(allow_non_fake_inputs=True) as mode:
        fake = mode.from_tensor(x)
        for tensor in (x, fake):
            with pytest.raises(TypeError, match="FakeTensorMode"):
                parted(tensor)
    for call in (lambda: parted(fake), lambda: parted(fake[1:]), lambda: sel.isin(x, fake)):
        with pytest.raises(TypeError, match="FakeTensor without memory"):
            call()


TRANSFORMS = {
    "vmap": lambda f, x: torch.vmap(f)(x[None]),
    "grad": lambda f, x: torch.func.grad(f)(x),
    "jvp": lambda f, x: torch.func.jvp(f, (x,), (x,)),
    "functionalize": lambda f, x: torch.func.functionalize(f)(x),
}


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_transforms(x, transform):
    for function in (parted, lambda a: sel.rankdata(a[1:])):
        with pytest.raises(TypeError, match=r"torch\.func transform.*outside"):
            TRANSFORMS[transform](function, x)
    if transform != "vmap":  # these wrap the results of a plain tensor too
        with pytest.raises(TypeError, match=r"torch\.func transform"):
            TRANSFORMS[transform](lambda a: a.sum() * parted(x), x)


def test_harmless_modes_pass(x):
    assert torch.vmap(lambda a: a * sel.median(x))(x).tolist() == [10, 2.5, 7.5, 5]
    for mode in (FlopCounterMode(display=False), torch.inference_mode(), torch.device("meta")):
        with mode:
            result = sel.sort(x)
        assert result.tolist() == [1, 2, 3, 4]


def test_no_gradient_is_lost(x):
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(x.clone(), torch.ones_like(x))
        for call in (
            lambda: parted(dual),
            lambda: torch.no_grad()(parted)(dual),
            lambda: sel.quantile(x, dual[0] / 8),
            lambda: sel.median([dual.cpu()] * 2),
        ):
            with pytest.raises(TypeError, match=r"tangent.*detach"):
                call()
        assert sel.argsort(dual).tolist() == [1, 3, 2, 0]
        assert sel.median(x) == sel.median(dual.detach()) == 2.5
    with pytest.raises(TypeError, match="q requires grad"):
        sel.quantile(x, torch.tensor(0.5, requires_grad=True))


@pytest.mark.parametrize("kept_bytes", [0, 4, -1])
@pytest.mark.parametrize("part", [slice(4), slice(4, 8), slice(1, 8, 2)], ids=str)
def test_a_storage_that_was_shrunk(x, part, kept_bytes):
    view = x.new_zeros(8)[part]
    calls = (
        lambda: sel.sort(view),
        lambda: sel.sort(x, out=view),
        lambda: sel.isin(x, view),
        lambda: sel.quantile(x, view),
    )
    view.untyped_storage().resize_(4 * part.stop)  # just enough
    for call in calls[::-1]:
        call()
    view.untyped_storage().resize_(kept_bytes % (4 * part.stop))
    for call in calls:
        with pytest.raises(TypeError, match=r"without memory.*shrunk"):
            call()
    assert sel.sort(x[4:]).shape == (0,)


class Wrapper(torch.Tensor):
    @classmethod
    def __torch_dispatch__(cls, *args, **kwargs):
        raise NotImplementedError


def test_subclasses(x):
    for offset in (0, 2):
        hollow = torch.Tensor._make_wrapper_subclass(
            Wrapper, (4,), (1,), offset, dtype=x.dtype, device=x.device
        )
        for call in (sel.sort, lambda a: sel.sort(x, out=a)):
            with pytest.raises(TypeError, match="Wrapper without memory"):
                call(hollow)
    with pytest.raises(TypeError, match="without memory"):
        sel.sort(torch._efficientzerotensor(4, device=x.device))
    assert sel.sort(torch.nn.Parameter(x, requires_grad=False)).tolist() == [1, 2, 3, 4]


def test_rocm_is_named(monkeypatch):
    from array_select._libraries.torch import TORCH

    monkeypatch.setattr(torch.version, "hip", "7.0")
    with pytest.raises(TypeError, match=r"AMD GPU.*no ROCm back end.*cpu\(\)"):
        TORCH.place("sort", types.SimpleNamespace(is_cuda=True))
