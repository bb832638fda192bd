"""`convert`."""

from argparse import Namespace

from contactscope.cli.arguments import reading
from contactscope.cli.console import Console
from contactscope.model.contact_choices import Choices
from contactscope.tasks import convert as task


def convert(options: Namespace, console: Console) -> int:
    """Writes one prediction, the consensus of all those given, or a model in another form."""
    task.convert(
        options.predictions,
        options.out,
        options.to,
        console.job,
        choices=Choices(**reading(options)),
        methods=options.method or (),
        protein=options.protein,
        sequence=options.sequence,
        native=options.native,
        numbering=options.numbering,
        superpose=options.superpose,
        overwrite=options.overwrite,
    )
    return 0
