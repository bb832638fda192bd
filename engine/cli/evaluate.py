"""`evaluate`."""

import json
from argparse import Namespace
from pathlib import Path
from typing import Any

from contactscope.cli.comparison import file_comparison, stored_comparison
from contactscope.cli.console import Console
from contactscope.cli.stored import stored_record
from contactscope.evaluation.contacts import TOPS, Evaluator
from contactscope.evaluation.mapping import (
    unscored_parts,
)
from contactscope.formats.alignments.reading import read_alignment
from contactscope.formats.kinds import is_stored
from contactscope.formats.structures.reading import first_structure
from contactscope.model.contact_map import INTERFACE, RANGES
from contactscope.model.target import Target, parse_residues
from contactscope.reports.scores import describe_model, score, score_own_models
from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job


def _diversity(path: Path, sequence: str, evaluator: Evaluator) -> dict[str, float]:
    from contactscope.coevolution.weights import effective_rows  # loads numba

    if evaluator.native.parts:
        raise InputError("--alignment gives the M_eff of one chain's domain. A complex's is in its run.json.")
    if not sequence:
        raise InputError("--alignment needs the predicted sequence. Give --sequence.")
    domain = read_alignment(path, Target.single("the prediction", "", sequence)).columns(evaluator.scored)
    return {
        "m_eff": round(effective_rows(domain, Job()), 1),
        "m_eff_gaps_differ": round(effective_rows(domain, Job(), gaps_match=False), 1),
    }


def _report(options: Namespace) -> dict[str, Any]:
    record = stored_record(options.prediction, options) if is_stored(options.prediction) else None
    structure = first_structure(options.native, Job(on_note=Console().say))
    comparison = stored_comparison(record, structure, options) if record else file_comparison(structure, options)
    subject, native, sequence, pools = comparison
    for warning in unscored_parts(native, sequence):
        Console().say(warning)
    evaluator = Evaluator(native, parse_residues(options.residues, len(native.residues)), options.rounding, pools)
    report = score(evaluator, subject).report()
    if record and record.folding:
        report["models"] = [scores.summary() for scores in score_own_models(evaluator, record)]
    return report | (_diversity(options.alignment, sequence, evaluator) if options.alignment else {})


def _text(report: dict[str, Any]) -> str:
    opening = f"Chain “{report['chain']}”, mapped by {report['mapped_by']}. L = {report['L']}."
    counts = ", ".join(f"{count} {name}" for name, count in report.get("native", {}).items())
    lines = [f"{opening} Native contacts: {counts}." if counts else opening]
    if "model_chain" in report:
        lines.append(f"In that order, the model's chains are “{report['model_chain']}”.")
    if "m_eff" in report:
        lines.append(f"M_eff {report['m_eff']:.0f}; {report['m_eff_gaps_differ']:.0f} if gaps never match.")
    domain = f", residues {report['residues']}" if report["residues"] else ""
    if report.get("models"):
        lines += [f"Model {rank}{domain}: {describe_model(each)}" for rank, each in enumerate(report["models"], 1)]
    elif "tm_score" in report:
        lines.append(f"Model{domain}: " * bool(domain) + describe_model(report))
    if "precision" not in report:
        return "\n".join(lines)
    lines += ["", f"Precision in percent, with L/k rounded {report['rounding']}:"]
    lines.append(f"{'top':<12}" + "".join(f"{top:>7}" for top in TOPS) + f"{'pairs listed':>14}")
    for name in RANGES:
        row = report["precision"][name]
        lines.append(f"{name:<12}" + "".join(f"{row[top]:7.1f}" for top in TOPS) + f"{report['predicted'][name]:14,}")
    if between := report["precision"].get(INTERFACE):
        lines += [
            "",
            "Between the chains: " + ", ".join(f"{each:.1f} at top {top}" for top, each in between.items()) + ".",
        ]
    return "\n".join(lines)


def evaluate(options: Namespace) -> int:
    """Prints how a prediction or a model compares with a native structure. Returns the exit status."""
    report = _report(options)
    print(json.dumps(report) if options.json else _text(report))
    return 0
