"""Whether split slices are searched in passes or rechunked, from the memory and time of each."""

import math

from .graphs import FAN_IN
from .narrowing import Schedule
from .rechunking import block_bytes
from .slices import Slices

MOST_PASSES = 4
# Reading a piece takes this many times its bytes: itself, its valid elements, and those sorted.
READ_COPIES = 3
WEIGHT_BYTES = 8  # and as many again for its place in the order
# For each entry of a sample: a value and a count, in the samples that wait in the tree, and in the
# copies that a merge makes.
ENTRY_BYTES = 400
SPARE_BYTES = 1 << 20  # samples may take this much, however small a block is
# The Python code for one piece takes as long as sorting this many elements. For so many pieces,
# that comes to a second or two, and does not matter.
PIECE_OVERHEAD, FEW_PIECES = 1 << 15, 2048


def schedule(slices: Slices, targets: int, may_rechunk: bool = True) -> Schedule | None:
    """None if the slices are better rechunked. Sizes are those that `x` declares."""
    itemsize, largest = slices.x.dtype.itemsize, slices.x.chunksize
    rows, piece = math.prod(largest[: slices.batch]), math.prod(largest[slices.batch :])
    pieces = len(slices.pieces())
    slice_bytes, reading_bytes = slices.length * itemsize, READ_COPIES * piece * itemsize
    if "weights" in slices.operation.input_names:
        slice_bytes += slices.length * WEIGHT_BYTES
        reading_bytes += READ_COPIES * piece * 2 * WEIGHT_BYTES

    is_slow = slices.count > 1 and piece < PIECE_OVERHEAD and slices.count * pieces > FEW_PIECES
    fits_a_block = slice_bytes <= block_bytes()
    if targets == 0 or (is_slow and fits_a_block):
        return None

    # The fewest passes whose samples take no more memory than reading does.
    room = max(reading_bytes, SPARE_BYTES // rows) // ENTRY_BYTES
    for passes in range(2, MOST_PASSES + 1):
        size = _sample_size(slices.length, pieces, targets, passes)
        if size <= room:
            break
    # A rechunk holds a slice twice, but reads it once. So the passes must save half of that.
    if may_rechunk and reading_bytes + size * ENTRY_BYTES > slice_bytes:
        return None
    if itemsize <= 2 and 256**itemsize <= room:  # a sample of every value is exact at once
        size = max(size, 256**itemsize)
    return Schedule(passes, size)


def _sample_size(length: int, pieces: int, targets: int, passes: int) -> int:
    """The least with which the last pass keeps no more than one merge holds, whatever the data.

    Each level of the tree, and two within a piece, add 1/size of the elements to the error. A
    bracket holds at most twice the error. So a pass shrinks the elements by size/spread.
    """
    levels = 2 + math.ceil(math.log(pieces, FAN_IN))
    spread = 2 * levels * targets
    return math.ceil(math.pow(length / FAN_IN * spread ** (passes - 1), 1 / passes))
