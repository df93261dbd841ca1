import math

import hypothesis
import numpy as np
import pytest
from support import DEVICES, LIBRARIES, USM, pytest_itemcollected  # noqa: F401

from array_select import _replay
from array_select._call import Call
from array_select._dtypes import UINT8
from array_select._view import View

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")

GUARD = 256
POISON = 0xA5


@pytest.fixture(params=LIBRARIES, ids=str)
def library(request):
    return request.param


@pytest.fixture(params=DEVICES, ids=str)
def device(request):
    return request.param


@pytest.fixture(params=USM, ids=str)
def usm(request):
    return request.param


def _reinterpreted(block, shape, view):
    """The middle of a block of bytes, as an array like `view.owner`."""
    middle = block[GUARD:-GUARD]
    if hasattr(block, "usm_data"):
        return type(block)(
            shape, view.owner.dtype, buffer=block.usm_data, offset=GUARD // view.dtype.size
        )
    return middle.view(view.owner.dtype).reshape(shape)


class _Forgetful(dict):
    def setdefault(self, key, value):
        return value


@pytest.fixture(autouse=True)
def guarded(request, monkeypatch):
    """Results, temporaries and workspace start poisoned, between guard zones that must survive.

    A replayed call would pass them by, so none is; test_replay.py compares the two ways.
    """
    if request.node.get_closest_marker("unguarded"):
        yield None
        return
    monkeypatch.setattr(_replay, "_recipes", _Forgetful())
    allocate, finish = Call._allocate, Call.finish

    def guarded_allocate(call, shape, dtype):
        if call.dry or math.prod(shape) == 0:
            return allocate(call, shape, dtype)
        like = allocate(call, shape, dtype)
        block = allocate(call, (like.nbytes + 2 * GUARD,), UINT8)
        block.owner[...] = POISON
        if hasattr(block.owner, "sycl_queue"):
            block.owner.sycl_queue.wait()  # the event level does not wait for dpctl's own work
        vars(call).setdefault("blocks", []).append(block)
        return View(
            block.address + GUARD,
            shape,
            like.strides,
            dtype,
            _reinterpreted(block.owner, shape, like),
        )

    def guarded_finish(call, *results, **options):
        arrays = finish(call, *results, **options)
        for block in vars(call).get("blocks", []):
            for zone in (block.owner[:GUARD], block.owner[-GUARD:]):
                found = call.place.download(View(0, (GUARD,), (1,), UINT8, zone))
                assert np.all(found == POISON), f"{call.function} wrote outside a buffer"
        return arrays

    monkeypatch.setattr(Call, "_allocate", guarded_allocate)
    monkeypatch.setattr(Call, "finish", guarded_finish)
    yield guarded_allocate
