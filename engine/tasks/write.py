"""Writes one of a protein's results to a file, for other programs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from contactscope.evaluation.complexes import map_target
from contactscope.formats.alignments.reading import format_a3m
from contactscope.formats.structures.model_files import format_backbone
from contactscope.formats.structures.reading import read_structure
from contactscope.formats.tables import format_clipboard, format_columns, format_csv
from contactscope.inputs.records import with_new_native
from contactscope.model.contact_map import ContactMap
from contactscope.model.numbering import numbered_like
from contactscope.model.record import Record
from contactscope.model.structure import Model
from contactscope.model.tops import ROUNDINGS
from contactscope.pipeline.imports import consensus_of, doubt_about_numbering
from contactscope.reports.findings import format_support_table
from contactscope.reports.forms import CONTACT_FORMS, MODEL_FORMS, NUMBERINGS
from contactscope.reports.scores import evaluator_of, score_own_models
from contactscope.reports.validation import Validation
from contactscope.runtime.errors import InputError, require_one_of
from contactscope.runtime.files import replacing, stem_of, write_text
from contactscope.runtime.job import Job
from contactscope.tasks.compute import require_protein
from contactscope.tasks.folders import REMEDY
from contactscope.tasks.paths import AnyPath, as_path
from contactscope.tasks.predictions import chosen_predictions
from contactscope.tasks.progress import shown

__all__ = ["format_clipboard", "replacing", "stem_of"]
"""What the window needs in order to copy its tables, and to name and write its figures."""

ALIGNMENT_FORM = "a3m"
_ENDINGS = {name: form.ending for name, form in (CONTACT_FORMS | MODEL_FORMS).items()} | {ALIGNMENT_FORM: ".a3m"}


def write_contacts(record: Record, prediction: ContactMap, out: Path, to: str, rounding: str = "up") -> None:
    """Writes the prediction in one of `CONTACT_FORMS`, numbered like the record."""
    write_text(out, CONTACT_FORMS[to].format(record, prediction, rounding))


def write_model(record: Record, model: Model, out: Path, to: str) -> None:
    """Writes the model in one of `MODEL_FORMS`, numbered like the record."""
    write_text(out, MODEL_FORMS[to].format(record, model))


def write_alignment(record: Record, out: Path) -> None:
    """Writes the alignment as A3M."""
    if record.homologs is None:
        raise InputError(f"{record.target.id} has no alignment. Align it first.")
    write_text(out, format_a3m(record.homologs.alignment))


def write_support(validation: Validation, out: Path, as_table: bool) -> None:
    """Writes each residue's support: as CSV, or as the B-factors of the structure's backbone."""
    if as_table:
        write_text(out, format_support_table(validation, validation.target))
        return
    positions = np.flatnonzero(validation.structure.resolved)
    model = Model(positions, validation.structure.backbone[positions], validation.support.values[positions], 0)
    write_text(out, format_backbone(model, validation.target))


def write_table(rows: Sequence[Sequence[object]], out: Path) -> None:
    """Writes rows as CSV that a spreadsheet opens as it was written."""
    write_text(out, format_csv(rows))


def write_columns(columns: Mapping[str, np.ndarray], out: Path) -> None:
    """Writes columns under their names, as `write_table` does."""
    write_text(out, format_columns(columns))


def check_destination(out: Path, to: str, superpose: bool, overwrite: bool) -> None:
    """Refuses a file that exists or is named for another form, and a superposition of what is no model."""
    if out.is_file() and not overwrite:
        raise InputError(f"{out} already exists.", REMEDY)
    if superpose and to not in MODEL_FORMS:
        raise InputError(f"The form {to} is no model.", "Leave out {superpose}, which is for models.")
    if {out.suffix.lower(), Path("model" + _ENDINGS[to]).suffix} == {".pdb", ".cif"}:
        raise InputError(f"{out} is named for another format than {to}.", "Change {out} or {to}.")


def _form_named_by(out: Path) -> str:
    """Returns the first form whose ending is the longest that the file's name has."""
    fitting = [name for name, ending in _ENDINGS.items() if out.name.lower().endswith(ending)]
    if not fitting:
        raise InputError(f"The name {out.name} says no form.", f"Give {{to}}: one of {', '.join(_ENDINGS)}.")
    return max(fitting, key=lambda name: len(_ENDINGS[name]))


