"""`evaluate`."""

import json
from argparse import Namespace
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from engine.cli.arguments import reading_choices
from engine.cli.console import Console
from engine.cli.stored import stored_predictions, stored_record
from engine.evaluation.chain_sequences import map_model_and_native, numbered_sequence, sequence_of
from engine.evaluation.contacts import TOPS, Evaluator
from engine.evaluation.mapping import (
    MappedChain,
    OtherStructure,
    map_own_model,
    map_structure,
    named_chains,
    unscored_parts,
)
from engine.evaluation.register import map_by_numbers
from engine.formats.alignments import read_alignment
from engine.formats.contact_choices import Choices
from engine.formats.contact_numbering import OtherSequence
from engine.formats.contacts import ContactFile, read_contacts
from engine.formats.kinds import Kind, is_stored, kind_of
from engine.formats.model_folders import find_jobs
from engine.formats.structures import read_structure
from engine.model.contact_map import ContactMap
from engine.model.record import Record
from engine.model.structure import Role, Structure
from engine.model.target import Target, parse_residues
from engine.pipeline.additions import doubt_about_numbering
from engine.pipeline.inputs import read_one_target
from engine.pipeline.scores import score, score_own_models
from engine.runtime.errors import InputError
from engine.runtime.job import Job
from engine.storage.result_folder import is_result_folder

_MODEL_SCORES = "TM-score {tm_score:.3f}, GDT-TS {gdt_ts:.3f}, RMSD {rmsd:.2f} Å, lDDT {lddt:.3f}."


class _Comparison(NamedTuple):
    """What is judged and what it is judged by, on one sequence."""

    subject: ContactMap | MappedChain
    native: MappedChain
    sequence: str
    """Empty if nothing says what it is."""


def _diversity(path: Path, sequence: str, evaluator: Evaluator) -> dict[str, float]:
    from engine.coevolution.weights import effective_rows  # loads numba

    if not sequence:
        raise InputError("--alignment needs the predicted sequence. Give --sequence.")
    domain = read_alignment(path, Target.single("the prediction", "", sequence)).columns(evaluator.scored)
    return {
        "m_eff": round(effective_rows(domain, Job()), 1),
        "m_eff_gaps_differ": round(effective_rows(domain, Job(), gaps_match=False), 1),
    }


def _stored_comparison(record: Record, structure: Structure, options: Namespace) -> _Comparison:
    """Takes the chosen prediction; or the best model, of a record that has only models."""
    predictions = stored_predictions(record, [options.method] if options.method else [])
    subject = predictions[0] if predictions else map_own_model(record.models[0], len(record.target))
    return _Comparison(subject, map_structure(structure, record.target.sequence, options.chain), record.target.sequence)


def _model_comparison(path: Path, target: Target | None, structure: Structure, options: Namespace) -> _Comparison:
    """One of our own models, in its result folder, is judged as that folder is: on the sequence that was folded."""
    if reading_choices(options) != Choices():
        raise InputError(f"{path} is a structure, and options such as --offset and --model are for contact files.")
    model = replace(read_structure(path), role=Role.PREDICTED)
    if target is None and is_result_folder(path.parent) and model.chains[0].full_sequence:
        target = Target.single("", "", model.chains[0].full_sequence)
    if target is None:
        return _Comparison(*map_model_and_native(model, structure, options.chain, keeps_numbers=bool(options.residues)))
    native = map_structure(structure, target.sequence, options.chain)
    return _Comparison(map_structure(model, target.sequence), native, target.sequence)


def _placed_by_letters(own: ContactFile, structure: Structure, options: Namespace) -> _Comparison:
    """Places a list whose rows name their residues: on the sequence that they spell, or on a native chain's.

    Its letters may spell only a part of the protein, so the placement that scores the most residues is taken.
    """
    sequences = [numbered_sequence(chain) or sequence_of(chain) for chain in named_chains(structure, options.chain)]
    found = []
    for sequence in dict.fromkeys(filter(None, (own.sequence, *sequences))):
        with suppress(OtherSequence, OtherStructure):
            file = read_contacts(options.prediction, Target.single("", "", sequence), reading_choices(options))
            found.append(_Comparison(file.prediction, map_structure(structure, sequence, options.chain), sequence))
    if not found:
        raise InputError(
            f"The residue letters in {options.prediction} fit no chain of {structure.name}. Give --sequence."
        )
    return max(found, key=lambda each: each.native.resolved.sum())


