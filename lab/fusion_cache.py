"""Computes the networks' training features once. Resumable: `python -m lab.fusion_cache alignment|language`."""

import argparse
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from engine.model.alignment import Alignment
from engine.predictors.fusion.alignment_features import WeightedRows, pair_features, single_features
from engine.predictors.fusion.download import ESM2_650M, language_model_folder
from engine.predictors.fusion.esm import Encoder
from engine.predictors.fusion.esm_features import AttentionProjection, esm_features
from engine.predictors.fusion.esm_weights import load_encoder
from engine.runtime.devices import choose_device, encoder_precision
from engine.runtime.job import Job
from engine.runtime.weights import load_weights
from lab.chains import CACHE, Chain, chains

_MAX_TRAINING_LENGTH = 300
_MAX_PER_FAMILY = 6
_MIN_ROWS_TO_SUBSAMPLE = 100
_MIN_SUBSAMPLE = 4
_CHAINS_PER_BATCH = 64
_INT8_STEP = 1 / 21  # pair features lie within ±6, and are kept as int8


@dataclass(frozen=True)
class Example:
    """A chain, or a fixed stretch of a long one."""

    chain: Chain
    span: slice

    def __len__(self) -> int:
        return self.span.stop - self.span.start

    def file(self, kind: str) -> Path:
        """Returns the cache file of its "alignment" or its "language" features."""
        return CACHE / kind / f"{self.chain.id}.pt"


class CachedAlignment(NamedTuple):
    """An alignment's features, as the cache holds them."""

    single: Tensor
    """(L, SINGLE_CHANNELS)"""
    packed_pair: Tensor
    """(L, L, PAIR_CHANNELS) int8."""
    effective_rows: float


def _chain_rng(chain: Chain) -> np.random.Generator:
    """Returns a generator seeded by the number in the chain's id, so that a resumed run makes the same choices."""
    return np.random.default_rng(int(chain.id[1:]))


def examples(split: str) -> list[Example]:
    """Returns a split's examples: of each family, the few chains with the deepest alignments.

    Long training chains are cut to a fixed random stretch. Validation chains are whole.
    """
    seen: Counter[str] = Counter()
    found = []
    for chain in sorted(chains(split), key=lambda chain: -chain.depth):
        seen[chain.family] += 1
        if seen[chain.family] <= _MAX_PER_FAMILY:
            length = min(len(chain), _MAX_TRAINING_LENGTH) if split == "train" else len(chain)
            start = int(_chain_rng(chain).integers(len(chain) - length + 1))
            found.append(Example(chain, slice(start, start + length)))
    return found


def pack(features: Tensor) -> Tensor:
    """Returns pair features rounded to int8."""
    return (features / _INT8_STEP).round().clamp(-127, 127).to(torch.int8)


def unpack(packed: Tensor, dtype: torch.dtype) -> Tensor:
    """Returns the pair features that `pack` rounded."""
    return packed.to(dtype).mul_(_INT8_STEP)


def save(value: object, file: Path) -> None:
    """Writes a value with `torch.save`. An interrupted write leaves no partial file under that name."""
    file.parent.mkdir(parents=True, exist_ok=True)
    partial_file = file.with_suffix(".part")
    torch.save(value, partial_file)
    partial_file.replace(file)


def _subsample(alignment: Alignment, rng: np.random.Generator) -> Alignment:
    """Returns the query and a log-uniform number of random homologs, up to half the rows."""
    count = int(np.exp(rng.uniform(np.log(_MIN_SUBSAMPLE), np.log(alignment.rows / 2))))
    homologs = 1 + rng.choice(alignment.rows - 1, count, replace=False)
    return alignment.take(np.append(0, homologs))


def cache_alignment(example: Example) -> None:
    """Caches the features of the whole alignment and, if it is deep, of a random subsample of its rows."""
    alignment = example.chain.alignment.columns(example.span)
    variants = [alignment]
    if alignment.rows >= _MIN_ROWS_TO_SUBSAMPLE:
        variants.append(_subsample(alignment, _chain_rng(example.chain)))
    features = []  # plain tuples, which `torch.load` accepts without being told of a class
    for variant in variants:
        rows = WeightedRows.of(variant, Job())
        features.append((single_features(rows), pack(pair_features(rows, Job())), float(rows.weights.sum())))
    save(features, example.file("alignment"))


def load_alignment(example: Example, subsampled: bool = False) -> CachedAlignment:
    """Returns cached features, memory-mapped. A shallow alignment has no subsample, and stands for its own."""
    variants = torch.load(example.file("alignment"), mmap=True)
    return CachedAlignment(*(variants[-1] if subsampled else variants[0]))


def best_encoder() -> Encoder:
    """Returns ESM-2 on the best device, in the precision that predictions use there."""
    device = choose_device("auto")
    return load_encoder(language_model_folder(Job()), device, encoder_precision(device), ESM2_650M.store, Job())


def cache_language(batch: list[Example]) -> None:
    """Caches each example's ESM-2 embedding, in bfloat16, and its packed attention."""
    projection = AttentionProjection(**load_weights("attention-projection"))
    sequences = [example.chain.sequence[example.span] for example in batch]
    for example, esm in zip(batch, esm_features(best_encoder(), projection, sequences, Job()), strict=True):
        embedding = esm.embedding.cpu().bfloat16()
        attention = pack(esm.compressed_attention().cpu())
        save((embedding, attention), example.file("language"))


def main() -> None:
    """Caches one kind of features for every example that lacks them."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["alignment", "language"])
    kind = parser.parse_args().kind
    missing = [example for example in examples("valid") + examples("train") if not example.file(kind).exists()]
    for start in range(0, len(missing), _CHAINS_PER_BATCH):
        batch = missing[start : start + _CHAINS_PER_BATCH]
        if kind == "language":
            cache_language(batch)
        else:
            for example in batch:
                cache_alignment(example)
        print(f"{start + len(batch)} of {len(missing)}", flush=True)


if __name__ == "__main__":
    main()
