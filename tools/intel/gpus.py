"""The GPUs that can be simulated."""

from typing import NamedTuple


class Gpu(NamedTuple):
    name: str
    product: str  # as Intel's driver calls it
    engines: str  # slices x cores in a slice x vector engines in a core
    isa: str  # as the disassembler calls it
    register_bytes: int
    has_float64: bool


GPUS = {
    "iris-xe": Gpu("Iris Xe", "tgllp", "1x6x16", "12p1", 32, False),
    "a770": Gpu("Arc A770", "dg2", "8x4x16", "12p71", 32, False),
    "meteor-lake": Gpu("Meteor Lake", "mtl-h", "2x4x16", "12p71", 32, True),
    "max": Gpu("Data Center Max", "pvc", "4x14x8", "12p72", 64, True),
    "b580": Gpu("Arc B580", "bmg", "5x4x8", "2", 64, True),
    "lunar-lake": Gpu("Lunar Lake", "lnl-m", "2x4x8", "2", 64, True),
    "panther-lake": Gpu("Panther Lake", "ptl-h", "2x6x8", "3", 64, True),
}