def _contacts_comparison(target: Target | None, structure: Structure, options: Namespace) -> _Comparison:
    file = read_contacts(options.prediction, target, reading_choices(options))
    if file.names_residues and not target:
        return _placed_by_letters(file, structure, options)
    if sequence := target.sequence if target else file.sequence:
        return _Comparison(file.prediction, map_structure(structure, sequence, options.chain), sequence)
    native = map_by_numbers(structure, file.prediction, options.chain, trusts_offset=options.offset is not None)
    Console().say("The prediction names no sequence, so the structure's residue numbers are taken as its own.")
    return _Comparison(file.prediction, native, "")


def _best_model(folder: Path) -> Path:
    """Returns the best model in another program's folder."""
    first, *others = find_jobs(folder)
    if others:
        raise InputError(f"{folder} holds {len(others) + 1} predictions. Give one's folder, or a model's file.")
    Console().say(f"Using the best model, {first.models[0].structure.name}.")
    return first.models[0].structure


def _file_comparison(structure: Structure, options: Namespace) -> _Comparison:
    if options.method or options.protein:
        raise InputError("--method and --protein choose within a project or a result folder, and none was given.")
    target, kind = read_one_target(options.sequence) if options.sequence else None, kind_of(options.prediction)
    if kind in (Kind.STRUCTURE, Kind.MODEL_FOLDER):
        path = _best_model(options.prediction) if kind == Kind.MODEL_FOLDER else options.prediction
        return _model_comparison(path, target, structure, options)
    comparison = _contacts_comparison(target, structure, options)
    assert isinstance(comparison.subject, ContactMap)
    if doubt := doubt_about_numbering(comparison.subject, comparison.native, str(options.prediction)):
        raise doubt
    for note in comparison.subject.notes:
        Console().say(note)
    return comparison


def _report(options: Namespace) -> dict[str, Any]:
    record = stored_record(options.prediction, options) if is_stored(options.prediction) else None
    structure = read_structure(options.native)
    subject, native, sequence = (
        _stored_comparison(record, structure, options) if record else _file_comparison(structure, options)
    )
    for warning in unscored_parts(native, sequence):
        Console().say(warning)
    evaluator = Evaluator(native, parse_residues(options.residues, len(native.residues)), options.rounding)
    report = score(evaluator, subject).report()
    if record and record.folding:
        report["models"] = [scores.summary() for scores in score_own_models(evaluator, record)]
    return report | (_diversity(options.alignment, sequence, evaluator) if options.alignment else {})


def _text(report: dict[str, Any]) -> str:
    counts = ", ".join(f"{count} {name}" for name, count in report["native"].items())
    lines = [
        f"Chain “{report['chain']}”, mapped by {report['mapped_by']}. L = {report['L']}. Native contacts: {counts}."
    ]
    if "m_eff" in report:
        lines.append(f"M_eff {report['m_eff']:.0f}; {report['m_eff_gaps_differ']:.0f} if gaps never match.")
    domain = f", residues {report['residues']}" if report["residues"] else ""
    if report.get("models"):
        lines += [
            f"Model {rank}{domain}: {_MODEL_SCORES.format(**each)}" for rank, each in enumerate(report["models"], 1)
        ]
    elif "tm_score" in report:
        lines.append(f"Model{domain}: " * bool(domain) + _MODEL_SCORES.format(**report))
    lines += ["", f"Precision in percent, with L/k rounded {report['rounding']}:"]
    lines.append(f"{'top':<12}" + "".join(f"{top:>7}" for top in TOPS) + f"{'pairs listed':>14}")
    for name, row in report["precision"].items():
        lines.append(f"{name:<12}" + "".join(f"{row[top]:7.1f}" for top in TOPS) + f"{report['predicted'][name]:14,}")
    return "\n".join(lines)


def evaluate(options: Namespace) -> int:
    """Prints how a prediction or a model compares with a native structure. Returns the exit status."""
    report = _report(options)
    print(json.dumps(report) if options.json else _text(report))
    return 0
