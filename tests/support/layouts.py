"""Every kind of memory layout, drawn at random. strided.py makes arrays of them.

A kind is a function of a generator, a number of rows, a range of row lengths, and the `Room` that
it may spread over. Strides and offsets count elements.
"""

import math
from typing import NamedTuple

import numpy as np


class Layout(NamedTuple):
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    axes: tuple[int, ...]  # those that a row runs along
    offset: int = 0  # of the first element

    @property
    def length(self):
        return math.prod(self.shape[a] for a in self.axes)

    def offsets(self):
        places = np.indices(self.shape, sparse=True)
        return self.offset + sum(i * step for i, step in zip(places, self.strides, strict=True))

    def last_row(self):
        across = [a for a in range(len(self.shape)) if a not in self.axes]
        return Layout(
            tuple(self.shape[a] for a in self.axes),
            tuple(self.strides[a] for a in self.axes),
            tuple(range(len(self.axes))),
            self.offset + sum((self.shape[a] - 1) * self.strides[a] for a in across),
        )


class Room(NamedTuple):
    """The memory that a far layout may use."""

    elements: int
    grain: int  # long steps are multiples of this, so that layouts reuse each other's pages
    signs: tuple[int, ...]  # that a stride may have

    def step(self, rng, count, width):
        """The longest step between `count` pieces of `width` elements, up to 2^32 and a grain."""
        step = min((self.elements - width - 16) // (count - 1), 2**32 + self.grain)
        return (step - step % self.grain if step > self.grain else step) * pick(rng, *self.signs)


def pick(rng, *options):
    return options[rng.integers(len(options))]


def between(rng, low, high):
    return int(rng.integers(low, high + 1))


def _factors(rng, lengths, count):
    """Sizes of at least 2 whose product is in the range, or fewer where the range has none."""
    low, high = lengths
    sizes = []
    while len(sizes) + 1 < count:
        later = 2 ** (count - len(sizes) - 1)
        most = min(high // later, max(high - low + 1, 2), 3 * round(high ** (1 / count)))
        size = between(rng, 2, max(most, 2))
        if max(-(-low // size), 2) > high // size:
            break
        sizes.append(size)
        low, high = max(-(-low // size), 2), high // size
    return [*sizes, between(rng, low, high)]


def _cropped(rng, shape, axes):
    """A crop of a larger array with its axes in any order, so that no two strides join."""
    strides, step = [0] * len(shape), 1
    for axis in rng.permutation(len(shape)):
        strides[axis] = step
        step = step * shape[axis] + between(rng, 1, 5)
    return Layout(tuple(shape), tuple(strides), tuple(axes))


def dense(rng, rows, lengths, room):
    length = between(rng, *lengths)
    return Layout((rows, length), (length, 1), (1,))


def columns(rng, rows, lengths, room):
    return Layout((between(rng, *lengths), rows), (rows, 1), (0,))


def gaps(rng, rows, lengths, room):
    """Neither elements nor rows are neighbours, and the rows have up to four strides."""
    shape = _factors(rng, (rows, rows + rows // 4), between(rng, 2, 4))
    axis = between(rng, 0, len(shape))
    shape.insert(axis, between(rng, *lengths))
    layout, step = _cropped(rng, shape, [axis]), between(rng, 2, 3)
    return layout._replace(strides=tuple(step * stride for stride in layout.strides))


def negative(rng, rows, lengths, room):
    """Another kind, with its rows backwards, and perhaps other axes too."""
    layout = pick(rng, dense, columns, gaps, two_strides)(rng, rows, lengths, room)
    signs = [-1 if a == layout.axes[-1] else pick(rng, 1, -1) for a in range(len(layout.shape))]
    return layout._replace(strides=tuple(s * t for s, t in zip(signs, layout.strides, strict=True)))


def zero_across(rng, rows, lengths, room):
    return Layout((rows, between(rng, *lengths)), (0, between(rng, 1, 2)), (1,))


def zero_along(rng, rows, lengths, room):
    """A row repeats one element, or each of its elements, or a stretch of them."""
    layout = pick(rng, dense, two_strides)(rng, rows, lengths, room)
    strides = list(layout.strides)
    strides[pick(rng, *layout.axes)] = 0
    return layout._replace(strides=tuple(strides))


def overlapping(rng, rows, lengths, room):
    """Sliding windows."""
    step = between(rng, 1, 3)
    return Layout((rows, between(rng, *lengths)), (pick(rng, 1, step), step), (1,))


def _several_strides(rng, rows, lengths, count):
    shape = _factors(rng, lengths, count)
    across = between(rng, 0, len(shape))
    shape.insert(across, rows)
    return _cropped(rng, shape, [a for a in range(len(shape)) if a != across])


def two_strides(rng, rows, lengths, room):
    return _several_strides(rng, rows, lengths, 2)


def three_strides(rng, rows, lengths, room):
    return _several_strides(rng, rows, lengths, 3)


def too_many_strides(rng, rows, lengths, room):
    """More than can be read in place: five between the rows, or four along them."""
    if rows >= 32 and pick(rng, False, True):
        return _cropped(rng, [*_factors(rng, (rows, 2 * rows), 5), between(rng, *lengths)], [5])
    return _several_strides(rng, rows, lengths, 4)


def far_rows(rng, rows, lengths, room):
    length = between(rng, *lengths)
    return Layout((rows, length), (room.step(rng, rows, length), 1), (1,))


def far_elements(rng, rows, lengths, room):
    length = between(rng, *lengths)
    return Layout((length, rows), (room.step(rng, length, rows), 1), (0,))


def far_pieces(rng, rows, lengths, room):
    """A row is a few dense pieces."""
    low, high = lengths
    pieces = pick(rng, *[n for n in (2, 3, 5) if -(-low // n) <= high // n])
    size = between(rng, -(-low // pieces), high // pieces)
    return Layout((pieces, rows, size), (room.step(rng, pieces, rows * size), size, 1), (0, 2))


NEAR = [
    dense,
    columns,
    gaps,
    negative,
    zero_across,
    zero_along,
    overlapping,
    two_strides,
    three_strides,
    too_many_strides,
]
FAR = [far_rows, far_elements, far_pieces]  # offsets beyond 32 bits


def draw(kind, rng, rows, lengths, room):
    """A layout whose lowest element is at the start of its memory, or a few elements after it."""
    if lengths == (1, 1):  # such a row has no layout, so the rows take it on between them
        shape, strides, *_ = kind(rng, 2, (rows, 2 * rows), room)
        layout = Layout((*shape, 1), (*strides, 1), (len(shape),))
    else:
        layout = kind(rng, rows, lengths, room)
    return layout._replace(offset=pick(rng, 0, 0, 1, 3) - int(layout.offsets().min()))
