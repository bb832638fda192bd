"""Chooses among a protein's predictions."""

from collections.abc import Sequence

from contactscope.model.contact_map import ContactMap
from contactscope.model.record import Record
from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job
from contactscope.runtime.messages import Message


def chosen_predictions(
    record: Record, names: Sequence[str], job: Job, needs_distances: bool = False
) -> list[ContactMap]:
    """Returns the named predictions; with no names, the first that will serve, up to date or not."""
    available = ", ".join(record.predictions) or "none"
    for name in names:
        if name not in record.predictions:
            raise InputError(f"{record.target.id} has no prediction “{name}”. It has: {available}.")
    if names or not record.predictions:
        return [record.predictions[name] for name in names]
    first = min(record.predictions.values(), key=lambda prediction: needs_distances and not prediction.distogram)
    if len(record.predictions) > 1:
        job.on_note(Message(f"Using {first.method}, of {available}.", "{method} chooses another."))
    return [first]


def refuse_stored_choices(method: object, protein: object) -> None:
    """Refuses the choices that are only for saved results."""
    if method or protein:
        raise InputError(
            "No project or result folder was given.", "Leave out {method} and {protein}, which choose within one."
        )
