"""Where torch computes, and in which precision."""

import os
import sys
from collections.abc import Callable, Iterable
from functools import cache
from typing import TypeVar

import torch

from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job
from contactscope.runtime.threads import parallel_map

Item = TypeVar("Item")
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
    name = "cuda:0" if name == "cuda" else name
    present = _present_gpus()
    if name not in ("auto", "cpu", *present):
        choices = ", ".join(available_devices())
        raise InputError(f"There is no device “{name}” on this computer. Choose auto or one of: {choices}.")
    wanted = [gpu for gpu in present if name in ("auto", gpu)]
    if working := next((gpu for gpu in wanted if not _fault(gpu)), ""):
        return torch.device(working)
    if wanted:
        on_note(f"The GPU ({wanted[0]}) cannot be used: {_fault(wanted[0])}. The CPU is used instead.")
    return CPU


def _x86_has_bfloat16() -> bool:
    """Returns whether the CPU multiplies bfloat16 natively, and neither torch nor oneDNN has been told not to."""
    limit = (os.environ.get("ONEDNN_MAX_CPU_ISA") or os.environ.get("DNNL_MAX_CPU_ISA") or "DEFAULT").upper()
    is_allowed = any(word in limit for word in ("DEFAULT", "ALL", "BF16", "FP16", "AMX", "AVX10"))
    is_present = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return is_present and is_allowed and torch.backends.cpu.get_cpu_capability() == "AVX512"


def float_precision(device: torch.device) -> torch.dtype:
    """Returns bfloat16 for a device that multiplies it natively, else float32. Emulated bfloat16 is far slower."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.get_device_capability(device) >= (8, 0) else torch.float32
    return torch.bfloat16 if device.type == "cpu" and _x86_has_bfloat16() else torch.float32


def encoder_precision(device: torch.device) -> torch.dtype:
    """Returns the type for the language model's matrix products: int8 on a CPU for which oneDNN has a quick one."""
    if device.type == "cpu" and torch.backends.mkldnn.is_available():
        if torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512"):
            return torch.int8
        if sys.platform == "linux" and torch.cpu.get_capabilities().get("bf16"):  # ARM
            return torch.bfloat16
    return float_precision(device)


def map_on_cores(function: Callable[[Item], Output], items: Iterable[Item], device: torch.device) -> list[Output]:
    """Returns `function` of each item. On the CPU each core takes whole items, which suits many small operations."""
    threads = torch.get_num_threads()
    if device.type != "cpu" or threads == 1:
        return list(map(function, items))
    torch.set_num_threads(1)
    try:
        return parallel_map(function, items)
    finally:
        torch.set_num_threads(threads)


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
