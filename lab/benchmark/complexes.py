"""Precision between the chains, the precision expected, DockQ, and what is said of wrongly paired rows."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from contactscope.evaluation.dockq import ACCEPTABLE_DOCKQ
from contactscope.model.alignment import Alignment
from contactscope.model.contact_map import INTERFACE, ContactMap
from contactscope.model.homologs import Homologs
from contactscope.model.methods import METHODS, NETWORKS
from contactscope.model.record import Record
from contactscope.model.structure import Folding
from contactscope.pipeline.predict import Predictor
from contactscope.reports.scores import score_own_models
from contactscope.runtime.job import Job
from lab.benchmark.cache import cache_file, cached_folding, cached_prediction
from lab.benchmark.targets import Case, print_row, table


def complex_cases(set_name: str, longest: int | None = None) -> list[Case]:
    """Returns a set's complexes, shortest first."""
    members = [Case(set_name, row["target"], "A:B", "") for row in table("complexes.tsv") if row["set"] == set_name]
    return sorted(
        (case for case in members if len(case.target) <= (longest or np.inf)), key=lambda case: len(case.target)
    )


def dockq(case: Case, contacts: ContactMap, compute: bool) -> float:
    """Returns the first model's DockQ, or NaN if it is not cached and may not be computed."""

    def fold() -> Folding | None:
        return Predictor(case.homologs, Job()).fold(contacts, residues=slice(None)) if compute else None

    if not (folding := cached_folding(case.set, case.name, contacts.method, fold)):
        return np.nan
    (scores,) = score_own_models(
        case.evaluator, Record(case.target, folding=replace(folding, models=folding.models[:1]))
    )
    return scores.docking.dockq if scores.docking else 0.0


def shuffled(case: Case, _: Case) -> Alignment:
    """Returns the complex's alignment with the second chain's homologs in random order."""
    alignment = case.homologs.alignment
    letters = alignment.letters.copy()
    second = alignment.chain_spans[1]
    letters[1:, second] = np.random.default_rng(0).permutation(letters[1:, second])
    return replace(alignment, letters=letters)


def unrelated(case: Case, other: Case) -> Alignment:
    """Returns one complex's first chain beside another's second, with their rows as they come."""
    first, second = case.homologs.alignment.of_chains([0]), other.homologs.alignment.of_chains([1])
    rows = min(first.rows, second.rows)
    return Alignment(np.hstack([first.letters[:rows], second.letters[:rows]]), first.names[:rows], (0, first.length))


def control(
    case: Case, other: Case, make: Callable[[Case, Case], Alignment], method: str, compute: bool
) -> ContactMap | None:
    """Returns the prediction for wrongly paired rows, or None if it is not cached and may not be computed."""

    def predict() -> ContactMap | None:
        return Predictor(Homologs(make(case, other), 0, ""), Job()).required(method) if compute else None

    return cached_prediction(cache_file(case.set, f"{case.name}.{make.__name__}", method), method, predict)


def partner(case: Case, members: list[Case]) -> Case:
    """Returns the next complex in the list that is from another structure."""
    index = members.index(case)
    return next(each for each in members[index:] + members[:index] if each.name[:4] != case.name[:4])


def _print_method(members: list[Case], method: str, compute: bool) -> None:
    is_network = METHODS[method].group == NETWORKS
    rows = []
    print()
    print_row(f"{method}: between the chains, %", "L", "top 10", "top 50", "expected", "expected", "100 DockQ")
    for case in members:
        if result := case.prediction(method, compute):
            expected = result.expected_interface_precision.values() or [np.nan] * 2
            docked = 100 * dockq(case, result, compute) if method == "fusion" else np.nan
            rows.append([*case.evaluator.precision(result, INTERFACE).values(), *expected, docked])
            print_row(case.name, len(case.target), *rows[-1])
    if not rows:
        return
    values = np.array(rows)
    print_row(f"mean of {len(rows)}", "", *values.mean(0))
    if is_network:
        print_row("mean error of the expected precision", "", *np.abs(values[:, 2:4] - values[:, :2]).mean(0))
        print_row("acceptable models", "", int((values[:, 4] >= 100 * ACCEPTABLE_DOCKQ).sum()))
        for make in (shuffled, unrelated):
            found = [control(case, partner(case, members), make, method, compute) for case in members]
            verdicts = [each.has_interface_evidence for each in found if each]
            print_row(f"{make.__name__}: no evidence", "", f"{verdicts.count(False)}/{len(verdicts)}")


def run(options: Namespace) -> None:
    """Prints a table for each method."""
    for set_name in options.sets or ["complexes"]:
        members = complex_cases(set_name, options.longest)[:: options.every]
        for method in options.methods or ("fusion", "fusion-offline"):
            _print_method(members, method, not options.cached)
