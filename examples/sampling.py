"""Top-k sampling from a batch of logits, most of which a grammar has ruled out."""

import numpy as np
from numpy.typing import NDArray

import array_select as sel


def sample(logits: NDArray[np.float32], k: int, rng: np.random.Generator) -> NDArray[np.int64]:
    """One token for each row. Ties go to the lowest token on every device, so a seed replays."""
    best, tokens = sel.top_k(logits, k)
    choice = sel.argmax(best + rng.gumbel(size=best.shape), axis=-1, keepdims=True)
    return np.take_along_axis(tokens, choice, -1)[:, 0]


def main() -> None:
    rng = np.random.default_rng(0)
    logits = rng.standard_normal((8, 131072), np.float32)
    logits[rng.random(logits.shape) < 0.9998] = -np.inf
    tokens = sample(logits, 50, rng)
    print("tokens:", tokens.tolist())
    print("all allowed:", np.isfinite(logits[np.arange(8), tokens]).all())


if __name__ == "__main__":
    main()
