"""Where torch computes, and in which precision."""

import os
import platform
from collections.abc import Callable, Iterable
from typing import TypeVar

import torch

from contactscope.runtime.job import Job
from contactscope.runtime.threads import parallel_map

Item = TypeVar("Item")
Output = TypeVar("Output")
CPU = torch.device("cpu")


def is_arm() -> bool:
    """Returns whether this Python is for an ARM processor, on a Mac or on Linux."""
    return platform.machine() in ("arm64", "aarch64")


def _x86_has_bfloat16() -> bool:
    """Returns whether the CPU multiplies bfloat16 natively, and neither torch nor oneDNN has been told not to."""
    limit = (os.environ.get("ONEDNN_MAX_CPU_ISA") or os.environ.get("DNNL_MAX_CPU_ISA") or "DEFAULT").upper()
    is_allowed = any(word in limit for word in ("DEFAULT", "ALL", "BF16", "FP16", "AMX", "AVX10"))
    uses_avx512 = torch.backends.cpu.get_cpu_capability() == "AVX512"
    return is_allowed and uses_avx512 and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def float_precision(device: torch.device) -> torch.dtype:
    """Returns bfloat16 for a device that multiplies it natively, else float32. Emulated bfloat16 is far slower."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.get_device_capability(device) >= (8, 0) else torch.float32
    return torch.bfloat16 if device.type == "cpu" and _x86_has_bfloat16() else torch.float32


def suits_onednn() -> bool:
    """Returns whether torch has oneDNN, and the CPU the instructions that make it quick."""
    return torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")


def encoder_precision(device: torch.device) -> torch.dtype:
    """Returns the type for the language model's matrix products: int8 on a CPU for which a library has a quick one."""
    return torch.int8 if device.type == "cpu" and (suits_onednn() or is_arm()) else float_precision(device)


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
