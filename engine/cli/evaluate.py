"""`evaluate`."""

import json
from argparse import Namespace

from contactscope.cli.arguments import reading
from contactscope.cli.console import Console
from contactscope.tasks import evaluate as task


def evaluate(options: Namespace, console: Console) -> int:
    """Prints how a prediction or a model compares with a native structure."""
    evaluation = task.evaluate(
        options.prediction,
        options.native,
        method=options.method,
        chain=options.chain,
        residues=options.residues,
        rounding=options.rounding,
        sequence=options.sequence,
        protein=options.protein,
        alignment=options.alignment,
        job=console.job,
        **reading(options),
    )
    console.clear()
    print(json.dumps(evaluation.report) if options.json else evaluation)
    return 0
