"""`convert`."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from engine.cli.arguments import reading_choices
from engine.cli.console import Console
from engine.cli.stored import stored_predictions, stored_record
from engine.evaluation.chain_sequences import numbered_like
from engine.evaluation.complexes import map_target
from engine.formats.contact_choices import Choices
from engine.formats.files import write_text
from engine.formats.kinds import is_stored
from engine.formats.structures import read_structure
from engine.model.record import Record
from engine.model.target import Target
from engine.pipeline.additions import consensus_of, doubt_about_numbering, import_contacts, with_new_native
from engine.pipeline.export import EXPORTS
from engine.pipeline.inputs import read_one_target, target_of_contacts
from engine.runtime.errors import InputError


def _named_target(paths: list[Path], choices: Choices) -> Target:
    """Returns the target that the first file with a sequence describes."""
    for path in paths:
        if target := target_of_contacts(path, choices):
            return target
    raise InputError(f"{paths[0]} names no sequence. Give --sequence.")


def _numbered_target(record: Record, numbering: str | None) -> Target:
    """Returns the target in the numbering that --numbering names; by default, in that of a result folder."""
    if numbering == "native":
        if record.native is None:
            raise InputError("--numbering native needs a structure. Give --native.")
        return numbered_like(record.target, map_target(record.native, record.target))
    return record.target if numbering == "own" else record.target.as_in_result_folder()


def convert(options: Namespace) -> int:
    """Writes one prediction, or the consensus of all those given, in another form. Returns the exit status."""
    if options.out.is_file() and not options.overwrite:
        raise InputError(f"{options.out} already exists. Choose another --out, or add --overwrite.")
    paths: list[Path] = options.predictions
    choices = reading_choices(options)
    stored = {path: stored_record(path, options) for path in paths if is_stored(path)}
    if stored:
        record = next(iter(stored.values()))
    elif options.method or options.protein:
        raise InputError("--method and --protein choose within a project or a result folder, and none was given.")
    else:
        record = Record(read_one_target(options.sequence) if options.sequence else _named_target(paths, choices))

    members = []
    for path in paths:
        if path not in stored:
            members.append(import_contacts(path, record.target, choices))
            for note in members[-1].notes:
                Console().say(note)
        elif stored[path].target.has_same_residues(record.target):
            members += stored_predictions(stored[path], options.method or (), needs_distances=options.to == "rmode2")
        else:
            raise InputError(f"{path} predicts another sequence than {record.target.id}'s. Give one protein's results.")
    if not members:
        raise InputError(f"{paths[0]} holds models, but no contacts. Predict contacts first.")
    prediction = consensus_of(members) if len(members) > 1 else members[0]
    if prediction.method not in record.predictions:
        record = record.with_prediction(prediction)
    if options.native:
        native = read_structure(options.native)
        mapped = map_target(native, record.target)  # refuses another protein, whichever form is written
        for member in members:
            if doubt := doubt_about_numbering(member, mapped, member.method):
                raise doubt
        record = with_new_native(record, native)
    record = replace(record, target=_numbered_target(record, options.numbering))
    write_text(options.out, EXPORTS[options.to].write(record, prediction, "up"))
    return 0
