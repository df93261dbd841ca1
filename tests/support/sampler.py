"""Where the kernels take their samples, for tests that build data against them."""

import re
from pathlib import Path

import numpy as np

SOURCE = Path(__file__).parents[2] / "src_cpp" / "primitives" / "sampling.hpp"
# With another hash, those tests would go on passing, but on data that do no harm.
HASH = (
    "u32 hash = (seed + 1) * 0x9e3779b9; hash = (hash ^ hash >> 15) * 0x85ebca6b; "
    "hash = (hash ^ hash >> 13) * 0xc2b2ae35; return i64(u64(hash) * places >> 32);"
)


def anywhere(count, places):
    """`Sampling::anywhere`, for the first `count` seeds."""
    assert HASH in re.sub(r"\s+", " ", SOURCE.read_text()), "the hash has changed; change it here"
    mixed = np.arange(1, count + 1, dtype=np.uint32) * 0x9E3779B9
    mixed = (mixed ^ mixed >> 15) * 0x85EBCA6B
    mixed = (mixed ^ mixed >> 13) * 0xC2B2AE35
    return mixed.astype(np.int64) * places >> 32
