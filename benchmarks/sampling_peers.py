"""As peers.py, for keep_top and for top_k with lengths: what a sampler writes in torch today."""

from collections.abc import Callable
from functools import partial
from typing import Any

import cub
import numpy as np
from cases import Case, Run


def _keep_top(case: Case, x: Any) -> Any:
    ordered, order = x.topk(case.k) if case.k else x.sort(descending=True)
    if case.p:
        chances = ordered.float().softmax(-1)
        ordered.masked_fill_(chances.cumsum(-1) - chances >= case.p, -np.inf)
    return x.new_full(x.shape, -np.inf).scatter_(-1, order, ordered)


def _top_k(k: int, x: Any, places: Any, lengths: Any) -> Any:
    return x.masked_fill(places >= lengths[:, None], -np.inf).topk(k)


def _torch(case: Case, x: Any) -> dict[str, Run]:
    import torch

    if case.function == "keep_top":
        return {"topk" if case.k else "sort": partial(_keep_top, case, x)}
    places = torch.arange(case.length, device=x.device)
    return {"": partial(_top_k, case.k, x, places, case.second(x))}


def _flashinfer(case: Case, x: Any) -> dict[str, Run]:
    if case.function != "keep_top" or case.p or case.dtype != "float32":
        return {}
    found = cub.flashinfer().items()
    return {name: cub.prepare(peer.keep_top_float32, x, False, case.k) for name, peer in found}


SAMPLING_PEERS: dict[str, tuple[str, Callable[[Case, Any], dict[str, Run]]]] = {
    "torch": ("torch", _torch),
    "FlashInfer": ("torch", _flashinfer),
}
