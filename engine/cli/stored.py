"""Takes a protein and its predictions out of a project or a result folder, for `convert` and `evaluate`."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from contactscope.cli.console import Console
from contactscope.inputs.entries import read_one_target
from contactscope.model.contact_map import ContactMap
from contactscope.model.record import Record
from contactscope.pipeline.freshness import describe_out_of_date, out_of_date
from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job
from contactscope.storage.opening import open_stored


def stored_record(path: Path, options: Namespace) -> Record:
    """Returns the one predicted protein that the path holds, or the one that --protein names."""
    console = Console()
    project, notes = open_stored(path, Job())
    predicted = [record for record in project.records if record.predictions or record.folding]
    chosen = [record for record in predicted if options.protein in (None, record.target.id)]
    if not predicted:
        raise InputError(f"{path} holds no prediction. Predict contacts first.")
    if len(chosen) != 1:
        names = ", ".join(record.target.id for record in predicted[:10]) + (", …" if len(predicted) > 10 else "")
        raise InputError(f"{path} holds predictions for {names}. Choose one of them with --protein.")
    (record,) = chosen
    if options.sequence and not read_one_target(options.sequence).has_same_residues(record.target):
        raise InputError(f"{path} predicts another sequence than that in {options.sequence}. Leave --sequence out.")
    for line in (*notes, *describe_out_of_date(out_of_date(record))):
        console.say(line)
    return record


def stored_predictions(record: Record, names: Sequence[str], needs_distances: bool = False) -> list[ContactMap]:
    """Returns the named predictions; with no names, the first that will serve, up to date or not."""
    available = ", ".join(record.predictions) or "none"
    for name in names:
        if name not in record.predictions:
            raise InputError(f"{record.target.id} has no prediction “{name}”. It has: {available}.")
    if names or not record.predictions:
        return [record.predictions[name] for name in names]
    first = min(record.predictions.values(), key=lambda each: needs_distances and not each.distogram)
    if len(record.predictions) > 1:
        Console().say(f"Using {first.method}. --method chooses among: {available}.")
    return [first]
