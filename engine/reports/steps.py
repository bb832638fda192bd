"""What to say about each step of a run."""

from pathlib import Path

import numpy as np

from contactscope.model.contact_map import ContactMap
from contactscope.model.domain_words import describe_domains, domains_of, packing_warnings
from contactscope.model.homologs import Homologs
from contactscope.model.target import Target
from contactscope.pipeline.request import Step
from contactscope.reports.alignments import describe_depths
from contactscope.reports.model_exports import describe_confidence
from contactscope.reports.oligomers import describe_oligomers


def _alignment_lines(homologs: Homologs, target: Target) -> list[str]:
    if target.is_complex:
        return [f"alignment from {homologs.origin}", *(f"  {line}" for line in describe_depths(homologs, target))]
    lines = []
    for rung in homologs.rungs:
        outcome = f"skipped, {rung.skipped}" if rung.skipped else f"{rung.rows:,} rows, M_eff {rung.m_eff:,.0f}"
        lines.append(f"  {rung.name}: {outcome}")
    return [*lines, f"alignment from {homologs.origin}: depth {homologs.alignment.rows:,}, M_eff {homologs.m_eff:,.0f}"]


def _prediction_line(prediction: ContactMap, folder: Path) -> str:
    expected = " and ".join(f"{value:.0f}% at top {top}" for top, value in prediction.expected_precision.items())
    outlook = f"; expected long-range precision {expected}" if expected else ""
    if between := prediction.expected_interface_precision:
        outlook += "; between the chains " + " and ".join(
            f"{precision:.0f}% at top {top}" for top, precision in between.items()
        )
    return f"wrote {folder / prediction.method}.rr{outlook}"


def describe_step(step: Step, folder: Path) -> list[str]:
    """Returns the lines to print for a result that was just saved in this folder."""
    result = step.record.results.get(step.stage)
    if step.error or result is None:
        return []
    if isinstance(result, Homologs):
        return [*_alignment_lines(result, step.record.target), *filter(None, [result.filter_summary]), *result.notes]
    if isinstance(result, ContactMap):
        domains = describe_domains(result, step.record.target.as_in_result_folder())
        oligomers = describe_oligomers(result, step.record.target)
        return [_prediction_line(result, folder), *oligomers, *result.notes, *domains]
    target = step.record.target.as_in_result_folder()
    folded = np.isin(np.arange(len(target)), result.models[0].positions)
    written = f"wrote five models to {folder}", f"model 1: {describe_confidence(result.models[0], target)}"
    return [*written, *result.notes, *packing_warnings(domains_of(step.record), target, folded)]
