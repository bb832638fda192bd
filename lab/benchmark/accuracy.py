"""Mean long-range precision of every method beside the peers."""

from argparse import Namespace

import numpy as np

from contactscope.model.methods import METHODS
from contactscope.predictors.fusion.predict import WEAK_PRECISION
from lab.benchmark import SETS
from lab.benchmark.targets import cases, print_row, table

_TOPS = ("L/5", "L/2", "L")


def run(options: Namespace) -> None:
    """Prints a table for each set, and then how well the weak predictions knew it."""
    weak = dict[str, list[tuple[float, float]]]()
    for set_name in options.sets or SETS:
        members = cases(set_name, options.every)
        scores = dict[str, list[list[float]]]()
        for method in options.methods or METHODS:
            for case in members:
                if result := case.prediction(method, not options.cached):
                    found = case.evaluator.precision(result, "long")
                    scores.setdefault(method, []).append([found[top] for top in _TOPS])
                    expected = result.expected_precision.get("L/5", 100)
                    if expected < WEAK_PRECISION:
                        weak.setdefault(method, []).append((expected, found["L/5"]))
        for row in table("peers.tsv"):
            if row["set"] == set_name and row["target"] in {case.name for case in members}:
                scores.setdefault(f"peer: {row['peer']}", []).append([float(row[top]) for top in _TOPS])
        print()
        print_row(f"{set_name}: long-range precision, %", *_TOPS, "targets")
        for name, values in scores.items():
            print_row(name, *np.mean(values, 0), f"{len(values)}/{len(members)}")
    print()
    print_row(f"expected under {WEAK_PRECISION}% at top L/5", "expected", "true", "targets")
    for method, pairs in weak.items():
        print_row(method, *np.mean(pairs, 0), len(pairs))
