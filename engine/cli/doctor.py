"""`doctor`."""

from argparse import Namespace

from contactscope.reports.doctor import diagnosis


def doctor(options: Namespace) -> int:
    """Prints what this installation has. Returns the exit status."""
    for name, value in diagnosis().items():
        print(f"{name:<14}{value}")
    return 0
