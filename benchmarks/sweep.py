"""Look for cliffs: a fixed total size, over row lengths, both axes and every key width."""

import argparse
import itertools
from pathlib import Path
from typing import Any

import measure
from cases import Case
from measure import Device

from array_select._devices import runtime

FUNCTIONS = ("sort", "argsort", "kthvalue", "nanmedian", "top_k")
DTYPES = ("uint8", "int16", "float32", "float64")


def lengths(device: Device, size: int) -> list[int]:
    """Odd lengths throughout, and both sides of the thresholds that this device's planner has."""
    tuning = (runtime.cuda() if device.name == "cuda" else runtime.host()).tuning
    limits = {8, 32, 64} if device.is_gpu else set()
    limits |= {
        value
        for name, value in tuning.items()
        if name.endswith("_length")
        and name.startswith("host_") != device.is_gpu
        and "partition" not in name
    }
    sides = {limit + offset for limit in limits for offset in (-1, 1)}
    return sorted(
        n for n in sides | {2, 5, 17, 100, 513, 3001, 300_007, size // 3, size} if n <= size
    )


def point(device: Device, case: Case, budget: float) -> dict[str, Any]:
    arrays, first = device.arrays(case), device.libraries[0]
    device.check(case, arrays, first)
    ours, peers = device.contest(case, arrays, 1 if device.is_gpu else 3, budget)
    best = min(peers, key=peers.__getitem__)
    return {
        "function": case.function,
        "dtype": case.dtype,
        "axis": case.axis,
        "length": case.shape[case.axis],
        "ours": round(ours, 4),
        "peer": best,
        "theirs": round(peers[best], 4),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=Path, default=measure.RESULTS)
    arguments = parser.parse_args()
    for device in measure.devices():
        size = 2**24 if device.name == "cuda" else 2**20
        if device.name == "cpu":  # dpctl and dpnp are never the fastest there, and take minutes
            device.peerless = ("usm", "dpnp")
        points = []
        for dtype, n, axis, function in itertools.product(
            DTYPES, lengths(device, size), (-1, 0), FUNCTIONS
        ):
            if axis == 0 and n == size:
                continue
            shape = (size // n, n) if axis else (n, size // n)
            k = {"kthvalue": (n + 1) // 2, "top_k": min(max(n // 4, 1), 50)}.get(function, 0)
            pattern = "some_nan" if function == "nanmedian" and "float" in dtype else "random"
            points.append(point(device, Case("", function, shape, axis, k, pattern, dtype), 0.003))
        lost = sum(p["theirs"] < p["ours"] for p in points)
        print(f"{device.name}: slower than a peer at {lost} of {len(points)} points")
        device.save("sweep", arguments.results, {"size": size, "points": points})


if __name__ == "__main__":
    main()
