"""Trains `construct` or `epsilon`, or repeats the EPSILON-CP paper's ablations."""

import argparse
from dataclasses import replace

import torch

from engine.predictors import epsilon
from engine.predictors.construct import FIRST_STAGE, SECOND_STAGE, first_stage_map, two_stages
from engine.predictors.pair_table import COEVOLUTION, Layout
from engine.predictors.perceptrons import Maxout, Perceptron
from engine.predictors.weights import WEIGHTS
from engine.runtime.job import Job
from lab.chains import CACHE
from lab.paper_cache import load_tables
from lab.paper_training import Tables, mean_precision, sample, save_group, standardise, train

_FAR_SHARE = 0.3
_METAPSICOV_HIDDEN = 55

ABLATIONS = {
    "sequence": epsilon.LAYOUT._replace(maps=("potential",)),
    "evolution": Layout(0, 0, False, (*COEVOLUTION, "mi")),
    "physicochemistry": Layout(0, 0, False, ("decoys",)),
    "sequence + evolution": epsilon.LAYOUT._replace(maps=(*COEVOLUTION, "mi", "potential")),
    "all three": epsilon.LAYOUT,
    "all three + composition": epsilon.LAYOUT._replace(composition=True),
}
ABLATION_WEIGHTS = CACHE / "epsilon-ablations.pt"


def _maxout(tables: Tables, layout: Layout, epochs: float, seed: int) -> Perceptron:
    rows, distances = sample(tables, layout, _FAR_SHARE, seed)
    network = Maxout([rows.shape[1], *epsilon.HIDDEN], dropout=0.5)
    standardise(network, rows, floor=0.25)
    train(network, rows, distances < 8, epochs, rate=1.5e-3, decay=0.1)
    return network


def _shallow(tables: Tables, layout: Layout, epochs: float, seed: int) -> Perceptron:
    rows, distances = sample(tables, layout, _FAR_SHARE, seed)
    network = Perceptron([rows.shape[1], _METAPSICOV_HIDDEN], dropout=0.1)
    standardise(network, rows, floor=0.25)
    train(network, rows, distances < 8, epochs, rate=1e-2, decay=0.1)
    return network


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=["construct", "epsilon", "ablations"])
    parser.add_argument("--networks", type=int, default=3, help="in each stage")
    parser.add_argument("--epochs", type=float, default=4)
    options = parser.parse_args()
    torch.manual_seed(0)
    tables, valid = load_tables("train", "full"), load_tables("valid", "full")
    if options.name == "ablations":
        torch.save(
            {name: _maxout(tables, each, options.epochs, 0).state_dict() for name, each in ABLATIONS.items()},
            ABLATION_WEIGHTS,
        )
        return

    # Each first-stage network leaves out a part of the chains. The second stage learns from the maps of those.
    layout, fit = (FIRST_STAGE, _shallow) if options.name == "construct" else (epsilon.LAYOUT, _maxout)
    first, held_out = [], []
    for part in range(options.networks):
        first.append(
            fit(
                [each for index, each in enumerate(tables) if index % options.networks != part],
                layout,
                options.epochs,
                part,
            )
        )
        for chain, table in tables[part :: options.networks]:
            chances = table.predict(layout, first[-1:], Job())[0]
            held_out.append((chain, replace(table, maps=table.maps | {"first": first_stage_map(chances)})))
    second = [_shallow(held_out, SECOND_STAGE, options.epochs, seed) for seed in range(options.networks)]

    alone = mean_precision(valid, lambda table: table.predict(layout, first, Job()).mean(0))
    both = mean_precision(valid, lambda table: two_stages(table, layout, first, second, Job()))
    print(f"top L on valid: first stage {alone:.1f}, second {both:.1f}")
    stages = {"first": first, "second": second}
    members = {
        f"{stage}.{number}": each.state_dict() for stage, group in stages.items() for number, each in enumerate(group)
    }
    save_group(members, WEIGHTS / f"{options.name}.safetensors")


if __name__ == "__main__":
    main()
