"""Arrays with any layout, in any library, also those that spread over more than 2^32 elements."""

import contextlib
import fcntl
import functools
import mmap

import layouts
import libraries
import numpy as np
import patterns
from layouts import Room

MAP_NORESERVE = 0x4000  # Python names it from 3.13
GRAIN_BYTES = 2**30


class Memory:
    """Bytes of one library, to be seen through layouts."""

    def __init__(self, library, block):
        self.library, self.block = library, block

    def view(self, layout, dtype):
        family, dtype = self.library.family, np.dtype(dtype)
        shape, strides, _, offset = layout
        byte_strides = tuple(stride * dtype.itemsize for stride in strides)
        if family == "numpy":
            return np.ndarray(shape, dtype, self.block, offset * dtype.itemsize, byte_strides)
        if family == "torch":
            import torch

            return self.block.view(getattr(torch, dtype.name)).as_strided(shape, strides, offset)
        if family == "cupy":
            import cupy

            start = self.block.data + offset * dtype.itemsize
            return cupy.ndarray(shape, dtype, memptr=start, strides=byte_strides)
        owner = self.block.get_array() if family == "dpnp" else self.block
        array = libraries.dpctl_tensor().usm_ndarray(
            shape, dtype, buffer=owner.usm_data, strides=strides, offset=offset
        )
        if family == "dpnp":
            import dpnp

            return dpnp.asarray(array)
        return array

    def write(self, layout, x):
        """For a layout that does not overlap itself."""
        self.view(layout, _bits(x.dtype))[...] = self.library.put(x.view(_bits(x.dtype)))

    def read(self, layout, dtype):
        # A dense copy first, since dpctl would download all the memory that lies between.
        dense = self.library.put(np.empty(layout.shape, _bits(dtype)))
        dense[...] = self.view(layout, _bits(dtype))
        return self.library.get(dense).view(dtype)


def _bits(dtype):
    """What every library copies without changing a NaN."""
    return np.dtype(f"i{dtype.itemsize}") if dtype.itemsize <= 8 else dtype


def near(library, layout, x, rng):
    """Memory that holds `x`, with noise in the gaps. Where elements overlap, the last one stays."""
    offsets = layout.offsets()
    block = np.frombuffer(rng.bytes((offsets.max() + 1) * x.itemsize), x.dtype).copy()
    block[offsets.ravel()] = x.ravel()
    return Memory(library, library.put(block.view(np.uint8))), block[offsets]


def room(library, memory, dtype):
    size = np.dtype(dtype).itemsize
    signs = (1,) if library.family == "torch" else (1, -1)
    return Room(memory.block.shape[0] // size if memory else 0, GRAIN_BYTES // size, signs)


@functools.cache
def sparse_mapping():
    """32 TB of addresses. Only the pages that are written take memory: 400 MB in all, at most."""
    flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | MAP_NORESERVE
    mapping = mmap.mmap(-1, 2**45, flags)
    with contextlib.suppress(OSError):  # a kernel without huge pages
        mapping.madvise(mmap.MADV_NOHUGEPAGE)
    return np.frombuffer(mapping, np.uint8)


@contextlib.contextmanager
def far(library, itemsize):
    """Uninitialised memory for well over 2^32 elements, or else half of what the device has."""
    if library.name == "numpy":
        yield Memory(library, sparse_mapping())
    elif library.name == "torch:cpu":
        import torch

        yield Memory(library, torch.from_numpy(sparse_mapping()))
    else:
        allocate = {"torch": _torch_block, "cupy": _cupy_block}.get(library.family, _usm_block)
        with open(__file__) as lock:
            fcntl.flock(
                lock, fcntl.LOCK_EX
            )  # pytest's workers share the device, so they take turns
            with allocate(library, (2**32 + 2**29) * itemsize) as block:
                yield Memory(library, block)


@contextlib.contextmanager
def drawn(library, kind, rng, rows, lengths):
    """A layout of this kind, random float32 values, and an array that holds them in that layout."""
    dtype = np.dtype("float32")
    with far(library, 4) if kind in layouts.FAR else contextlib.nullcontext() as memory:
        layout = layouts.draw(kind, rng, rows, lengths, room(library, memory, dtype))
        x = patterns.make("random", layout.shape, dtype)
        if memory:
            memory.write(layout, x)
        else:
            memory, x = near(library, layout, x, rng)
        yield layout, x, memory.view(layout, dtype)


def _within(nbytes, limit):
    return min(nbytes, limit) // 16 * 16


# These give the memory back to the device at once, and not to the library's pool.


@contextlib.contextmanager
def _torch_block(library, nbytes):
    import torch

    nbytes = _within(nbytes, torch.cuda.mem_get_info()[1] // 2)
    block = torch.empty(nbytes, dtype=torch.uint8, device="cuda")
    try:
        yield block
    finally:
        library.wait()
        block.untyped_storage().resize_(0)
        torch.cuda.empty_cache()


@contextlib.contextmanager
def _cupy_block(library, nbytes):
    import cupy

    runtime = cupy.cuda.runtime
    nbytes = _within(nbytes, runtime.memGetInfo()[1] // 2)
    address = runtime.malloc(nbytes)
    try:
        memory = cupy.cuda.UnownedMemory(address, nbytes, None, runtime.getDevice())
        yield cupy.ndarray((nbytes,), np.uint8, memptr=cupy.cuda.MemoryPointer(memory, 0))
    finally:
        library.wait()
        runtime.free(address)


@contextlib.contextmanager
def _usm_block(library, nbytes):
    """dpctl has no pool."""
    small = library.put(np.zeros(1, np.uint8))
    device = small.sycl_device
    nbytes = _within(nbytes, min(device.global_mem_size // 2, device.max_mem_alloc_size))
    yield small.__array_namespace__().empty(nbytes, dtype="u1", sycl_queue=small.sycl_queue)
