"""A gradient goes to the elements that the stable order selected, by their weights."""

import numpy as np
import oracle
import pytest
from strategy_cases import CASES
from support import assert_same
from torch_support import (
    CALLS,
    DIFFERENTIABLE,
    MARKS,
    TORCH,
    assert_close,
    distinct,
    torch,
    values_of,
)

import array_select as sel
from array_select._check.cases import QUANTILES, SELECTS
from array_select._engine.overrides import override

pytestmark = MARKS
NAN = np.nan


@pytest.fixture(params=TORCH, ids=str)
def library(request):
    return request.param


def gradient(function, x):
    x = x.clone().requires_grad_()
    return torch.autograd.grad(values_of(function)(x).sum(), x)[0]


@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_against_finite_differences(library, name):
    x, ours = distinct(library, 3, 6).requires_grad_(), values_of(CALLS[name][0])
    # A GPU adds the gradients of an element that is taken twice in any order.
    assert torch.autograd.gradcheck(ours, x, check_forward_ad=True, nondet_tol=1e-12)
    assert torch.autograd.gradgradcheck(lambda a: ours(a) ** 2, x, fast_mode=True, nondet_tol=1e-9)


TRANSFORMS = {
    "jacrev": lambda f, x: torch.func.jacrev(f)(x),
    "jacfwd": lambda f, x: torch.func.jacfwd(f)(x),
    "hessian": lambda f, x: torch.func.hessian(lambda a: (f(a) ** 3).sum())(x),
    "vmap of grad": lambda f, x: torch.vmap(torch.func.grad(lambda a: (f(a) ** 2).sum()))(
        torch.stack([x, -x])
    ),
    "grad of vmap": lambda f, x: gradient(torch.vmap(f, 2), torch.stack([x, -x], 2)),
}


@pytest.mark.filterwarnings("ignore:There is a performance drop")  # in torch's own functions
@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_transforms_agree_with_torchs_own(library, name, transform):
    x = distinct(library, 3, 6)
    assert_close(*(TRANSFORMS[transform](values_of(call), x) for call in CALLS[name]))


@pytest.mark.parametrize("method", oracle.METHODS)
def test_every_method_splits_as_numpy_does(library, method):
    """A quantile is linear in the sorted elements, so a step of one of them shows its weight."""
    x, q = (
        np.random.default_rng(0).permutation(12).astype(float),
        [0, 0.05, 0.25, 0.3, 0.7, 0.97, 1],
    )
    x[[2, 7]] = NAN
    moved = np.nanquantile(x + np.eye(12) / 4, q, axis=1, method=method)
    expected = 4 * (moved - np.nanquantile(x, q, method=method)[:, None])
    found = torch.func.jacrev(lambda a: sel.nanquantile(a, q, method=method))(library.put(x))
    np.testing.assert_allclose(library.get(found), expected, atol=1e-12)


@pytest.mark.parametrize(
    "name", [None, *(name for name, case in CASES.items() if case[0] in SELECTS + QUANTILES)]
)
@pytest.mark.parametrize("count", [3, 70])
def test_every_strategy_finds_the_sources_of_several_quantiles(library, name, count):
    """With none forced, the many quantiles are read from a sort."""
    strategy, facts, tuning, lengths = CASES[name] if name else (None, None, {}, [50_000])
    if facts and facts.is_cpu == library.is_gpu:
        pytest.skip("a strategy for another device")
    length, q = min(max(lengths), 50_000), np.linspace(0.01, 0.99, count)
    x = np.random.default_rng(0).integers(0, 9, (length, 3)).astype(np.float32)
    places = np.clip(length * q - 0.5, 0, length - 1)
    expected = np.zeros(x.shape)
    for ranks, weights in ((np.floor(places), 1 - places % 1), (np.ceil(places), places % 1)):
        sources = oracle.argsort(x, 0)[ranks.astype(int)]
        np.add.at(expected, (sources, np.arange(3)), weights[:, None])
    with override(strategy, facts, **tuning):
        found = gradient(lambda a: sel.quantile(a, q, 0, method="hazen"), library.put(x))
    np.testing.assert_allclose(library.get(found), expected, atol=1e-4)


def test_ties_go_by_the_stable_order(library):
    x = library.put(np.float32([5, 5, 5, 5]))
    for function, expected in (
        (sel.median, [0, 0.5, 0.5, 0]),
        (lambda a: sel.quantile(a, 0.25), [0.25, 0.75, 0, 0]),
        (lambda a: sel.top_k(a, 2), [1, 1, 0, 0]),
        (lambda a: sel.kthvalue(a, 3), [0, 0, 1, 0]),
        (sel.min_with_index, [1, 0, 0, 0]),
        (lambda a: sel.sort(a, descending=True)[1], [0, 1, 0, 0]),
        (lambda a: sel.keep_top(a, p=0.7, fill=5), [1, 1, 1, 0]),
    ):
        assert gradient(function, x).tolist() == expected


