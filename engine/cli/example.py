"""`example`."""

import shutil
from argparse import Namespace

from contactscope.resources import EXAMPLE_DATABASE, EXAMPLE_NATIVE, EXAMPLE_SEQUENCE
from contactscope.runtime.errors import InputError


def example(options: Namespace) -> int:
    """Copies the example's files to a folder. Returns the exit status."""
    options.out.mkdir(parents=True, exist_ok=True)
    for file in (EXAMPLE_SEQUENCE, EXAMPLE_DATABASE, EXAMPLE_NATIVE):
        copy = options.out / file.name
        if copy.exists() and copy.read_bytes() != file.read_bytes():
            raise InputError(f"{copy} already exists. Choose another folder.")
        print(shutil.copyfile(file, copy))
    return 0
