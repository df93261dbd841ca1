"""The calls that exercise a strategy, each with its right answer."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from .._api import ragged
from .._api.explain import explain
from .._api.extremes import nanargmin
from .._api.filters import median_filter, mode_filter
from .._api.groups import group_median
from .._api.modes import mode
from .._api.ordering import argsort, lexsort, rankdata, sort, take_along_axis
from .._api.robust import median_abs_deviation, sigma_clipped_stats
from .._api.sampling import keep_top
from .._api.searching import isin, searchsorted
from .._api.selection import kthvalue, partition, top_k
from .._api.sets import unique, unique_all, unique_counts, unique_values
from .._api.statistics import nanmedian, nanquantile
from .._api.windows import rolling_median
from .._libraries import to_host
from .._results import Array
from . import cases, sampling_reference, stack_reference
from .cases import Case
from .devices import CheckedDevice
from .reference import Answer, Reference


class Trial(NamedTuple):
    function: Callable[..., Any]
    arguments: tuple[Any, ...]  # the array first
    options: dict[str, Any]
    answers: tuple[Answer | None, ...]  # one for each result; None where any will do
    is_explained: bool = True  # False if the strategy depends on the elements, unseen by `explain`

    def __str__(self) -> str:
        x, *others = self.arguments
        x = x[0] if isinstance(x, tuple) else x  # of several keys
        shown = [f"{x.dtype}{tuple(x.shape)}", *(str(a) for a in others if isinstance(a, int))]
        shown += [
            f"{name}={'...' if hasattr(value, 'shape') else repr(value)}"
            for name, value in self.options.items()
        ]
        return f"{self.function.__name__}({', '.join(shown)})"

    def call(self) -> Any:
        return self.function(*self.arguments, **self.options)

    def avoids(self, strategy: str) -> bool:
        try:
            steps = explain(self.function, *self.arguments, **self.options).steps
        except Exception:  # the call itself will report it
            return False
        return self.is_explained and strategy not in [taken for _, taken in steps]

    def fault(self) -> str | None:
        try:
            returned = self.call()
            results = returned if isinstance(returned, tuple) else (returned,)
            for result, answer in zip(results, self.answers, strict=True):
                if answer and (mismatch := answer.mismatch(to_host("check", "result", result))):
                    return f"{self}: {mismatch}"
        except Exception as error:  # the report goes on, to show what else works
            return f"{self}: {type(error).__name__}: {error}"
        return None


def awkward(shape: tuple[int, ...], dtype: str) -> NDArray[Any]:
    """Random elements with many ties. Among floats there are NaNs, and zeros of both signs."""
    rng = np.random.default_rng(shape)
    if np.dtype(dtype).kind == "f":
        fresh, common = rng.standard_normal(shape), [np.nan, -0.0, 0.0, 0.5, -3.0]
    else:
        limits = np.iinfo(dtype)
        fresh = rng.integers(limits.min, limits.max, shape, dtype)
        common = [limits.min, limits.max, 0, 1]
    ties = rng.choice(np.array(common, dtype), shape)
    return np.where(rng.random(shape) < 0.3, ties, fresh.astype(dtype))


def ranking_trials(
    strategy: str, array: Array, x: NDArray[Any], axis: int | None
) -> Iterator[Trial]:
    reference, along = Reference(x, axis), {"axis": axis}
    length = x.size if axis is None else x.shape[axis]
    if strategy in cases.SORTS:
        yield Trial(sort, (array,), along, (Answer(reference.sorted),))
        yield Trial(argsort, (array,), along, (Answer(reference.order),))
        both = Answer(reference.sorted), Answer(reference.order)
        yield Trial(sort, (array,), {**along, "return_indices": True}, both)
    if strategy in cases.TOP_KS:
        k = min(length, 5)
        yield Trial(top_k, (array, k), {**along, "mode": "smallest"}, reference.at(range(k)))
    if strategy in cases.SELECTS:
        yield Trial(kthvalue, (array, length // 2 + 1), along, reference.at(length // 2))
    if strategy in cases.SELECTS + cases.QUANTILES:
        q = [0.125, 0.5]
        yield Trial(nanquantile, (array, q), along, (reference.nanquantile(q),))
    if strategy == "short_list":
        yield Trial(kthvalue, (array, length), along, reference.at(length - 1))
    if strategy in cases.EXTREMES:
        yield Trial(nanargmin, (array,), along, reference.at(0)[1:])


def statistics_trials(device: CheckedDevice, x: NDArray[Any], axis: int) -> Iterator[Trial]:
    rng, array = np.random.default_rng(x.shape), device.put(x)
    where, weights = rng.random(x.shape) < 0.7, rng.integers(0, 4, x.shape, np.uint8)
    options = {"axis": axis, "where": device.put(where)}
    answer = partial(stack_reference.of_repeated, x=x, repeats=where, axis=axis)
    yield Trial(nanmedian, (array,), options, (answer(np.median),))
    weighted = answer(np.median, repeats=where * weights)
    yield Trial(nanmedian, (array,), {**options, "weights": device.put(weights)}, (weighted,))
    yield Trial(median_abs_deviation, (array,), options, (answer(stack_reference.deviation),))
    clipped = answer(partial(stack_reference.mean_clipped_once, 1.3)), *[None] * 5
    yield Trial(sigma_clipped_stats, (array,), {**options, "sigma": 1.3, "maxiters": 1}, clipped)

    yield from group_trials(device, x, axis)


def group_trials(device: CheckedDevice, x: NDArray[Any], axis: int) -> Iterator[Trial]:
    rng = np.random.default_rng(x.shape)
    labels = rng.choice(np.array([-1, 0, 2, 3], np.int32), x.shape[axis], p=[0.04, 0.8, 0.15, 0.01])
    for rows in (x, x.take([0], 1 - axis)):  # the elements of a single slice are moved
        medians = stack_reference.group_medians(rows, np.expand_dims(labels, 1 - axis), 4, axis)
        arguments = device.put(rows), device.put(labels)
        yield Trial(group_median, arguments, {"axis": axis, "groups": 4}, (medians,))


def ragged_trials(device: CheckedDevice, longest: int, dtype: str) -> Iterator[Trial]:
    lengths = np.array([3, 1, 40, 17, 600, 2, longest, 100])
    offsets, x = np.append(0, lengths.cumsum()), awkward((lengths.sum(),), dtype)
    arrays, rows = (device.put(x), device.put(offsets)), np.split(x, offsets[1:-1])
    order = np.lexsort([x, np.repeat(np.arange(lengths.size), lengths)])
    yield Trial(ragged.sort, arrays, {}, (Answer(x[order]),))
    yield Trial(ragged.argsort, arrays, {}, (Answer(order),))
    firsts = order[offsets[:-1], None]
    yield Trial(
        ragged.top_k, (*arrays, 1), {"mode": "smallest"}, (Answer(x[firsts]), Answer(firsts))
    )
    for q in ([0.5], np.linspace(0, 1, 9).tolist()):  # a GPU sorts the rows for many quantiles
        each = [Reference(row, 0).nanquantile(share) for share in q for row in rows]
        parts = (np.stack(part).reshape(len(q), -1) for part in zip(*each, strict=True))
        yield Trial(ragged.quantile, (*arrays, q), {}, (Answer(*parts),))


def top_p_trials(device: CheckedDevice, x: NDArray[Any], axis: int) -> Iterator[Trial]:
    length, rows = x.shape[axis], x.shape[1 - axis]
    counts = np.resize(np.array([length, 20, length // 2], np.int32), rows)
    shares, answer = sampling_reference.clear_cut(x, counts, axis)
    options = {"k": device.put(counts), "p": device.put(shares), "axis": axis}
    yield Trial(keep_top, (device.put(x),), options, (answer,))


def filter_trials(array: Array, x: NDArray[Any], footprint: NDArray[np.bool_]) -> Iterator[Trial]:
    side, options = len(footprint), {"footprint": footprint, "mode": "wrap"}
    padded = np.pad(x, (side // 2, (side - 1) // 2), "wrap")
    reference = Reference(sliding_window_view(padded, footprint.shape)[..., footprint], 2)
    yield Trial(median_filter, (array,), options, (reference.higher_median(),))
    if x.dtype.kind != "f":
        yield Trial(mode_filter, (array,), options, reference.mode()[:1])


def mode_trials(device: CheckedDevice, x: NDArray[Any], axis: int) -> Iterator[Trial]:
    array, length = device.put(x), x.shape[axis]
    yield Trial(mode, (array,), {"axis": axis}, Reference(x, axis).mode())
    kept = np.arange(length) % 3 != 1
    options = {"axis": axis, "where": device.put(np.expand_dims(kept, 1 - axis))}
    yield Trial(mode, (array,), options, Reference(x.compress(kept, axis), axis).mode())


def window_trials(device: CheckedDevice, strategy: str, side: int, dtype: str) -> Iterator[Trial]:
    """Without NaNs and negative zeros, and with them."""
    is_long = strategy in cases.ROLLS and side > 100
    irregular = awkward((1, side + 900) if is_long else (35, 130), dtype)
    for x in (np.nan_to_num(irregular) + 1, irregular):
        array = device.put(x)
        if strategy in cases.FILTERS:
            yield from filter_trials(array, x, cases.roundest(side))
        if strategy in cases.ROLLS:
            axis = int(x is irregular or is_long)
            reach = [(side - 1, 0) if a == axis else (0, 0) for a in (0, 1)]
            padded = np.pad(x.astype(np.float64), reach, constant_values=np.nan)
            answer = Reference(sliding_window_view(padded, side, axis), 2).nanquantile(0.5)
            yield Trial(rolling_median, (array, side, axis), {"min_count": 1}, (answer,))


def search_trials(device: CheckedDevice, x: NDArray[Any]) -> Iterator[Trial]:
    array, ordered = device.put(x), Reference(x, 0).sorted
    haystack, places = device.put(ordered), Answer(np.searchsorted(ordered, x))
    yield Trial(searchsorted, (haystack, array), {}, (places,))
    many = device.put(np.resize(x, 2**20))  # enough for a guide
    yield Trial(searchsorted, (haystack, many), {}, (Answer(np.resize(places.values, 2**20)),))
    rows = (haystack[None], array[None])
    yield Trial(searchsorted, rows, {}, (Answer(places.values[None]),))
    yield Trial(isin, (array, array[::3]), {}, (Answer(np.isin(x, x[::3])),))
    yield Trial(isin, (many, array[::3]), {}, (Answer(np.resize(np.isin(x, x[::3]), 2**20)),))


def elementwise_trials(device: CheckedDevice, x: NDArray[Any]) -> Iterator[Trial]:
    array, reference = device.put(x), Reference(x, 0)
    yield Trial(
        take_along_axis, (array, device.put(reference.order)), {}, (Answer(reference.sorted),)
    )
    members = np.array([-3, 1, 300], np.int16)  # which are converted
    yield Trial(isin, (array, device.put(members)), {}, (Answer(np.isin(x, members)),))
    yield Trial(isin, (array, 1), {}, (Answer(x == 1),))  # the number is written to the device
    pairs = (np.arange(x.size) % 7 + 1j * (np.arange(x.size) % 11)).astype(np.complex64)
    yield Trial(sort, (device.put(pairs),), {}, (Answer(np.sort(pairs)),))
    first = Reference(x[:9], 0).order
    options = {"lengths": device.put(np.array(9)), "mode": "smallest"}
    yield Trial(top_k, (array, 11), options, (None, Answer(np.append(first, [-1, -1]))))
    if x.dtype.kind == "f":  # a long row is filled in around its top_k
        logits = np.resize(np.nan_to_num(x), 2**14)
        kept, first = np.full_like(logits, -np.inf), np.argsort(-logits, kind="stable")[:3]
        kept[first] = logits[first]
        yield Trial(keep_top, (device.put(logits),), {"k": 3}, (Answer(kept),))
    table = np.nan_to_num(x[:9])[np.arange(60).reshape(20, 3) ** 2 % 7]  # its rows are packed
    counts = Answer(np.unique(table, return_counts=True, axis=0)[1])
    yield Trial(unique, (device.put(table),), {"return_counts": True, "axis": 0}, (None, counts))
    if x.itemsize < 8:  # so both keys are packed into one
        yield Trial(lexsort, ((array, array[:]),), {}, (Answer(reference.order),))


def run_trials(device: CheckedDevice, x: NDArray[Any]) -> Iterator[Trial]:
    array, ordered = device.put(x), Reference(x, 0).sorted
    counts = Answer(np.unique_counts(x).counts)
    yield Trial(unique_all, (array,), {}, (None, None, None, counts))
    if x.itemsize > 1:  # bytes are counted instead
        starts = np.append(True, ordered[1:] != ordered[:-1])
        yield Trial(unique_values, (array,), {}, (Answer(ordered[starts]),))
        yield Trial(unique_counts, (array,), {}, (None, counts))


def counting_trials(device: CheckedDevice, x: NDArray[Any]) -> Iterator[Trial]:
    """Only many integers are counted. Wide ones are if their range turns out to be small."""
    few = np.resize(x.view(f"u{x.itemsize}") % 200, 2**16 + x.size)
    answers = tuple(map(Answer, np.unique_counts(few)))
    yield Trial(unique_counts, (device.put(few),), {}, answers, is_explained=x.itemsize <= 2)


def rank_trials(device: CheckedDevice, x: NDArray[Any]) -> Iterator[Trial]:
    array = device.put(x)
    for length in (50, x.size):  # pairs are compared, or the sorted row is walked
        lesser = np.searchsorted(np.sort(x[:length]), x[:length])
        ranks = Answer(np.where(np.isnan(x[:length]), np.nan, lesser + 1), np.zeros(length))
        yield Trial(rankdata, (array[:length], "min"), {"nan_policy": "omit"}, (ranks,))


def partition_trials(device: CheckedDevice, x: NDArray[Any]) -> Iterator[Trial]:
    if x.itemsize > 1:  # bytes are sorted instead
        # A partition keeps the input's order on either side of its pivot's value.
        pivot = Reference(x, 0).sorted[x.size // 2]
        parted = x[np.argsort(np.where(x < pivot, 0, np.where(x == pivot, 1, 2)), kind="stable")]
        yield Trial(partition, (device.put(x), x.size // 2), {}, (Answer(parted),))


def sorted_row_trials(device: CheckedDevice, x: NDArray[Any]) -> Iterator[Trial]:
    q = np.linspace(0, 1, 33).tolist()
    yield Trial(nanquantile, (device.put(x), q), {}, (Reference(x, 0).nanquantile(q),))


# For each of cases.STEPS, its trials on one row.
STEP_TRIALS: dict[str, Callable[[CheckedDevice, NDArray[Any]], Iterator[Trial]]] = {
    "read_sorted": sorted_row_trials,
    "binary_search": search_trials,
    "count_values": counting_trials,
    "run_lengths": run_trials,
    "partition": partition_trials,
    "group_by_label": lambda device, x: group_trials(device, np.stack([x, x[::-1]]), 1),
    "ranks": rank_trials,
    "elementwise": elementwise_trials,
}


def trials_of(device: CheckedDevice, strategy: str, length: int, dtype: str) -> list[Trial]:
    """On rows, on columns, and on a cropped image, which is one row of two strides."""
    if step_trials := STEP_TRIALS.get(strategy.removeprefix("host_")):
        return list(step_trials(device, awkward((length,), dtype)))
    if strategy in cases.RAGGED:
        return list(ragged_trials(device, length, dtype))
    if strategy in cases.ROLLS + cases.FILTERS:
        return list(window_trials(device, strategy, length, dtype))
    count = 70 if length <= 100 else 3  # more than a sub-group's, or a tile of the host's lanes
    trials: list[Trial] = []
    for shape, axis in (((count, length), 1), ((length, count), 0)):
        x = awkward(shape, dtype)
        trials += ranking_trials(strategy, device.put(x), x, axis)
        if strategy in cases.STATISTICS:
            trials += statistics_trials(device, x, axis)
        if strategy in cases.MODES:
            trials += mode_trials(device, x, axis)
        if strategy in cases.TOP_PS and x.dtype.kind == "f":
            trials += top_p_trials(device, x, axis)
    if length > 1 and strategy != "tournament":  # which gives way there
        x = awkward((2, length // 2 + 1), dtype)
        trials += ranking_trials(strategy, device.put(x)[:, 1:], x[:, 1:], None)
    return trials


def faults_of(device: CheckedDevice, case: Case, dtype: str) -> list[str]:
    """The case's strategy must be forced. Its rows or windows shrink until they fit on the chip."""
    length = case.length
    while length:
        trials = trials_of(device, case.strategy, length, dtype)
        if not any(trial.avoids(case.strategy) for trial in trials):
            return [fault for trial in trials if (fault := trial.fault())]
        length //= 2
    return [f"no call on {dtype} takes this strategy"]
