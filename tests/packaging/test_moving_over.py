"""The two calls in each row of docs/moving-over.md give the same answer."""

import re
from pathlib import Path

import libraries
import numpy as np
import pytest
from support import SYCL_MARKS, needs_host

import array_select as sel

PAGE = Path(__file__).parents[2] / "docs/moving-over.md"
pytestmark = needs_host

RANDOM = np.random.default_rng(0)
X = RANDOM.standard_t(2, (12, 7))  # with outliers, and an even count down the columns
NAMES = {
    "np": np,
    "sel": sel,
    "x": X,
    "clear": RANDOM.random(X.shape) < 0.7,
    "labels": RANDOM.permutation(len(X)) % 3,
}


def names_for(section):
    if section == "SciPy":
        return {
            name: pytest.importorskip(f"scipy.{name}") for name in ("stats", "ndimage", "signal")
        }
    if section == "pandas":
        frame = pytest.importorskip("pandas").DataFrame(X)
        return {"frame": frame, "series": frame[0]}
    if section == "astropy":
        return vars(pytest.importorskip("astropy.stats"))
    if section == "dpnp":
        dpnp = pytest.importorskip("dpnp")
        return {"dpnp": dpnp, "dpt": libraries.dpctl_tensor(), "usm": dpnp.array(X, device="cpu")}
    if section == "torch":
        torch = pytest.importorskip("torch")
        return {"torch": torch, "t": torch.tensor(X)}
    return {}


def rows():
    for section in PAGE.read_text().split("\n## ")[1:]:
        library = section.split()[0]
        marks = [*SYCL_MARKS, pytest.mark.once] if library == "dpnp" else []
        for theirs, ours in re.findall(r"(?m)^\| `(.+?)` \| `(.+?)` \|", section):
            yield pytest.param(library, theirs, ours, id=theirs, marks=marks)


def parts(result):
    if hasattr(result, "_fields") or isinstance(result, tuple):
        return [part for each in result for part in parts(each)]
    return [np.from_dlpack(result, device="cpu") if hasattr(result, "sycl_queue") else result]


@pytest.mark.parametrize(("library", "theirs", "ours"), list(rows()))
def test_both_calls_agree(library, theirs, ours):
    names = NAMES | names_for(library)
    for expected, found in zip(parts(eval(theirs, names)), parts(eval(ours, names)), strict=True):
        assert np.shape(found) == np.shape(expected)
        np.testing.assert_allclose(found, expected, rtol=1e-12)
