"""From a public function's arguments to an operation on tensors, and back to its results."""

from typing import Any

import numpy as np
import torch

from ..._engine.calls import split_out
from ..._libraries import to_host, torch_guards
from ..._libraries.base import misplaced
from ..._libraries.torch import TORCH
from ..._ops.groups import GroupTopK
from ..tracing.canonical import canonical
from . import Traceable, operators, ragged_operators  # noqa: F401, since that registers them
from .dispatch import Tensor, through_operator
from .rules import inferred


def run(traceable: Traceable, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    q_tensor = None

    def described(name: str, value: Any) -> Any:
        """Only `k` stays symbolic, and a tensor of quantiles is read when the operator runs."""
        nonlocal q_tensor
        if name == "q" and isinstance(value, torch.Tensor):
            q_tensor = value
            return np.zeros([int(size) for size in value.shape])
        return value if name == "k" else _concrete(value)

    call = traceable.describe(
        *map(described, traceable.positional, args),
        *args[len(traceable.positional) :],
        **{name: described(name, value) for name, value in kwargs.items()},
    )
    operation, function = call.operation, call.operation.function
    named = zip(operation.input_names, call.inputs, strict=True)
    inputs = [_as_tensor(function, name, value) for name, value in named]
    wanted = inferred(operation, inputs)
    if isinstance(operation, GroupTopK) and operation.groups is None:
        greatest = int(inputs[1].long().max()) if inputs[1].numel() else -1
        operation.groups = operation.groups_up_to(greatest, inputs[0].shape)
        wanted = inferred(operation, inputs)
    if q_tensor is not None:
        torch_guards.check_no_gradient(function, "q", q_tensor)
        q_tensor = q_tensor.reshape(-1)
    found = through_operator(*canonical(torch, operation, inputs), q_tensor)
    results = [result.reshape(shape) for result, (shape, _) in zip(found, wanted, strict=True)]
    if call.out is None:
        return operation.pack(results)
    outs = split_out(operation, call.out)
    for name, out, result in zip(operation.out_names, outs, results, strict=True):
        _check_out(function, name, out, result)
    return operation.pack([out.copy_(result) for out, result in zip(outs, results, strict=True)])


def _concrete(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_concrete(item) for item in value]
    if isinstance(value, torch.SymInt):
        return int(value)
    return float(value) if isinstance(value, torch.SymFloat) else value


def _as_tensor(function: str, name: str, value: Any) -> Tensor:
    if isinstance(value, torch.Tensor):
        TORCH.check_kind(function, name, value)
        return value
    array = to_host(function, name, value)
    return torch.tensor(array.astype(array.dtype.newbyteorder("=")), device="cpu")


def _check_out(function: str, name: str, out: Any, result: Tensor) -> None:
    if not isinstance(out, torch.Tensor) or out.device != result.device:
        raise misplaced(function, name, out, f"a torch tensor on {result.device}")
    if out.shape != result.shape:
        problem = f"shape {tuple(result.shape)}, but has {tuple(out.shape)}"
    elif out.dtype != result.dtype:
        problem = f"dtype {result.dtype}, but has {out.dtype}"
    else:
        return
    raise ValueError(f"{function}: {name} must have {problem}")
