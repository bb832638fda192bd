"""The findings of the two papers, measured again. The ablation needs `python -m lab.papers.train_stacked ablations`."""

from argparse import Namespace

import numpy as np
import torch

from contactscope.coevolution.weights import effective_rows
from contactscope.model.contact_map import ContactMap
from contactscope.model.methods import METHODS
from contactscope.predictors.decoys import decoys
from contactscope.predictors.epsilon import EPSILON
from contactscope.predictors.pair_table import PairTable
from contactscope.predictors.perceptrons import Maxout
from contactscope.runtime.devices import CPU
from contactscope.runtime.job import Job
from lab.benchmark import SETS
from lab.benchmark.targets import Case, cases, print_row
from lab.papers.train_stacked import ABLATION_WEIGHTS, ABLATIONS


def _chance(case: Case) -> float:
    return (
        100
        * len(case.evaluator.contacts("long"))
        / np.triu(np.outer(case.evaluator.scored, case.evaluator.scored), 24).sum()
    )


def _first_stages(case: Case, networks: dict[str, Maxout]) -> dict[str, np.ndarray]:
    """Returns (L, L) scores by name: those of each ablation, of the shipped first stage and of unguided decoys."""
    parts = {name: result for name in METHODS["epsilon"].uses if (result := case.prediction(name))}
    table = PairTable.of(case.homologs.alignment, parts, Job())
    scores = {name: table.predict(ABLATIONS[name], [network], Job())[0].numpy() for name, network in networks.items()}
    scores["epsilon's first stage"] = EPSILON.predict(table, EPSILON.load()[:1], Job()).numpy()
    unguided = decoys(case.homologs.alignment, {"fusion-offline": parts["fusion-offline"]}, CPU, Job())
    return scores | {"decoys without gremlin, and no network": unguided.matrix()}


def _ablation(members: list[Case]) -> None:
    networks = {name: Maxout.restore(state) for name, state in torch.load(ABLATION_WEIGHTS).items()}
    precisions: dict[str, list[list[float]]] = {}
    for case in members:
        for name, scores in _first_stages(case, networks).items():
            found = case.evaluator.precision(ContactMap.from_matrix(name, scores), "long")
            precisions.setdefault(name, []).append([found["L/5"], found["L"]])
    print_row("deep: one Maxout network, reading", "L/5", "L")
    for name, values in precisions.items():
        print_row(name, *np.mean(values, 0))
    print_row("chance", *[np.mean([_chance(case) for case in members])] * 2)


def run(options: Namespace) -> None:
    """Prints the ablation, and the correlation of precision with M_eff."""
    _ablation(cases("deep", options.every))
    points = []
    for case in (case for name in options.sets or SETS for case in cases(name, options.every)):
        if result := case.prediction("construct", not options.cached):
            m_eff = effective_rows(case.homologs.alignment.columns(case.evaluator.scored), Job())
            points.append([np.log(m_eff), case.evaluator.precision(result, "long")["L/5"]])
    print(f"construct's L/5 on log M_eff, {len(points)} domains: r = {np.corrcoef(np.array(points).T)[0, 1]:.2f}")
