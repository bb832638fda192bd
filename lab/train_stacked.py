"""Trains `construct` or `epsilon`, or repeats the EPSILON-CP paper's ablations."""

import argparse
from dataclasses import replace

import torch

from engine.predictors import epsilon
from engine.predictors.construct import FIRST_STAGE, SECOND_STAGE, first_stage_map, two_stages
from engine.predictors.pair_table import COEVOLUTION, Layout
from engine.predictors.perceptrons import Maxout, Perceptron
from engine.runtime.job import Job
from lab.chains import CACHE
from lab.paper_cache import load_tables
from lab.paper_training import Tables, mean_precision, sample, save_ensemble, standardise, train

_NON_CONTACT_SHARE = 0.3
_METAPSICOV_HIDDEN = 55

ABLATIONS = {
    "sequence": epsilon.LAYOUT._replace(maps=("potential",)),
    "evolution": Layout(window=0, middle=0, composition=False, maps=(*COEVOLUTION, "mi")),
    "physicochemistry": Layout(window=0, middle=0, composition=False, maps=("decoys",)),
    "sequence + evolution": epsilon.LAYOUT._replace(maps=(*COEVOLUTION, "mi", "potential")),
    "all three": epsilon.LAYOUT,
    "all three + composition": epsilon.LAYOUT._replace(composition=True),
}
ABLATION_WEIGHTS = CACHE / "epsilon-ablations.pt"


def _fit_maxout(tables: Tables, layout: Layout, epochs: float, seed: int) -> Perceptron:
    """Returns a trained network of EPSILON-CP's kind."""
    rows, labels = sample(tables, layout, _NON_CONTACT_SHARE, seed)
    network = Maxout([rows.shape[1], *epsilon.HIDDEN], dropout=0.5)
    standardise(network, rows, floor=0.25)
    train(network, rows, labels, epochs, rate=1.5e-3, decay=0.1)
    return network


def _fit_shallow(tables: Tables, layout: Layout, epochs: float, seed: int) -> Perceptron:
    """Returns a trained network of MetaPSICOV's kind, with one hidden layer."""
    rows, labels = sample(tables, layout, _NON_CONTACT_SHARE, seed)
    network = Perceptron([rows.shape[1], _METAPSICOV_HIDDEN], dropout=0.1)
    standardise(network, rows, floor=0.25)
    train(network, rows, labels, epochs, rate=1e-2, decay=0.1)
    return network


def main() -> None:
    """Trains both stages and writes the named weights file; or trains the ablations, and writes them to the cache."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=["construct", "epsilon", "ablations"])
    parser.add_argument("--networks", type=int, default=3, help="in each stage")
    parser.add_argument("--epochs", type=float, default=4)
    options = parser.parse_args()
    torch.manual_seed(0)
    tables = load_tables("train", "full")
    valid = load_tables("valid", "full")
    if options.name == "ablations":
        networks = {name: _fit_maxout(tables, layout, options.epochs, seed=0) for name, layout in ABLATIONS.items()}
        torch.save({name: network.state_dict() for name, network in networks.items()}, ABLATION_WEIGHTS)
        return

    # Each first-stage network leaves out one fold of the chains. The second stage is trained on its maps of that fold,
    # which are no better than its maps of a new protein.
    layout, fit = (FIRST_STAGE, _fit_shallow) if options.name == "construct" else (epsilon.LAYOUT, _fit_maxout)
    first, held_out = [], []
    for fold in range(options.networks):
        other_folds = [entry for index, entry in enumerate(tables) if index % options.networks != fold]
        network = fit(other_folds, layout, options.epochs, seed=fold)
        first.append(network)
        for chain, table in tables[fold :: options.networks]:
            (probabilities,) = table.predict(layout, [network], Job())
            maps = table.maps | {"first": first_stage_map(probabilities)}
            held_out.append((chain, replace(table, maps=maps)))
    second = [_fit_shallow(held_out, SECOND_STAGE, options.epochs, seed) for seed in range(options.networks)]

    after_first = mean_precision(valid, lambda table: table.predict(layout, first, Job()).mean(0))
    after_second = mean_precision(valid, lambda table: two_stages(table, layout, first, second, Job()))
    print(f"top L on valid: first stage {after_first:.1f}, second {after_second:.1f}")
    members = {f"first.{index}": network.state_dict() for index, network in enumerate(first)}
    members |= {f"second.{index}": network.state_dict() for index, network in enumerate(second)}
    save_ensemble(options.name, members)


if __name__ == "__main__":
    main()
