"""What a torch from before 2.8 can do. `make test-oldest` runs this."""

import numpy as np
import pytest
from support import needs_host

import array_select as sel

torch = pytest.importorskip("torch")
pytestmark = [needs_host, pytest.mark.skipif(torch.__version__ >= "2.8", reason="a newer torch")]


def test_plain_calls_work_and_run_between_compiled_graphs():
    x = torch.tensor([4.0, 1.0, 3.0])
    assert torch.compile(lambda a: a - sel.median(a), backend="eager")(x).tolist() == [1, -2, 0]
    assert sel.sort(x).tolist() == [1, 3, 4] and sel.median(np.arange(3)) == 1


def test_the_rest_names_the_version_that_it_needs():
    x = torch.ones(2, 3)
    for call in (
        lambda: sel.median(x.clone().requires_grad_()),
        lambda: torch.vmap(sel.median)(x),
        lambda: torch.compile(lambda a: sel.sort(a), backend="eager", fullgraph=True)(x),
    ):
        with pytest.raises(Exception, match=r"array_select needs torch 2\.8 or later"):
            call()
