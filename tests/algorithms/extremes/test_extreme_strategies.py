"""Each strategy for argmax, forced, at every key width. Kernels also run on the CPU queue."""

import patterns
import pytest
from forced import cases, inputs
from support import GPU, Check

from array_select._check.cases import EXTREMES
from array_select._engine.overrides import override


@cases(*EXTREMES)
def test_extremes(device, name, width):
    for check, axis, _, _ in inputs(device, name, width):
        check.extremes(axis)


@pytest.mark.parametrize("step", [1, 2])
def test_extremes_of_so_many_rows_that_a_sub_group_takes_each(device, step):
    x = patterns.make("some_nan", (600, 1100 * step))
    with override(device=GPU):
        Check(device, x[:, ::step], device.put(x)[:, ::step], "reduce").extremes(1)
