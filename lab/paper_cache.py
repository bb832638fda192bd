"""Runs the methods that the papers' predictors read, on training chains. Resumable: `python -m lab.paper_cache`."""

import argparse
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch

from engine.model.homologs import Homologs
from engine.pipeline.methods import METHODS
from engine.pipeline.predict import Predictor
from engine.predictors.pair_table import PairTable
from engine.runtime.job import Job
from lab.chains import CACHE, Chain, chains, one_per_family
from lab.fusion_cache import save


def table_file(chain: Chain, kind: str) -> Path:
    """Returns where a table is cached. A "full" one has coevolution and decoys; a "profile" one has neither."""
    return CACHE / f"{kind}_tables" / f"{chain.id}.pt"


def load_tables(split: str, kind: str) -> list[tuple[Chain, PairTable]]:
    """Returns the split's chains that have a cached table of this kind, each with its table."""
    cached = [chain for chain in chains(split) if table_file(chain, kind).exists()]
    return [(chain, PairTable(**torch.load(table_file(chain, kind)))) for chain in cached]


def _candidates(split: str, kind: str, longest: int) -> list[Chain]:
    """Mostly the deepest alignments, where coevolution has something to teach; every sixth is any other."""
    pool = [chain for chain in one_per_family(chains(split)) if 55 <= len(chain) <= longest]
    shuffled = [pool[index] for index in np.random.default_rng(0).permutation(len(pool))]
    if kind == "profile":
        return shuffled
    deepest = sorted(pool, key=lambda chain: -chain.depth / len(chain))
    order = [shuffled[rank] if rank % 6 == 5 else chain for rank, chain in enumerate(deepest)]
    return list(dict.fromkeys(order))


def main() -> None:
    """Computes the tables that are not cached yet."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["full", "profile"])
    parser.add_argument("--chains", type=int, required=True, help="of the train split; a tenth as many of valid")
    parser.add_argument("--longest", type=int, default=140)
    options = parser.parse_args()
    methods = METHODS["epsilon" if options.kind == "full" else "novel"].uses
    for split, count in (("valid", options.chains // 10), ("train", options.chains)):
        for chain in _candidates(split, options.kind, options.longest)[:count]:
            if not table_file(chain, options.kind).exists():
                alignment = chain.alignment
                predictor = Predictor(Homologs(alignment, alignment.rows, ""), Job())
                parts = {name: result for name in methods if (result := predictor.result(name))}
                save(asdict(PairTable.of(alignment, parts, Job())), table_file(chain, options.kind))
                print(
                    chain.id,
                    len(chain),
                    chain.depth,
                    {name: round(each, 1) for name, each in predictor.seconds.items()},
                    flush=True,
                )


if __name__ == "__main__":
    main()
