"""Writes what is in contact files, result folders or projects in another form."""

from collections.abc import Sequence
from pathlib import Path

from contactscope.formats.contacts.reading import ContactReader
from contactscope.formats.kinds import is_stored
from contactscope.inputs.entries import read_one_target
from contactscope.model.contact_choices import Choices
from contactscope.model.record import Record
from contactscope.reports.forms import MODEL_FORMS
from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job
from contactscope.tasks.predictions import chosen_predictions, refuse_stored_choices
from contactscope.tasks.read import named_target, noted_contacts, stored_record
from contactscope.tasks.write import check_destination, write, write_members


def convert(
    paths: Sequence[Path],
    out: Path,
    to: str,
    job: Job,
    *,
    choices: Choices,
    methods: Sequence[str] = (),
    protein: str | None = None,
    sequence: Path | None = None,
    native: Path | None = None,
    numbering: str | None = None,
    superpose: bool = False,
    overwrite: bool = False,
) -> None:
    """Writes one prediction, the consensus of all those given, or a model. The parameters are those of `write`."""
    check_destination(out, to, superpose, overwrite)
    stored = {path: stored_record(path, job, protein, sequence) for path in paths if is_stored(path)}
    if to in MODEL_FORMS:
        if len(paths) > 1 or not stored:
            raise InputError(f"The form {to} writes a model. Give the one result folder or project that holds it.")
        write(
            stored[paths[0]],
            out,
            to,
            method=methods,
            model=choices.model or 1,
            native=native,
            superpose=superpose,
            numbering=numbering,
            overwrite=overwrite,
        )
        return

    if not stored:
        refuse_stored_choices(methods, protein)
    files = {path: ContactReader(path, choices) for path in paths if path not in stored}
    if stored:
        record = next(iter(stored.values()))
    else:
        record = Record(read_one_target(sequence) if sequence else named_target(list(files.values())))
    members = []
    for path in paths:
        if path in files:
            members.append(noted_contacts(files[path], record.target, job))
        elif stored[path].target.has_same_residues(record.target):
            members += chosen_predictions(stored[path], methods, job, needs_distances=to == "rmode2")
        else:
            raise InputError(f"{path} predicts another sequence than {record.target.id}'s. Give one protein's results.")
    write_members(record, members, out, to, native, numbering)
