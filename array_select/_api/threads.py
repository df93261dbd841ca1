"""set_num_threads and get_num_threads."""

from .._devices import runtime
from .._engine import calls
from .._ops import arguments


def set_num_threads(n: int, /) -> None:
    """Let later calls on the CPU use at most `n` threads, the calling one included.

    The limit holds for the whole process, and overrides ``ARRAY_SELECT_NUM_THREADS``,
    ``OMP_NUM_THREADS`` and a container's CPU quota. It changes no result, and has no effect on a
    GPU or on another library's threads.

    Examples
    --------
    >>> before = sel.get_num_threads()
    >>> sel.set_num_threads(1)
    >>> sel.get_num_threads()
    1
    >>> sel.set_num_threads(before)
    """
    count = arguments.integer("set_num_threads", "n", n)
    if count < 1:
        raise ValueError(f"set_num_threads: n must be at least 1, but is {count}")
    runtime.set_host_threads(count)
    calls.forget()  # their plans are for another number of threads


def get_num_threads() -> int:
    """Return the maximum number of threads that a call on the CPU uses.

    That is the limit of `set_num_threads` or of the environment, or the number of cores that the
    process may run on if that is less.

    Examples
    --------
    >>> sel.get_num_threads() >= 1
    True
    """
    return runtime.host_threads()
