"""What a type checker tells the users of the installed package."""

import re
import subprocess
import sys
import typing

import numpy as np
import pytest
from support import ARRAY_FUNCTIONS

import array_select as sel
from array_select._api import annotations
from array_select._ops import statistic

pytest.importorskip("mypy")

# Stand-ins have the members by which the stub knows each library, since its own stubs would take
# mypy a minute. test_the_libraries_have_those_members compares them with the real ones.
PRELUDE = """
from typing import Any, Self, assert_type
import numpy as np
from numpy.typing import NDArray
import array_select as sel

class Tensor:
    def is_contiguous(self) -> bool: return True
class Jax:
    def block_until_ready(self) -> Self: return self
class Dask:
    def __dask_graph__(self) -> object: return None
class CuPy:
    __cuda_array_interface__: dict[str, object]
class Usm:
    __sycl_usm_array_interface__: dict[str, object]
class DataArray:
    def to_numpy(self) -> object: return None
    def __getattr__(self, name: str) -> Any: return None
class Quantity(np.ndarray[Any, Any]):
    unit: str

floats: NDArray[np.float32]
masked: np.ma.MaskedArray[tuple[int], np.dtype[np.float32]]
tensor: Tensor
flag: bool
"""
# A module, its function that makes an array, and the member.
MEMBERS = {
    "torch": ("torch", "zeros", "is_contiguous"),
    "jax": ("jax.numpy", "zeros", "block_until_ready"),
    "dask": ("dask.array", "zeros", "__dask_graph__"),
    "cupy": ("cupy", "zeros", "__cuda_array_interface__"),
    "dpnp": ("dpnp", "zeros", "__sycl_usm_array_interface__"),
    "xarray": ("xarray", "DataArray", "to_numpy"),
    "pandas": ("pandas", "Series", "to_numpy"),
}

# The arguments after the first, where a function needs any, and the tuple that holds its results.
ARGUMENTS = {
    **dict.fromkeys(["quantile", "nanquantile", "percentile", "nanpercentile"], "0.5, axis=0"),
    **dict.fromkeys(["top_k", "kthvalue", "partition", "argpartition"], "1, axis=0"),
    **dict.fromkeys(["isin", "searchsorted", "take_along_axis", "group_median"], "[0]"),
    **dict.fromkeys(["rolling_median", "median_filter", "mode_filter"], "3"),
    "percentile_filter": "10, 3",
    **dict.fromkeys([name for name in ARRAY_FUNCTIONS if name.startswith("unique")], ""),
    "group_quantile": "[0], 0.5",
    "rolling_quantile": "3, 0.5",
    **dict.fromkeys(["ragged.sort", "ragged.argsort", "ragged.median"], "[0]"),
    **dict.fromkeys(["ragged.top_k", "group_top_k"], "[0], 1"),
    "ragged.quantile": "[0], 0.5",
}
TUPLES = {
    **dict.fromkeys(["top_k", "kthvalue", "max_with_index", "min_with_index"], "ValuesIndices"),
    **dict.fromkeys(["ragged.top_k", "group_top_k"], "ValuesIndices"),
    "mode": "ValuesCounts",
    "sigma_clipped_stats": "ClippedStats",
    "unique_all": "UniqueAllResult",
    "unique_counts": "UniqueCountsResult",
    "unique_inverse": "UniqueInverseResult",
}
GIVES = {
    "floats": "NDArray[Any]",
    "[1, 2]": "NDArray[Any]",
    **{f"{name}()": name for name in ("Tensor", "Jax", "Dask", "CuPy", "Usm")},
    "DataArray()": "Any",
    "masked": "Any",
    "Quantity(1)": "Any",
}


def every_function():
    for name in ARRAY_FUNCTIONS:
        for x, array in GIVES.items():
            result = f"sel.{TUPLES[name]}[{array}]" if name in TUPLES else array
            yield f"assert_type(sel.{name}({x}, {ARGUMENTS.get(name, 'axis=0')}), {result})"


ACCEPTED = [
    *every_function(),
    "assert_type(sel.median(tensor, method='lower', return_indices=True).indices, Tensor)",
    "assert_type(sel.nanmedian(floats, 0, return_indices=True), sel.ValuesIndices[NDArray[Any]])",
    "assert_type(sel.median(tensor, return_indices=flag), Any)",
    "assert_type(sel.unique(tensor, return_counts=True), Any)",
    "assert_type(sel.median(tensor), Tensor)",
    "assert_type(sel.searchsorted([1, 2], tensor), Tensor)",
    "assert_type(sel.lexsort([tensor, tensor]), Tensor)",
    "assert_type(sel.explain(sel.sort, floats).strategy, str)",
    "middle: float = sel.median(floats)",
    "place: int = sel.searchsorted(floats, 0.5)",
    "least: float = sel.kthvalue(floats, 1, axis=None).values",
    "pair: sel.ValuesIndices = sel.top_k(tensor, 1)",
    "print(sel.__version__, sel.lowlevel.sort_ascending, sel.get_num_threads() + 1)",
]
REJECTED = [
    "sel.median(floats, method='linaer')",
    "sel.median(floats, method='hazen')",
    "sel.quantile(tensor, 0.5, method='linaer')",
    "sel.rolling_quantile([1], 3, 0.5, method='linaer')",
    "sel.group_quantile(DataArray(), [0], 0.5, method='linaer')",
    "sel.top_k(floats, 1, mode='greatest')",
    "sel.sort(floats, nan_position='middle')",
    "sel.sort(tensor, dim=0)",
    "sel.sort(tensor).block_until_ready()",
    "sel.sort(floats).is_contiguous()",
    "sel.top_k(tensor, 1).counts",
    "sel.sorted(floats)",
]


def test_mypy_rejects_just_the_mistakes(tmp_path):
    lines = [*PRELUDE.splitlines(), *ACCEPTED, *REJECTED]
    (tmp_path / "program.py").write_text("\n".join(lines))
    (tmp_path / "mypy.ini").write_text(
        "[mypy]\nstrict = true\n[mypy-cupy.*,dask.*,dpctl.*,jax.*,torch.*,xarray.*]\n"
        "follow_imports = skip\nfollow_imports_for_stubs = true\n"
    )
    command = [sys.executable, "-m", "mypy", "program.py"]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    numbers = sorted({int(n) for n in re.findall(r"^program.py:(\d+): error", report, re.M)})
    assert [lines[number - 1] for number in numbers] == REJECTED, report


@pytest.mark.parametrize(("module", "maker", "member"), MEMBERS.values(), ids=MEMBERS)
def test_the_libraries_have_those_members(module, maker, member):
    assert member in PRELUDE
    assert hasattr(getattr(pytest.importorskip(module), maker)(1), member)
    assert not hasattr(np.zeros(1), member)


def test_the_methods_are_those_that_run():
    assert set(typing.get_args(annotations.QuantileMethod)) == set(statistic.METHODS)
    assert set(typing.get_args(annotations.MedianMethod)) == set(statistic.MEDIAN_METHODS)


def test_a_result_type_takes_a_parameter_at_run_time():
    assert typing.get_origin(sel.ValuesIndices[int]) is sel.ValuesIndices
