"""`example`."""

from argparse import Namespace

from contactscope.cli.console import Console
from contactscope.tasks import example as task


def example(options: Namespace, _: Console) -> int:
    """Copies the example's files to a folder, and prints their paths."""
    for file in task.example(options.out):
        print(file)
    return 0
