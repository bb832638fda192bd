"""Runs the methods that the papers' predictors read, on training chains. Resumable: `python -m lab.papers.cache`."""

import argparse

from contactscope.coevolution.weights import sequence_weights
from contactscope.model.contact_map import ContactMap
from contactscope.model.homologs import Homologs
from contactscope.model.methods import METHODS
from contactscope.pipeline.predict import Predictor
from contactscope.predictors.pair_table import PairTable
from contactscope.runtime.job import Job
from lab.benchmark.cache import cache_file, cached_prediction
from lab.data.chains import Chain, chains

_LENGTHS = range(50, 221)
_FEWEST_ROWS = 10
_ALONE_EVERY = 10  # of the short training chains with no homolog, on which the coevolution methods fail
_DEEP = 1.4  # effective rows for each residue
_SHALLOW_EVERY = 8  # one in so many of the other training chains is taken
_LONGEST_SHALLOW = 140  # residues, which bounds the time that they take


def rows_per_residue(chain: Chain) -> float:
    """Returns M_eff, at 80% identity, over L."""
    return float(sequence_weights(chain.alignment.letters, [len(chain) // 5], Job()).sum()) / len(chain)


def paper_chains(split: str) -> list[Chain]:
    """Returns every chain of up to 220 residues with a deep alignment, deepest first; then some others."""
    pool = [chain for chain in chains(split) if len(chain) in _LENGTHS and chain.depth >= _FEWEST_ROWS]
    depth = {chain: rows_per_residue(chain) for chain in pool}
    pool.sort(key=lambda chain: -depth[chain])
    deep = [chain for chain in pool if depth[chain] >= _DEEP]
    shallow = pool[len(deep) :]
    if split == "train":
        alone = [chain for chain in chains(split) if chain.depth == 1 and _LENGTHS[0] <= len(chain) <= _LONGEST_SHALLOW]
        shallow = [chain for chain in shallow if len(chain) <= _LONGEST_SHALLOW]
        return deep + shallow[::_SHALLOW_EVERY] + alone[::_ALONE_EVERY]
    return deep + shallow[::2]


def results(chain: Chain, methods: tuple[str, ...]) -> dict[str, ContactMap]:
    """Returns the results of the methods that succeed on a chain. Name a method after those that it uses."""
    found: dict[str, ContactMap] = {}
    for method in methods:

        def predict(method: str = method) -> ContactMap | None:
            return Predictor(Homologs(chain.alignment, chain.depth, ""), Job(), known=found).result(method)

        if result := cached_prediction(cache_file("papers", chain.id, method), method, predict):
            found[method] = result
    return found


def load_tables(split: str) -> list[tuple[Chain, PairTable]]:
    """Returns the split's chains, each with its table."""
    return [
        (chain, PairTable.of(chain.alignment, results(chain, METHODS["epsilon"].uses), Job()))
        for chain in paper_chains(split)
    ]


def main() -> None:
    """Computes the results that are not cached yet."""
    argparse.ArgumentParser(description=__doc__).parse_args()
    for chain in paper_chains("valid") + paper_chains("train"):
        results(chain, METHODS["epsilon"].uses)
        print(chain.id, flush=True)


if __name__ == "__main__":
    main()
