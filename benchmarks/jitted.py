"""Calls on JAX arrays, beside JAX's own functions and our time on other arrays, for report.py."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import measure
import numpy as np
from cases import Run
from libraries import Library
from measure import Device, Options
from timing import Clock

import array_select as sel

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # torch needs room too
import jax
import jax.numpy as jnp

Function = Callable[[Any], Any]
QUEUED = 20  # calls before one wait
FIVE = [0.05, 0.25, 0.5, 0.75, 0.95]


def cases(size: int) -> list[tuple[str, tuple[int, ...], Function, Function]]:
    """The title, the shape, our call and JAX's. Indices are int32 for every library."""
    top = partial(sel.top_k, index_dtype=np.int32)
    return [
        ("sort", (size,), sel.sort, jnp.sort),
        ("argsort", (size,), partial(sel.argsort, index_dtype=np.int32), jnp.argsort),
        ("median", (size,), sel.median, jnp.median),
        (
            "quantile at 5 places",
            (size,),
            lambda x: sel.quantile(x, FIVE),
            lambda x: jnp.quantile(x, jnp.array(FIVE)),
        ),
        (
            "nanmedian along axis 0",
            (32, size // 32),
            partial(sel.nanmedian, axis=0),
            partial(jnp.nanmedian, axis=0),
        ),
        ("top_k 50", (size // 2**17, 2**17), lambda x: top(x, 50), lambda x: jax.lax.top_k(x, 50)),
        ("top_k 8", (16, 256), lambda x: top(x, 8), lambda x: jax.lax.top_k(x, 8)),
        ("median", (16, 256), partial(sel.median, axis=1), partial(jnp.median, axis=1)),
    ]


def finished(function: Function, x: Any, calls: int = 1) -> Any:
    return jax.block_until_ready([function(x) for _ in range(calls)])


def finished_in(library: Library, function: Function, x: Any, calls: int = 1) -> Any:
    results = [function(x) for _ in range(calls)]
    library.wait()
    return results


def run_device(device: Device, options: Options) -> None:
    library, rows = device.first, []
    clock = Clock(lambda: None, 5, 0.02, compiles=True)  # each run waits for its own library
    for name, shape, ours, theirs in cases(2**26 if device.is_gpu else 2**23):
        title = f"{name} of {shape} float32"
        if not options.selects(title):
            continue
        source = np.random.default_rng(0).standard_normal(shape, np.float32)
        x, plain = jax.device_put(source, jax.devices(device.name)[0]), library.put(source)
        pairs = zip(jax.tree.leaves(jax.jit(ours)(x)), jax.tree.leaves(ours(plain)), strict=True)
        if not all(np.array_equal(got, library.get(wanted)) for got, wanted in pairs):
            raise AssertionError(f"{title}: JAX's array has another answer than {library}'s")

        functions = {"jit": jax.jit(ours), "eager": ours}
        runs: dict[str, Callable[..., Any]] = {
            way: partial(finished, function, x) for way, function in functions.items()
        }
        runs["plain"] = partial(finished_in, library, ours, plain)
        times = clock.take_turns(runs)
        if device.is_gpu:
            queued: dict[str, Run] = {
                f"queued {way}": partial(runs[way], QUEUED) for way in ("jit", "plain")
            }
            times |= {way: time / QUEUED for way, time in clock.take_turns(queued).items()}
        if not options.ours:
            times["jax"] = clock.best(partial(finished, jax.jit(theirs), x))
        print(f"{title:56}", *(f"{way} {time:.4g}" for way, time in times.items()), flush=True)
        rows.append({"title": title, **times})
    if path := options.path(device, "jax"):
        measure.save(path, {"jax": jax.__version__, "plain": library.family, "rows": rows})


if __name__ == "__main__":
    measure.run_on_cpu_and_cuda(__doc__, run_device)