def test_missing_elements_and_results_get_no_gradient(library):
    x = library.put(np.float32([[1, NAN, 3, -9], [NAN, -9, NAN, NAN], [1, 2, 3, 4]]))
    where = library.put(np.array([[True], [True], [False]]))
    for options, first in (
        ({}, [0.5, 0, 0.5, 0]),
        ({"method": "lower", "return_indices": True}, [1, 0, 0, 0]),
    ):
        found = gradient(lambda a, o=options: sel.nanmedian(a, 1, nodata=-9, where=where, **o), x)
        assert found.tolist() == [first, [0] * 4, [0] * 4]
    assert gradient(lambda a: sel.median(a, 1), x).tolist() == [[0] * 4, [0] * 4, [0, 0.5, 0.5, 0]]
    assert gradient(lambda a: sel.median(a, 1), x[:, :0]).shape == (3, 0)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_a_gradient_changes_no_bit_of_a_result(library, dtype):
    x = np.random.default_rng(0).standard_normal((7, 6))
    x[0], x[1, :4], x[2, 1], x[3, ::2] = -0.0, np.inf, NAN, -np.inf
    plain = library.put(x.astype(dtype))
    tracked = plain.clone().requires_grad_()
    for name in DIFFERENTIABLE:
        call = values_of(CALLS[name][0])
        result = call(tracked)
        assert result.requires_grad
        assert_same(library.get(result.detach()), library.get(call(plain)), name)
        result.mul_(2).sum().backward()  # it is the caller's to change


def test_out_takes_the_gradient_too(library):
    x = library.put(np.float32([1, 3, 2])).requires_grad_()
    logits = x * 2
    assert sel.keep_top(logits, k=2, fill=0, out=logits) is logits
    assert torch.autograd.grad(logits.sum(), x)[0].tolist() == [0, 2, 2]
    with pytest.raises(ValueError, match=r"sort: out must have shape \(3,\), but has \(2,\)"):
        sel.sort(x, out=x.new_empty(2))
    with pytest.raises(ValueError, match="sort: out must have dtype"):
        sel.sort(x, out=x.new_empty(3).double())


def test_the_other_functions_refuse_to_lose_a_gradient(library):
    x = library.put(np.float32([2, 3, 1])).requires_grad_()
    for call in (
        sel.unique_values,
        sel.median_abs_deviation,
        lambda a: sel.partition(a, 1),
        lambda a: sel.rolling_median(a, 2),
        lambda a: sel.quantile(a.detach(), a[0] / 8),
        lambda a: sel.quantile(a, a[0] / 8),
        lambda a: sel.median([a.cpu()] * 2),
    ):
        with pytest.raises(TypeError, match=r"requires grad.*detach"):
            call(x)
    assert sel.rankdata(x).tolist() == [2, 3, 1]


def test_a_mixture_of_experts_learns_to_route(library):
    """Each quadrant of the plane has an expert that is right there. The router has to find it."""
    torch.manual_seed(0)
    points = library.put(np.random.default_rng(0).standard_normal((512, 2), np.float32))
    quadrants = (points[:, 0] > 0) + 2 * (points[:, 1] > 0)
    answers = torch.eye(4, device=points.device)
    router = torch.nn.Linear(2, 4).to(points.device)
    optimiser = torch.optim.Adam(router.parameters(), 0.1)

    def accuracy():
        return (sel.argmax(router(points), -1) == quadrants).double().mean()

    assert accuracy() < 0.5
    for _ in range(100):
        scores, experts = sel.top_k(router(points) + torch.randn_like(answers[quadrants]), 2)
        mixed = (scores.softmax(-1)[..., None] * answers[experts]).sum(1)
        optimiser.zero_grad()
        torch.nn.functional.mse_loss(mixed, answers[quadrants]).backward()
        optimiser.step()
    assert accuracy() > 0.95


def tangent_of(function, x):
    return torch.func.jvp(function, (x,), (x.cos(),))[1]


def dual_tangent_of(function, x):
    forward_ad = torch.autograd.forward_ad
    with forward_ad.dual_level():
        return forward_ad.unpack_dual(function(forward_ad.make_dual(x, x.cos()))).tangent


@pytest.mark.parametrize("derive", [tangent_of, dual_tangent_of])
def test_forward_mode_under_torch_compile(library, derive):
    """A tangent that is lost reads as zero, so the sum also has a term that keeps its own."""

    def tangents(x, side):
        def total(a):
            return a.sum() + sum(values_of(CALLS[name][side])(a).sum() for name in DIFFERENTIABLE)

        return derive(total, x)

    torch.compiler.reset()
    x = distinct(library, 4, 6)
    compiled = torch.compile(tangents, backend="aot_eager", fullgraph=True)
    assert_close(compiled(x, 0), tangents(x, 1))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ["sort", "top_k", "quantile", "lower median", "keep_top"])
def test_under_torchs_dispatch_modes(library, name):
    from torch.utils.checkpoint import checkpoint, create_selective_checkpoint_contexts
    from torch.utils.flop_counter import FlopCounterMode

    x, (ours, theirs) = distinct(library, 4, 6), map(values_of, CALLS[name])
    assert_close(torch.func.linearize(ours, x)[1](x.cos()), tangent_of(theirs, x))
    with FlopCounterMode(display=False):
        counted = tangent_of(ours, x)
    assert_close(counted, tangent_of(theirs, x))

    def saving_gather():
        return create_selective_checkpoint_contexts([torch.ops.aten.gather.default])

    def checkpointed(a):
        return checkpoint(lambda b: ours(b) ** 2, a, use_reentrant=False, context_fn=saving_gather)

    assert_close(gradient(checkpointed, x), gradient(lambda a: theirs(a) ** 2, x))


def test_a_function_without_a_gradient_names_some_that_have_one(library):
    with pytest.raises(TypeError, match=r"x\.detach\(\), or use .* sort, top_k or quantile"):
        sel.rolling_median(distinct(library, 6).requires_grad_(), 2)
