"""Precision past 640 residues, on `pdb` chains that were set aside. Run `lab.data.search_profile_chains` first."""

from argparse import Namespace

import numpy as np

from contactscope.model.contact_map import ContactMap
from contactscope.model.homologs import Homologs
from contactscope.pipeline.predict import Predictor
from contactscope.runtime.job import Job
from lab.benchmark.cache import cache_file, cached_prediction
from lab.benchmark.targets import print_row
from lab.data.chains import top_precision
from lab.data.profile_chains import ProfileChain, long_chains


def _prediction(chain: ProfileChain, method: str, compute: bool) -> ContactMap | None:
    def predict() -> ContactMap | None:
        homologs = Homologs(chain.alignment, chain.alignment.rows, "")
        return Predictor(homologs, Job()).required(method) if compute else None

    return cached_prediction(cache_file("lengths", chain.id, method), method, predict)


def run(options: Namespace) -> None:
    """Prints a table for each method."""
    chains = sorted(long_chains(), key=len)[:: options.every]
    for method in options.methods or ("fusion", "fusion-offline"):
        print()
        print_row(f"{method}: long-range precision, %", "L", "rows", "L/5", "expected", "L", "expected")
        scores = []
        for chain in chains:
            if result := _prediction(chain, method, not options.cached):
                matrix = result.matrix()
                scores.append([*top_precision(matrix, chain, 0.2), *top_precision(matrix, chain)])
                print_row(chain.id, len(chain), chain.alignment.rows, *map(float, scores[-1]))
        if scores:
            print_row(f"mean of {len(scores)}", "", "", *map(float, np.mean(scores, 0)))