def _numbered(record: Record, numbering: str | None) -> Record:
    """Returns the record in its own numbering or the native's; with None, in that of a result folder."""
    if numbering == "own":
        return record
    if numbering is None:
        return replace(record, target=record.target.as_in_result_folder())
    if record.native is None:
        raise InputError("The native's numbering needs a structure.", "Give {native}.")
    return replace(record, target=numbered_like(record.target, map_target(record.native, record.target)))


def _chosen_model(record: Record, rank: int, superpose: bool) -> Model:
    if record.folding is None:
        raise InputError(f"{record.target.id} has no models. Fold first.")
    if not 1 <= rank <= len(record.folding.models):
        raise InputError(f"{record.target.id} has {len(record.folding.models)} models.", f"{{model}} cannot be {rank}.")
    model = record.folding.models[rank - 1]
    if not superpose:
        return model
    evaluator = evaluator_of(record)
    if not evaluator or not (scores := score_own_models(evaluator, record)):
        raise InputError("A superposition needs a structure that has the model's residues.", "Give {native}.")
    return model.moved(scores[rank - 1].rotation, scores[rank - 1].shift)


def write_members(
    record: Record,
    members: Sequence[ContactMap],
    out: Path,
    to: str,
    native: Path | None,
    numbering: str | None,
    rounding: str = "up",
) -> None:
    """Writes one prediction of the record's protein, or the consensus of several."""
    if not members:
        raise InputError(f"{record.target.id} has no contacts. Predict contacts first.")
    prediction = consensus_of(members) if len(members) > 1 else members[0]
    if prediction.method not in record.predictions:
        record = record.with_prediction(prediction)
    if native:
        structure = read_structure(native)
        mapped = map_target(structure, record.target)  # refuses another protein, whichever form is written
        for member in members:
            if doubt := doubt_about_numbering(member, mapped, member.method):
                raise doubt
        record = with_new_native(record, structure)
    write_contacts(_numbered(record, numbering), prediction, out, to, rounding)


def write(
    protein: Record,
    out: AnyPath,
    to: str | None = None,
    *,
    method: str | Sequence[str] = (),
    model: int = 1,
    native: AnyPath | None = None,
    superpose: bool = False,
    numbering: str | None = None,
    rounding: str = "up",
    overwrite: bool = False,
    job: Job | None = None,
) -> Path:
    """Writes a prediction, a model or the alignment, and returns the path. The form `to` goes by the file's ending.

    `method` chooses the prediction; several give their consensus. `model` is a model's rank. `native` is a structure
    for a table's distances, for `superpose`, and for `numbering`, which is "own" or "native".

    >>> protein = cs.predict(cs.read("trypsin.fasta"), "fusion-offline")
    >>> cs.write(protein, "trypsin.rr").read_text().splitlines()[0]
    'PFRMAT RR'
    """
    require_protein(protein)
    path = as_path(out)
    native_file = as_path(native) if native else None
    to = to or _form_named_by(path)
    require_one_of("to", to, _ENDINGS)
    require_one_of("rounding", rounding, ROUNDINGS)
    require_one_of("numbering", numbering or "own", NUMBERINGS)
    check_destination(path, to, superpose, overwrite)
    if to == ALIGNMENT_FORM:
        write_alignment(protein, path)
    elif to in MODEL_FORMS:
        if method:
            raise InputError("A protein has one set of models.", "{method} chooses a prediction. Leave it out.")
        record = with_new_native(protein, read_structure(native_file)) if native_file else protein
        write_model(_numbered(record, numbering or "own"), _chosen_model(record, model, superpose), path, to)
    else:
        names = [method] if isinstance(method, str) else method
        with shown(job) as job:
            members = chosen_predictions(protein, names, job, needs_distances=to == "rmode2")
        write_members(protein, members, path, to, native_file, numbering, rounding)
    return path
