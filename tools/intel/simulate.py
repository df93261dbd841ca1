"""Run a command with a simulated Intel GPU, which dpctl finds as ``level_zero:gpu``."""

import argparse
import os
from pathlib import Path

import install
from gpus import GPUS, Gpu

ROUNDINGS = {"nearest": 0, "up": 1, "down": -1}


def environment(
    gpu: Gpu,
    log: Path | None = None,
    profile: Path | None = None,
    seed: int = 1,
    rounding: str = "nearest",
) -> dict[str, str]:
    """This process's environment, with the GPU added. `main` describes the options."""
    install.install()
    if profile:
        profile.mkdir(parents=True, exist_ok=True)
    # The driver reads its settings for debugging. With command stream 5 it runs as it would for a
    # capture of its commands, but with no file to put them in, so it needs no device.
    driver = {
        "NEOReadDebugKeys": 1,
        "ProductFamilyOverride": gpu.product,
        "HardwareInfoOverride": gpu.engines,
        "SetCommandStreamReceiver": 5,
        "UseAubStream": 0,
        "UseExternalAllocatorForSshAndDsh": 0,
        "AllocateSharedAllocationsWithCpuAndGpuStorage": 0,  # so that shared memory never migrates
        "NEO_CACHE_PERSISTENT": 1,
        "NEO_CACHE_DIR": install.KERNEL_CACHE,
        "NEO_CACHE_MAX_SIZE": 0,  # no limit
    }
    loaders = {
        "ZE_ENABLE_ALT_DRIVERS": install.SIMULATOR,
        "ZE_ENABLE_LOADER_DRIVER_DDI_PATH": 0,  # or calls would go straight to Intel's driver
        "ONEAPI_DEVICE_SELECTOR": "level_zero:gpu",
        "UR_L0_DISABLE_USM_ALLOCATOR": 1,  # without pools, each array has bounds of its own
    }
    simulator = {
        "XE_ISA": gpu.isa,
        "XE_REGISTER_BYTES": gpu.register_bytes,
        "XE_LOG": log.absolute() if log else "",
        "XE_PROFILE": profile.absolute() if profile else "",
        "XE_SEED": seed,
        "XE_ROUNDING": ROUNDINGS[rounding],
    }
    paths = {
        name: os.pathsep.join(filter(None, [str(folder), os.environ.get(name)]))
        for name, folder in (("LD_LIBRARY_PATH", install.LIBRARIES), ("PATH", install.PROGRAMS))
    }
    added = {**driver, **loaders, **simulator, **paths}
    return os.environ | {name: str(value) for name, value in added.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--log", type=Path, help="append a line for each launch to this file")
    parser.add_argument(
        "--profile",
        type=Path,
        help="write each kernel's machine code to this folder, with how often each line ran",
    )
    parser.add_argument(
        "--seed", type=int, default=1, help="of the order of threads, and the junk in registers"
    )
    parser.add_argument(
        "--rounding",
        choices=ROUNDINGS,
        default="nearest",
        help="of the hardware's inverses and roots, which may be off by one in the last place",
    )
    parser.add_argument("gpu", choices=GPUS)
    parser.add_argument("program")
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    given = parser.parse_args()
    variables = environment(GPUS[given.gpu], given.log, given.profile, given.seed, given.rounding)
    os.execvpe(given.program, [given.program, *given.arguments], variables)


if __name__ == "__main__":
    main()
