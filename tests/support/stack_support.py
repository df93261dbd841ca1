"""Compares masks, weights, groups and the robust statistics with stack_oracle.py."""

import numpy as np
import oracle
import pytest
import stack_oracle
from support import assert_same, is_on_host, without_zero_signs

import array_select as sel
from array_select._engine import overrides

CLIPPING = {
    "sigma_lower": 3.0,
    "sigma_upper": 3.0,
    "maxiters": 5,
    "cenfunc": "median",
    "stdfunc": "std",
}


class StackCheck:
    """`where`, `weights` and `labels` are NumPy's, and have the rank of `x`."""

    def __init__(self, library, x, axis, nodata=None, where=None, array=None):
        self.library, self.x, self.axis = library, x, axis
        self.array = library.put(x) if array is None else array
        self.nodata, self.where = nodata, True if where is None else where
        self.skipping = {"nodata": nodata, "where": None if where is None else library.put(where)}
        device = overrides.current.get().device
        narrow = "float64" in library.lacks or (device and not device.has_float64)
        self.wide = np.float32 if narrow else np.float64
        self.runs_host_code = is_on_host(library) and (device is None or device.is_cpu)
        self.context = f"{x.dtype}{x.shape}, axis={axis}, nodata={nodata}"

    def _compare(self, call, expected, method, has_empty):
        if has_empty and self.nodata is None and expected[0].dtype.kind in "biu":
            with pytest.raises(ValueError, match="an empty slice has no"):
                call()
            return
        result = call()
        plain = np.asarray if method in oracle.PICKING else without_zero_signs
        for got, wanted in zip(
            result if isinstance(result, tuple) else [result], expected, strict=False
        ):
            assert_same(plain(self.library.get(got)), plain(wanted), f"{self.context}, {method}")

    def quantile(self, q, method, weights=None, repeats=1, skip_nans=True):
        """`repeats` are the weights as integers. With q None, it is the median."""
        options = {"axis": self.axis, "method": method}
        options["weights"] = None if weights is None else self.library.put(weights)
        if skip_nans:
            options |= self.skipping
        if q is None:
            function, args = sel.nanmedian if skip_nans else sel.median, ()
            options["return_indices"] = method != "linear"
        else:
            function, args = sel.nanquantile if skip_nans else sel.quantile, (q,)
        counted = self.where & ~(stack_oracle.is_missing(self.x, self.nodata) & skip_nans)
        if self.runs_host_code and np.any(counted & (repeats < 0)):
            with pytest.raises(ValueError, match="weights must be finite and not negative"):
                function(self.array, *args, **options)
            return
        *expected, empty = stack_oracle.quantile(
            self.x,
            0.5 if q is None else q,
            self.axis,
            method,
            skip_nans,
            self.nodata,
            self.where,
            repeats,
            self.wide,
        )
        self._compare(lambda: function(self.array, *args, **options), expected, method, empty.any())

    def group_quantile(self, labels, q, groups, method, weights=None):
        """The weights are whole numbers."""
        repeats = 1 if weights is None else weights.astype(np.int64)
        expected, has_empty = stack_oracle.group_quantile(
            self.x,
            labels,
            q,
            self.axis,
            groups,
            method,
            self.nodata,
            self.where,
            self.wide,
            repeats,
        )
        options = {"axis": self.axis, "groups": groups, "method": method, **self.skipping}
        options["weights"] = None if weights is None else self.library.put(weights)
        labels = self.library.put(labels)
        self._compare(
            lambda: sel.group_quantile(self.array, labels, q, **options),
            [expected],
            method,
            has_empty,
        )

    def extreme(self, largest):
        function = sel.nanargmax if largest else sel.nanargmin
        got = function(self.array, self.axis, default=-7, **self.skipping)
        expected = stack_oracle.extreme(self.x, self.axis, largest, self.nodata, self.where, -7)
        assert_same(self.library.get(got), expected, self.context)

    def median_abs_deviation(self):
        got = sel.median_abs_deviation(self.array, self.axis, **self.skipping)
        expected = stack_oracle.median_abs_deviation(
            self.x, self.axis, self.nodata, self.where, self.wide
        )
        assert_same(self.library.get(got), expected, self.context)

    def sigma_clipped_stats(self, **changes):
        """Returns the number of slices whose bounds were checked too."""
        options = CLIPPING | changes
        stats = sel.sigma_clipped_stats(self.array, self.axis, **options, **self.skipping)
        stats = sel.ClippedStats(*map(self.library.get, stats))
        return stack_oracle.check_clipped(
            stats, self.x, self.axis, options, self.nodata, self.where, self.wide
        )
