"""`evaluate`."""

import json
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from engine.cli.console import Console
from engine.cli.stored import stored_predictions, stored_record
from engine.evaluation.contacts import TOPS, Evaluator
from engine.evaluation.mapping import MappedChain, map_by_numbers, map_own_model, map_structure
from engine.formats.alignments import read_alignment
from engine.formats.contacts import read_contacts
from engine.formats.fasta import read_one_sequence
from engine.formats.kinds import is_stored, kind_of
from engine.formats.structures import read_structure
from engine.model.contact_map import ContactMap
from engine.model.record import Record
from engine.model.structure import Chain
from engine.model.target import MAX_LENGTH, Target, parse_residues
from engine.pipeline.scores import score, score_own_models
from engine.runtime.errors import InputError
from engine.runtime.job import Job

_MODEL_SCORES = "TM-score {tm_score:.3f}, GDT-TS {gdt_ts:.3f}, RMSD {rmsd:.2f} Å, lDDT {lddt:.3f}."


def _own_sequence(chain: Chain) -> str:
    """Returns a model's sequence, placed by its numbering where that is plain, so that --residues means the same."""
    if chain.insertions.strip() or (np.diff(chain.numbers, prepend=0) <= 0).any() or chain.numbers[-1] > MAX_LENGTH:
        return chain.sequence
    letters = np.full(chain.numbers[-1], "X")
    letters[chain.numbers - 1] = list(chain.sequence)
    return "".join(letters)


def _diversity(path: Path, sequence: str, evaluator: Evaluator) -> dict[str, float]:
    from engine.coevolution.weights import effective_rows  # loads numba

    if not sequence:
        raise InputError("--alignment needs the predicted sequence. Give --sequence.")
    domain = read_alignment(path, Target.single("the prediction", "", sequence)).columns(evaluator.scored)
    return {
        "m_eff": round(effective_rows(domain, Job()), 1),
        "m_eff_gaps_differ": round(effective_rows(domain, Job(), gaps_match=False), 1),
    }


def _stored_subject(record: Record, method: str | None) -> ContactMap | MappedChain:
    """Returns the chosen prediction; or the best model, of a record that has only models."""
    predictions = stored_predictions(record, [method] if method else [])
    return predictions[0] if predictions else map_own_model(record.models[0], len(record.target))


def _file_subject(options: Namespace) -> tuple[ContactMap | MappedChain, str]:
    """Returns the prediction or the model in a file, and its sequence if that is known."""
    if options.method or options.protein:
        raise InputError("--method and --protein choose within a project or a result folder, and none was given.")
    target = read_one_sequence(options.sequence) if options.sequence else None
    if kind_of(options.prediction) == "structure":
        model = read_structure(options.prediction)
        sequence = target.sequence if target else _own_sequence(model.chains[0])
        return map_structure(model, sequence), sequence
    contacts = read_contacts(options.prediction, target)
    return contacts.prediction, target.sequence if target else contacts.sequence


def _report(options: Namespace) -> dict[str, Any]:
    record = stored_record(options.prediction, options) if is_stored(options.prediction) else None
    if record:
        subject, sequence = _stored_subject(record, options.method), record.target.sequence
    else:
        subject, sequence = _file_subject(options)
    structure = read_structure(options.native)
    if isinstance(subject, ContactMap) and not sequence:
        native = map_by_numbers(structure, subject, options.chain)
        Console().say("The prediction names no sequence, so the structure's residue numbers are taken as its own.")
    else:
        native = map_structure(structure, sequence, options.chain)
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
