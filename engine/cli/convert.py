"""`convert`."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from contactscope.cli.arguments import reading_choices
from contactscope.cli.console import Console
from contactscope.cli.stored import stored_predictions, stored_record
from contactscope.evaluation.chain_sequences import numbered_like
from contactscope.evaluation.complexes import map_target
from contactscope.formats.contacts.choices import Choices
from contactscope.formats.kinds import is_stored
from contactscope.formats.structures.reading import read_structure
from contactscope.inputs.entries import read_one_target, target_of_contacts
from contactscope.inputs.records import with_new_native
from contactscope.model.record import Record
from contactscope.model.target import Target
from contactscope.pipeline.imports import consensus_of, doubt_about_numbering, import_contacts
from contactscope.reports.contact_exports import EXPORTS
from contactscope.reports.model_exports import MODEL_EXPORTS
from contactscope.reports.scores import evaluator_of, score_own_models
from contactscope.runtime.errors import InputError
from contactscope.runtime.files import write_text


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


def _model_text(options: Namespace) -> str:
    """Returns one of the models in a project or a result folder, in the form that --to names."""
    path, *others = options.predictions
    if others or not is_stored(path):
        raise InputError(f"--to {options.to} writes a model. Give the one result folder or project that holds it.")
    if options.method:
        raise InputError("--method chooses a prediction, and a protein has one set of models. Leave it out.")
    if {options.out.suffix.lower(), Path("model" + MODEL_EXPORTS[options.to].ending).suffix} == {".pdb", ".cif"}:
        raise InputError(
            f"{options.out} is named for another format than --to {options.to} writes. Change one of them."
        )
    record, rank = stored_record(path, options), options.model or 1
    if record.folding is None:
        raise InputError(f"{path} holds no models. Fold first.")
    if rank > len(record.folding.models):
        raise InputError(f"{path} holds {len(record.folding.models)} models, so --model cannot be {rank}.")
    model = record.folding.models[rank - 1]
    if options.native:
        record = with_new_native(record, read_structure(options.native))
    if options.superpose:
        evaluator = evaluator_of(record, "up")
        if not evaluator or not (scores := score_own_models(evaluator, record)):
            raise InputError("--superpose needs a structure that has the model's residues. Give --native.")
        model = model.moved(scores[rank - 1].rotation, scores[rank - 1].shift)
    record = replace(record, target=_numbered_target(record, options.numbering or "own"))
    return MODEL_EXPORTS[options.to].write(record, model)


def _prediction_text(options: Namespace) -> str:
    """Returns the prediction, or the consensus of several, in the form that --to names."""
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
    return EXPORTS[options.to].write(record, prediction, "up")


def convert(options: Namespace) -> int:
    """Writes one prediction, the consensus of all those given, or a model in another form. Returns the exit status."""
    if options.out.is_file() and not options.overwrite:
        raise InputError(f"{options.out} already exists. Choose another --out, or add --overwrite.")
    if options.superpose and options.to not in MODEL_EXPORTS:
        raise InputError(f"--superpose is for models, and --to {options.to} writes contacts. Leave it out.")
    write_text(options.out, (_model_text if options.to in MODEL_EXPORTS else _prediction_text)(options))
    return 0
