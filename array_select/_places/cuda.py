"""What torch and CuPy share on an NVIDIA GPU."""

from abc import abstractmethod

from .._devices.cuda import CudaDevice
from .base import Place


class CudaPlace(Place):
    def __init__(self, ordinal: int) -> None:
        self.run_on(CudaDevice(ordinal, self.stream))
        self.ordinal = ordinal

    @abstractmethod
    def stream(self) -> int: ...

    def check_ordinal(self, function: str, name: str, ordinal: int) -> None:
        if ordinal != self.ordinal:
            raise ValueError(
                f"{function}: {name} must be on cuda:{self.ordinal}, but is on cuda:{ordinal}"
            )
