"""`doctor`."""

from argparse import Namespace

from contactscope.cli.console import Console
from contactscope.reports.doctor import diagnosis


def doctor(options: Namespace, _: Console) -> int:
    """Prints what this installation has."""
    for name, value in diagnosis().items():
        print(f"{name:<14}{value}")
    return 0
