"""Loads torch's large libraries ahead of its import."""

import ctypes
import os
import sys
from importlib.util import find_spec
from pathlib import Path


def load_torch_libraries() -> None:
    """Loads them as torch would, but without the GIL, so that other threads go on meanwhile."""
    torch = find_spec("torch")
    if sys.platform == "linux" and torch and torch.origin:
        for name, scope in (("libtorch_global_deps.so", os.RTLD_GLOBAL), ("libtorch.so", os.RTLD_LOCAL)):
            ctypes.CDLL(None).dlopen(os.fsencode(Path(torch.origin).parent / "lib" / name), os.RTLD_NOW | scope)
