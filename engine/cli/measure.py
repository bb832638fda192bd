"""`contacts` and `restraints`."""

import json
from argparse import Namespace

from contactscope.cli.console import Console
from contactscope.tasks import measure as task


def contacts(options: Namespace, console: Console) -> int:
    """Writes a structure's own contacts."""
    found = task.contacts(
        options.structure,
        chain=options.chain,
        atoms=options.atoms,
        cutoff=options.cutoff,
        min_separation=options.min_separation,
        minus=options.minus,
        out=options.out,
        overwrite=options.overwrite,
        job=console.job,
    )
    console.clear()
    print(found)
    return 0


def restraints(options: Namespace, console: Console) -> int:
    """Prints which restraints a structure meets."""
    check = task.restraints(
        options.file,
        options.structure,
        bound=options.bound,
        tolerance=options.tolerance,
        assign=dict(options.assign),
        offset=options.offset,
        protein=options.protein,
        out=options.out,
        overwrite=options.overwrite,
        job=console.job,
    )
    console.clear()
    print(json.dumps(check.report) if options.json else check)
    return 0
