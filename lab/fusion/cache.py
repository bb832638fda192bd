"""Computes the features of the training alignments once. Resumable: `python -m lab.fusion.cache`."""

import argparse
import os
import sys
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from contactscope.model.alignment import Alignment
from contactscope.predictors.fusion import alignment_features, esm_features
from contactscope.predictors.fusion.alignment_features import (
    PAIR_FEATURE_LIMIT,
    WeightedRows,
    pair_features,
    single_features,
)
from contactscope.runtime.job import Job
from contactscope.runtime.threads import thread_count
from lab.data.keyed_cache import key_of, keyed_folder, save
from lab.fusion.examples import Example, training_examples

INT8_STEP = 1 / (127 // PAIR_FEATURE_LIMIT)  # pair features are kept as int8
_MIN_ROWS_TO_SUBSAMPLE = 40
_MIN_SUBSAMPLE = 3
_MOST_HOMOLOGS = 10

ALIGNMENTS = keyed_folder("alignment", alignment_features, esm_features, sys.modules[__name__])


class Entry(NamedTuple):
    """An example's place in the cache."""

    file: Path
    rows: int
    """Of its alignment."""


class CachedAlignment(NamedTuple):
    """An alignment's features, as the cache holds them."""

    single: Tensor
    """(L, SINGLE_CHANNELS)"""
    packed_pair: Tensor
    """(L, L, PAIR_CHANNELS) int8, in units of `INT8_STEP`."""
    family: list[str]
    """The query and its diverse homologs."""
    present: Tensor
    """(members, L) false at a homolog's gaps."""


def entries(examples: list[Example]) -> dict[Example, Entry]:
    """Returns the entry of each example that has homologs. Its file may not have been written yet."""
    found = {}
    for example in examples:
        if example.is_searched and (alignment := example.alignment).rows > 1:
            file = ALIGNMENTS / f"{example.chain.id}.{key_of(alignment.letters.tobytes())}.pt"
            found[example] = Entry(file, alignment.rows)
    return found


def _subsample(alignment: Alignment) -> Alignment:
    """Returns the query and a log-uniform number of random homologs, up to half the rows. The query is the seed."""
    rng = np.random.default_rng(alignment.codes[0].tolist())
    count = int(np.exp(rng.uniform(np.log(_MIN_SUBSAMPLE), np.log(alignment.rows / 2))))
    homologs = 1 + rng.choice(alignment.rows - 1, count, replace=False)
    return alignment.take(np.append(0, homologs))


def _features(alignment: Alignment) -> CachedAlignment:
    rows = WeightedRows.of(alignment, Job())
    packed_pair = (pair_features(rows, Job()) / INT8_STEP).round().to(torch.int8)
    family, present = esm_features.family_sequences(alignment, _MOST_HOMOLOGS)
    return CachedAlignment(single_features(rows), packed_pair, family, torch.from_numpy(present))


def cache_alignment(alignment: Alignment, file: Path) -> None:
    """Writes the features of the whole alignment and, if it is deep, of a random subsample of its rows."""
    variants = [alignment, _subsample(alignment)] if alignment.rows >= _MIN_ROWS_TO_SUBSAMPLE else [alignment]
    save([tuple(_features(variant)) for variant in variants], file)  # `torch.load` accepts plain tuples only


def load_alignment(file: Path, subsampled: bool) -> CachedAlignment:
    """Returns cached features, memory-mapped. A shallow alignment has no subsample, and stands for its own."""
    variants = torch.load(file, mmap=True)
    return CachedAlignment(*(variants[-1] if subsampled else variants[0]))


def main() -> None:
    """Caches every alignment that is missing, shortest first, with a process on each core."""
    argparse.ArgumentParser(description=__doc__).parse_args()
    found = entries(sorted(training_examples(), key=len))
    missing = [(example.alignment, entry.file) for example, entry in found.items() if not entry.file.exists()]
    print(f"{len(missing)} of {len(found)} alignments are missing", flush=True)
    cores = thread_count()
    os.environ["OMP_NUM_THREADS"] = "1"  # for those processes
    with get_context("spawn").Pool(cores) as pool:
        pool.starmap(cache_alignment, missing, chunksize=8)


if __name__ == "__main__":
    main()
