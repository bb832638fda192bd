"""Which device computes. A GPU is used only once its results have been compared with the CPU's."""

from collections.abc import Callable
from functools import cache

import torch

from contactscope.runtime.devices import CPU
from contactscope.runtime.errors import InputError
from contactscope.runtime.self_checks import error_text, remembered_fault


def _present_gpus() -> list[str]:
    """Returns the GPUs that the driver lists. This build of torch may not be able to use them."""
    gpus = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    return [*gpus, "mps"] if torch.backends.mps.is_available() else gpus


def _prediction_fault(device: torch.device) -> str:
    from contactscope.pipeline.device_check import first_disagreement  # loads every method

    return first_disagreement(device)


@cache
def _fault(name: str) -> str:
    """Returns why a device cannot be used, or nothing if it can."""
    device = torch.device(name)
    try:
        square = torch.ones(8, 8, device=device)
        (square @ square).sum().item()
    except (RuntimeError, AssertionError) as error:  # torch asserts that it was built for the device
        return error_text(error)
    model = torch.cuda.get_device_name(device) if device.type == "cuda" else ""
    return remembered_fault(f"{name} {model}", lambda: _prediction_fault(device))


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
