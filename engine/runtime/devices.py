"""Where torch computes, and in which precision."""

from collections.abc import Callable
from functools import cache
from typing import TypeVar

import torch

from engine.runtime.errors import InputError
from engine.runtime.job import Job

Output = TypeVar("Output")
CPU = torch.device("cpu")


def _present_gpus() -> list[str]:
    """Returns the GPUs that the driver lists. This build of torch may not be able to use them."""
    gpus = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    return [*gpus, "mps"] if torch.backends.mps.is_available() else gpus


@cache
def _fault(name: str) -> str:
    """Returns why a device cannot run a small product, or nothing if it can."""
    try:
        square = torch.ones(8, 8, device=name)
        (square @ square).sum().item()
    except (RuntimeError, AssertionError) as error:  # torch asserts that it was built for the device
        return str(error).partition("\n")[0].rstrip(". ") or type(error).__name__
    return ""


def available_devices() -> list[str]:
    """Returns the names of the devices that work on this computer, best first. The last is always “cpu”."""
    return [*(name for name in _present_gpus() if not _fault(name)), "cpu"]


def choose_device(name: str, on_note: Callable[[str], None] = lambda text: None) -> torch.device:
    """Returns the named device, or the best one for “auto”. Raises `InputError` if there is no such device.

    A GPU that is present but does not work gives the CPU, and a note.
    """
    name, present = "cuda:0" if name == "cuda" else name, _present_gpus()
    if name not in ("auto", "cpu", *present):
        choices = ", ".join(available_devices())
        raise InputError(f"There is no device “{name}” on this computer. Choose auto or one of: {choices}.")
    wanted = [each for each in present if name in ("auto", each)]
    if working := next((each for each in wanted if not _fault(each)), ""):
        return torch.device(working)
    if wanted:
        on_note(f"The GPU ({wanted[0]}) cannot be used: {_fault(wanted[0])}. The CPU is used instead.")
    return CPU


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
