"""Where torch computes, and in which precision."""

from collections.abc import Callable
from typing import TypeVar

import torch

from engine.runtime.errors import InputError
from engine.runtime.job import Job

Output = TypeVar("Output")
CPU = torch.device("cpu")


def available_devices() -> list[str]:
    """Best first."""
    gpus = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    return [*gpus, *(["mps"] if torch.backends.mps.is_available() else []), "cpu"]


def choose_device(name: str) -> torch.device:
    found = available_devices()
    name = {"auto": found[0], "cuda": "cuda:0"}.get(name, name)
    if name not in found:
        raise InputError(f"There is no device “{name}” on this computer. Choose auto or one of: {', '.join(found)}.")
    return torch.device(name)


def _cpu_has(*features: str) -> bool:
    return any(torch.cpu.get_capabilities().get(feature) for feature in features)


def float_precision(device: torch.device) -> torch.dtype:
    """bfloat16 on a CPU that multiplies it natively; emulated, it is far slower than float32."""
    return torch.bfloat16 if device.type == "cpu" and _cpu_has("avx512_bf16", "amx_bf16") else torch.float32


def encoder_precision(device: torch.device) -> torch.dtype:
    return torch.int8 if device.type == "cpu" and _cpu_has("avx512_vnni") else float_precision(device)


def with_cpu_fallback(compute: Callable[[torch.device], Output], device: torch.device, job: Job) -> Output:
    """Compute on the device, or on the CPU if the device's memory runs out."""
    if device.type != "cpu":
        try:
            return compute(device)
        except RuntimeError as error:  # MPS has no exception class of its own
            if "out of memory" not in str(error):
                raise
        job.on_note(f"The GPU ({device}) ran out of memory, so {job.name} ran on the CPU.")
    return compute(CPU)
