"""Kernels that do so little that an item takes several elements."""

import numpy as np
import pytest
from support import GPU, assert_same

import array_select as sel
from array_select._engine.overrides import override


@pytest.mark.once
def test_items_of_a_brief_kernel_take_several_elements(device):
    """Packing the keys is one."""
    keys = np.random.default_rng(0).integers(0, 256, (2, 2**21 + 5), np.uint8)
    with override(None, GPU):
        got = sel.lexsort([device.put(key) for key in keys])
    assert_same(device.get(got), np.lexsort(keys))
