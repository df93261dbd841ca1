"""datetime64 and timedelta64: units, NaT and Python's times. The seeded tests cover the rest."""

import datetime

import numpy as np
import pytest
from support import assert_same, needs_host

import array_select as sel

pytestmark = needs_host
DAYS = np.array(["2020-03-01", "NaT", "1969-12-31", "2020-01-01"], "M8[D]")
ORDERED = np.sort(DAYS)
LAST = np.iinfo(np.int64).max


def seconds(*counts):
    return np.array(counts, "m8[s]")


def test_nat_is_as_nan():
    x = seconds(10, "NaT", 30)
    assert_same(sel.nanmedian(x), np.timedelta64(20, "s"))
    assert_same(sel.median(x), np.timedelta64("NaT", "s"))
    assert_same(sel.sort(x, descending=True), seconds(30, 10, "NaT"))
    assert_same(sel.sort(x, nan_position="first"), seconds("NaT", 10, 30))
    assert (sel.argmax(x), sel.argmin(x), sel.nanargmax(x), sel.nanargmin(x)) == (1, 1, 2, 0)
    assert sel.isin(x, x).tolist() == [True, False, True]
    assert_same(sel.unique(seconds("NaT", 1, "NaT")), seconds(1, "NaT"))
    assert_same(sel.unique_values(seconds("NaT", 1, "NaT")), seconds(1, "NaT", "NaT"))
    assert_same(sel.median(seconds()), np.timedelta64("NaT", "s"))


@pytest.mark.parametrize("dtype", ["M8[D]", "M8[ns]", ">M8[ms]", "m8[M]", "m8[25s]", ">m8[h]"])
def test_the_unit_is_kept(dtype):
    x, native = np.array([7, -3, 1]).astype(dtype), np.dtype(dtype).newbyteorder("=")
    assert_same(sel.sort(x), np.array([-3, 1, 7]).astype(native))
    assert_same(sel.quantile(x, [0.25, 0.75]), np.array([-1, 4]).astype(native))


@pytest.mark.parametrize(
    ("ends", "q", "expected"),
    [
        ((0, 10), 0.3, 3),  # though the float 0.3 is less than 3/10
        ((0, 3), 0.5, 1),
        ((-3, 0), 0.5, -2),
        ((2**62 + 1, 2**62 + 5), 0.5, 2**62 + 3),
        ((-LAST, LAST), 0.5, 0),
        ((-LAST, LAST), 0.75, LAST // 2),
        ((-LAST, LAST), 5e-324, -LAST),
    ],
)
def test_interpolation_rounds_down_and_loses_no_tick(ends, q, expected):
    assert_same(sel.quantile(np.array(ends, "M8[ns]"), q), np.datetime64(expected, "ns"))


@pytest.mark.parametrize(
    "time",
    [
        np.datetime64("2020-01-01"),
        np.datetime64("2020-01-01T00:00:00"),
        np.datetime64("2020"),
        datetime.date(2020, 1, 1),
        datetime.datetime(2020, 1, 1),
    ],
    ids=repr,
)
def test_one_time_in_any_spelling(time):
    assert sel.searchsorted(ORDERED, time, "right") == 2
    assert sel.isin(DAYS, [time]).tolist() == [False, False, False, True]
    assert_same(sel.nanquantile(DAYS, 0.5, method="lower", nodata=time), DAYS[2])


def test_a_finer_needle_is_not_rounded():
    assert sel.searchsorted(ORDERED, "2020-01-01T00:00:01") == 2
    assert not sel.isin(np.datetime64("2020-01-01T12"), DAYS)
    assert sel.searchsorted(seconds(1, 2), datetime.timedelta(milliseconds=1001)) == 1


def test_pandas_times_keep_their_nanoseconds():
    pd = pytest.importorskip("pandas")
    assert sel.searchsorted(ORDERED, pd.Timestamp("2020-01-01 00:00:00.000000001")) == 2
    assert_same(sel.nanmedian(pd.Series(seconds(10, "NaT", 30))), np.timedelta64(20, "s"))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: sel.searchsorted(ORDERED, 3), TypeError, "x2 must hold dates"),
        (lambda: sel.isin(DAYS, seconds(1)), TypeError, "x2 must hold dates"),
        (lambda: sel.isin(DAYS, "soon"), ValueError, "'soon', which is no time"),
        (lambda: sel.isin(seconds(1), np.timedelta64(1, "M")), TypeError, "no common unit"),
        (
            lambda: sel.isin(DAYS, datetime.datetime(2020, 1, 1, tzinfo=datetime.UTC)),
            TypeError,
            "time zone",
        ),
        (
            lambda: sel.isin(np.datetime64("9999-01-01"), np.datetime64(0, "ns")),
            ValueError,
            "must fit in datetime64.ns., but has 9999",
        ),
        (lambda: sel.nanmedian(DAYS, nodata=0), ValueError, "nodata must fit in datetime64"),
        (
            lambda: sel.nanmedian(DAYS, nodata=np.datetime64("2020-01-01T12")),
            ValueError,
            "nodata must fit",
        ),
        (lambda: sel.sort(DAYS, out=DAYS.astype("M8[s]")), ValueError, r"datetime64\[D\]"),
    ],
)
def test_times_that_do_not_compare(call, error, words):
    with pytest.raises(error, match=words):
        call()
