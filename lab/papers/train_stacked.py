"""Trains `construct` or `epsilon`, or repeats the EPSILON-CP paper's ablations."""

import argparse
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import torch

from contactscope.predictors.construct import CONSTRUCT
from contactscope.predictors.epsilon import EPSILON
from contactscope.predictors.pair_table import COEVOLUTION, Layout
from contactscope.predictors.perceptrons import Maxout, Perceptron
from contactscope.predictors.stages import FILTERS, Stages, stage_map
from contactscope.runtime.job import Job
from lab.data.chains import CACHE
from lab.papers.cache import load_tables
from lab.papers.training import Tables, mean_precision, sample, save_ensemble, standardise, train

_NON_CONTACT_SHARE = 0.2
_FOLDS = 3

ABLATIONS = {
    "sequence": EPSILON.first_layout._replace(maps=("potential",)),
    "evolution": Layout(window=0, middle=0, composition=False, maps=(*COEVOLUTION, "mi")),
    "decoys": Layout(window=0, middle=0, composition=False, maps=("decoys",)),
    "sequence + evolution": EPSILON.first_layout._replace(maps=(*COEVOLUTION, "mi", "potential")),
    "all three": EPSILON.first_layout,
    "all three + composition": EPSILON.first_layout._replace(composition=True),
}
ABLATION_WEIGHTS = CACHE / "epsilon-ablations.pt"


class Recipe(NamedTuple):
    """One kind of network, and how it is trained."""

    kind: type[Perceptron]
    hidden: tuple[int, ...]
    dropout: float
    epochs: float
    rate: float

    def fit(self, tables: Tables, layout: Layout, seed: int) -> Perceptron:
        """Returns a network that is trained on a sample of the tables' pairs."""
        rows, labels = sample(tables, layout, _NON_CONTACT_SHARE, seed)
        network = self.kind([rows.shape[1], *self.hidden], self.dropout)
        standardise(network, rows, floor=0.25)
        train(network, rows, labels, self.epochs, self.rate, decay=0.1)
        return network


_METAPSICOV = Recipe(Perceptron, hidden=(55,), dropout=0.1, epochs=4, rate=1e-2)
_EPSILON_CP = Recipe(Maxout, hidden=(400, 200, 200, 50), dropout=0.2, epochs=1.5, rate=1e-3)
_FILTER = Recipe(Maxout, hidden=(96, 48), dropout=0.15, epochs=3, rate=2e-3)


def _fit_folds(tables: Tables, recipe: Recipe, layout: Layout) -> tuple[list[Perceptron], Tables]:
    """Returns a network for each fold, which leaves that fold's chains out; and the tables with those networks' maps.

    The next stage is trained on these maps, which are no better than the maps of a new protein.
    """
    networks = [
        recipe.fit([entry for index, entry in enumerate(tables) if index % _FOLDS != fold], layout, seed=fold)
        for fold in range(_FOLDS)
    ]
    held_out = []
    for index, (chain, table) in enumerate(tables):
        (probabilities,) = table.predict(layout, [networks[index % _FOLDS]], Job())
        held_out.append((chain, replace(table, maps=table.maps | {"previous": stage_map(probabilities)})))
    return networks, held_out


def _train_stages(stages: Stages, first_recipe: Recipe) -> None:
    """Trains every stage, and writes their weights file."""
    first, tables = _fit_folds(load_tables("train"), first_recipe, stages.first_layout)
    networks = [first]
    for _ in range(FILTERS - 1):
        filters, tables = _fit_folds(tables, _FILTER, stages.filter_layout)
        networks.append(filters)
    networks.append([_FILTER.fit(tables, stages.filter_layout, seed) for seed in range(_FOLDS)])
    members = {
        f"{stage}.{index}": network.state_dict()
        for stage, own in enumerate(networks)
        for index, network in enumerate(own)
    }
    save_ensemble(stages.name, members)
    valid = load_tables("valid")
    for count in (1, len(networks)):
        precision = mean_precision(valid, partial(stages.predict, networks=networks[:count], job=Job()))
        print(f"top L on valid, after stage {count}: {precision:.1f}", flush=True)


def main() -> None:
    """Trains the named predictor; or trains the ablations, and writes them to the cache."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=["construct", "epsilon", "ablations"])
    options = parser.parse_args()
    torch.manual_seed(0)
    if options.name == "construct":
        _train_stages(CONSTRUCT, _METAPSICOV)
    elif options.name == "epsilon":
        _train_stages(EPSILON, _EPSILON_CP)
    else:
        tables = load_tables("train")
        recipe = _EPSILON_CP._replace(epochs=0.75)
        networks = {name: recipe.fit(tables, layout, seed=0) for name, layout in ABLATIONS.items()}
        torch.save({name: network.state_dict() for name, network in networks.items()}, ABLATION_WEIGHTS)


if __name__ == "__main__":
    main()
