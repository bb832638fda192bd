"""`compare`."""

import json
import os
from argparse import Namespace

from contactscope.cli.console import Console
from contactscope.tasks import compare as task


def _named(argument: str) -> str | dict[str, str]:
    """Returns a path, or for NAME=PATH a dictionary. A folder's own name may hold a “=”."""
    name, _, path = argument.partition("=")
    return {name: path} if name and path and not os.path.exists(argument) else argument


def compare(options: Namespace, console: Console) -> int:
    """Prints the methods' means and the tests between them, and writes the tables, the figures and the report."""
    comparison = task.compare(
        *map(_named, options.predictions),
        natives=options.natives,
        domains=options.domains,
        sequence=options.sequence,
        alignment=options.alignment,
        method=options.method,
        reading=options.reading,
        measure=options.measure,
        range=options.range,
        top=options.top,
        group=options.group,
        missing_as_zero=options.missing_as_zero,
        rounding=options.rounding,
        out=options.out,
        overwrite=options.overwrite,
        job=console.job,
    )
    console.say(f"Wrote {options.out / 'report.html'}, with the tables and the figures beside it.")
    print(json.dumps(comparison.report) if options.json else comparison)
    return 0
