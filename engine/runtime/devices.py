"""Where torch computes, and in which precision."""

from collections.abc import Callable
from typing import TypeVar

import torch

from engine.runtime.errors import InputError
from engine.runtime.job import Job

Output = TypeVar("Output")
CPU = torch.device("cpu")


def available_devices() -> list[str]:
    """Returns the names of this computer's devices, best first. The last is always “cpu”."""
    gpus = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    if torch.backends.mps.is_available():
        gpus.append("mps")
    return [*gpus, "cpu"]


def choose_device(name: str) -> torch.device:
    """Returns the named device, or the best one for “auto”. Raises `InputError` if there is no such device."""
    found = available_devices()
    aliases = {"auto": found[0], "cuda": "cuda:0"}
    name = aliases.get(name, name)
    if name not in found:
        raise InputError(f"There is no device “{name}” on this computer. Choose auto or one of: {', '.join(found)}.")
    return torch.device(name)


def _cpu_has_any(*features: str) -> bool:
    return any(torch.cpu.get_capabilities().get(feature) for feature in features)


def float_precision(device: torch.device) -> torch.dtype:
    """Returns bfloat16 for a CPU that multiplies it natively, else float32. Emulated bfloat16 is far slower."""
    return torch.bfloat16 if device.type == "cpu" and _cpu_has_any("avx512_bf16", "amx_bf16") else torch.float32


def encoder_precision(device: torch.device) -> torch.dtype:
    """Returns the type for the language model's matrix products: int8 on a CPU with instructions for it."""
    return torch.int8 if device.type == "cpu" and _cpu_has_any("avx512_vnni") else float_precision(device)


def with_cpu_fallback(compute: Callable[[torch.device], Output], device: torch.device, job: Job) -> Output:
    """Returns `compute(device)`, or `compute(CPU)` with a note to the user if the device's memory runs out."""
    if device.type != "cpu":
        try:
            return compute(device)
        except RuntimeError as error:  # MPS has no exception class of its own
            if "out of memory" not in str(error):
                raise
        job.on_note(f"The GPU ({device}) ran out of memory, so {job.name} ran on the CPU.")
    return compute(CPU)
