"""When a tensor cannot go to the kernels.

They read and write through raw addresses, unseen by torch. So a tracer would record only the
allocation of a result, autograd would drop its gradient, and nothing would check its bounds. Every
call runs these guards, so each starts with a test that takes well under a microsecond.
"""

import functools

import torch
from torch._C import (
    _are_functorch_transforms_active,
    _is_torch_function_mode_enabled,
    _is_tracing,
    _len_torch_dispatch_stack,
)
from torch._ops import _len_torch_dispatch_stack_pre_dispatch
from torch.autograd import forward_ad

from .._shapes import Shape
from .base import Unseen


def is_plain_call() -> bool:
    """Whether no tracer, transform or dispatch mode is active, and forward mode is off."""
    return not (
        _is_tracing()
        or _len_torch_dispatch_stack()
        or _are_functorch_transforms_active()
        or (_is_torch_function_mode_enabled() and _len_torch_dispatch_stack_pre_dispatch())
        or forward_ad._current_level >= 0
    )


def inspect(tensor: torch.Tensor) -> tuple[int, int, bool] | None:
    """`TypeReader.inspect`."""
    if _is_torch_function_mode_enabled():  # as under a default device, where each method is slow
        with torch._C.DisableTorchFunction():
            return inspect(tensor)
    if tensor.is_neg():
        return None
    tracks = tensor.requires_grad and torch.is_grad_enabled()
    return tensor.untyped_storage().nbytes(), tensor.storage_offset(), tracks


def check_eager(function: str, name: str) -> None:
    """Refuse a call that is being recorded, or whose results would have no memory."""
    if is_plain_call():
        return
    from torch.fx.experimental.proxy_tensor import get_proxy_mode  # slow to import

    if _is_tracing():
        raise TypeError(
            f"{function}: {name} is being traced by torch.jit.trace, and the trace would lack this "
            "call; make it outside, or use torch.export"
        )
    if get_proxy_mode():
        raise Unseen(
            f"{function}: {name} is being traced (make_fx or torch.export), and the trace would "
            "lack this call; make it outside, or use torch's own function"
        )
    if not has_memory(torch.empty(1, device="cpu"), (1,), (1,)):  # a FLOP counter, say, passes
        raise Unseen(
            f"{function}: {name} is used under FakeTensorMode or a torch.func transform, where new "
            "tensors have no memory; make this call outside, or use torch's own function"
        )


def tracks_gradient(tensor: torch.Tensor, may_be_compiled: bool = False) -> bool:
    """In reverse or in forward mode.

    Asking a tensor for its tangent is slow, so a plain call first asks whether forward mode is on.
    torch.compile's code turns it on without telling Python.
    """
    if tensor.requires_grad and torch.is_grad_enabled():
        return True
    if not (may_be_compiled or forward_ad._current_level >= 0):
        return False
    # Under a dispatch mode, a kernel runs with autograd switched off, and may not ask.
    if torch._C._dispatch_tls_is_dispatch_key_excluded(torch._C.DispatchKey.ADInplaceOrView):
        return False
    while torch._C._functorch.is_batchedtensor(tensor):  # vmap has no rule for the question
        tensor = torch._C._functorch.get_unwrapped(tensor)
    return torch._unpack_dual(tensor, 0).tangent is not None


def check_no_gradient(function: str, name: str, tensor: torch.Tensor) -> None:
    if tracks_gradient(tensor, may_be_compiled=True):
        raise TypeError(
            f"{function}: {name} requires grad or has a tangent, which the result would lose; "
            f"pass {name}.detach()"
        )


@functools.lru_cache(maxsize=1024)
def _span(shape: Shape, strides: Shape) -> int:
    """The elements from a tensor's first to its last. torch has no negative strides."""
    steps = [(size - 1) * stride for size, stride in zip(shape, strides, strict=True)]
    return 0 if 0 in shape else 1 + sum(steps)


def has_memory(tensor: torch.Tensor, shape: Shape, strides: Shape) -> bool:
    """Whether all its elements lie in its storage, which can be resized under it."""
    try:
        storage, span = tensor.untyped_storage(), _span(shape, strides)
        if type(tensor) is not torch.Tensor and storage.device.type == "meta":  # a fake tensor
            return False
        end = (tensor.storage_offset() + span) * tensor.itemsize
        return bool(storage.data_ptr() and end <= storage.nbytes()) or not span
    except (RuntimeError, TypeError):  # a wrapper round other tensors, or symbolic sizes
        return False


def check_memory(function: str, name: str, tensor: torch.Tensor) -> None:
    if has_memory(tensor, tensor.shape, tensor.stride()):
        return
    if torch._C._functorch.is_functorch_wrapped_tensor(tensor):
        raise Unseen(
            f"{function}: {name} is under a torch.func transform such as vmap, and has no memory "
            "of its own; make this call outside, or use torch's own function"
        )
    raise (Unseen if isinstance(tensor, torch._subclasses.FakeTensor) else TypeError)(
        f"{function}: {name} is a {type(tensor).__name__} without memory for its elements, since "
        "it is fake, wraps other tensors, or had its storage shrunk; pass a plain tensor with data"
    )
