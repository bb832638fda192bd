"""`evaluate`."""

import json
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from engine.cli.console import Console
from engine.evaluation.contacts import TOPS, Judge
from engine.evaluation.mapping import map_by_numbers, map_structure
from engine.evaluation.models import score_model
from engine.formats.alignments import read_alignment
from engine.formats.contacts import read_contacts
from engine.formats.fasta import read_one_sequence
from engine.formats.kinds import kind_of
from engine.formats.structures import read_structure
from engine.model.contact_map import ContactMap
from engine.model.structure import Chain
from engine.model.target import MAX_LENGTH, Target, parse_residues
from engine.pipeline.evaluate import describe, judge_contacts
from engine.runtime.errors import InputError
from engine.runtime.job import Job


def _own_sequence(chain: Chain) -> str:
    """A model's sequence, placed by its numbering where that is plain, so that --residues means the same."""
    if chain.insertions.strip() or (np.diff(chain.numbers, prepend=0) <= 0).any() or chain.numbers[-1] > MAX_LENGTH:
        return chain.sequence
    letters = np.full(chain.numbers[-1], "X")
    letters[chain.numbers - 1] = list(chain.sequence)
    return "".join(letters)


def _diversity(path: Path, sequence: str, judge: Judge) -> dict[str, float]:
    from engine.coevolution.weights import effective_rows  # loads numba

    if not sequence:
        raise InputError("--alignment needs the predicted sequence. Give --sequence.")
    domain = read_alignment(path, Target("the prediction", "", sequence)).columns(judge.scored)
    return {
        "m_eff": round(effective_rows(domain, Job()), 1),
        "m_eff_gaps_differ": round(effective_rows(domain, Job(), gaps_match=False), 1),
    }


def _report(options: Namespace) -> dict[str, Any]:
    target = read_one_sequence(options.sequence) if options.sequence else None
    structure = read_structure(options.native)
    model, contacts = None, None
    if kind_of(options.prediction) == "structure":
        folded = read_structure(options.prediction)
        sequence = target.sequence if target else _own_sequence(folded.chains[0])
        model = map_structure(folded, sequence)
    else:
        contacts, sequence = read_contacts(options.prediction, target)
        sequence = target.sequence if target else sequence
    if sequence or contacts is None:
        native = map_structure(structure, sequence, options.chain)
    else:
        native = map_by_numbers(structure, contacts, options.chain)
        Console().say("The prediction names no sequence, so the structure's residue numbers are taken as its own.")
    judge = Judge(native, parse_residues(options.residues, len(native.residues)), options.rounding)
    report = describe(judge)
    if model:
        scored = np.where(judge.scored[:, None, None], native.backbone, np.nan)
        report |= score_model(model.backbone, scored).summary()
        contacts = ContactMap.from_matrix("model", 1 / (1 + (model.distances / 8) ** 2))
    assert contacts is not None
    report |= judge_contacts(judge, contacts)
    return report | (_diversity(options.alignment, sequence, judge) if options.alignment else {})


def _text(report: dict[str, Any]) -> str:
    counts = ", ".join(f"{count} {name}" for name, count in report["native"].items())
    lines = [
        f"Chain “{report['chain']}”, mapped by {report['mapped_by']}. L = {report['L']}. Native contacts: {counts}."
    ]
    if "m_eff" in report:
        lines.append(f"M_eff {report['m_eff']:.0f}; {report['m_eff_gaps_differ']:.0f} if gaps never match.")
    if "tm_score" in report:
        lines.append(
            "TM-score {tm_score:.3f}, GDT-TS {gdt_ts:.3f}, RMSD {rmsd:.2f} Å, lDDT {lddt:.3f}.".format(**report)
        )
    lines += ["", f"Precision in percent, with L/k rounded {report['rounding']}:"]
    lines.append(f"{'top':<12}" + "".join(f"{top:>7}" for top in TOPS) + f"{'pairs listed':>14}")
    for name, row in report["precision"].items():
        lines.append(f"{name:<12}" + "".join(f"{row[top]:7.1f}" for top in TOPS) + f"{report['predicted'][name]:14,}")
    return "\n".join(lines)


def evaluate(options: Namespace) -> int:
    report = _report(options)
    print(json.dumps(report) if options.json else _text(report))
    return 0
