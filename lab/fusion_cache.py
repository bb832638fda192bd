"""Computes the networks' training features once. Resumable: `python -m lab.fusion_cache alignment|language`."""

import argparse
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from engine.model.alignment import Alignment
from engine.predictors.fusion.alignment_features import WeightedRows, pair_features, single_features
from engine.predictors.fusion.download import language_model_folder
from engine.predictors.fusion.esm import Encoder
from engine.predictors.fusion.language_features import Projection, read_sequences
from engine.predictors.weights import load_weights
from engine.runtime.devices import choose_device, encoder_precision
from engine.runtime.job import Job
from lab.chains import CACHE, Chain, chains

_LONGEST = 300
_PER_FAMILY = 6
_BATCH = 64
_STEP = 1 / 21  # pair features lie within ±6, and are kept as int8


@dataclass(frozen=True)
class Example:
    """A chain, or a fixed stretch of a long one."""

    chain: Chain
    span: slice

    def __len__(self) -> int:
        return self.span.stop - self.span.start

    def file(self, kind: str) -> Path:
        return CACHE / kind / f"{self.chain.id}.pt"


def examples(split: str) -> list[Example]:
    """Of a large family only the chains with the deepest alignments. Validation chains are whole."""
    taken: Counter[str] = Counter()
    found = []
    for chain in sorted(chains(split), key=lambda chain: -chain.depth):
        taken[chain.family] += 1
        if taken[chain.family] <= _PER_FAMILY:
            length = min(len(chain), _LONGEST) if split == "train" else len(chain)
            start = int(np.random.default_rng(int(chain.id[1:])).integers(len(chain) - length + 1))
            found.append(Example(chain, slice(start, start + length)))
    return found


def pack(features: Tensor) -> Tensor:
    return (features / _STEP).round().clamp(-127, 127).to(torch.int8)


def unpack(packed: Tensor, dtype: torch.dtype) -> Tensor:
    return packed.to(dtype).mul_(_STEP)


def save(value: object, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    torch.save(value, file.with_suffix(".part"))
    file.with_suffix(".part").replace(file)


def _subsample(alignment: Alignment, rng: np.random.Generator) -> Alignment:
    rows = int(np.exp(rng.uniform(np.log(4), np.log(alignment.rows / 2))))
    return alignment.take(np.append(0, 1 + rng.choice(alignment.rows - 1, rows, replace=False)))


def cache_alignment(example: Example) -> None:
    """Features of the whole alignment and, if it is deep, of a random part of its rows."""
    alignment = example.chain.alignment.columns(example.span)
    variants = [alignment]
    if alignment.rows >= 100:
        variants.append(_subsample(alignment, np.random.default_rng(int(example.chain.id[1:]))))
    weighted = [WeightedRows.of(variant, Job()) for variant in variants]
    features = [
        (single_features(rows), pack(pair_features(rows, Job())), float(rows.weights.sum())) for rows in weighted
    ]
    save(features, example.file("alignment"))


def encoder() -> Encoder:
    device = choose_device("auto")
    return Encoder(language_model_folder(Job()), device, encoder_precision(device))


def cache_language(batch: list[Example]) -> None:
    projection = Projection(**load_weights("attention-projection"))
    readings = read_sequences(encoder(), projection, [each.chain.sequence[each.span] for each in batch], Job())
    for example, reading in zip(batch, readings, strict=True):
        save((reading.embedding.cpu().bfloat16(), pack(reading.compressed_attention().cpu())), example.file("language"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["alignment", "language"])
    kind = parser.parse_args().kind
    missing = [each for each in examples("valid") + examples("train") if not each.file(kind).exists()]
    for start in range(0, len(missing), _BATCH):
        batch = missing[start : start + _BATCH]
        if kind == "language":
            cache_language(batch)
        else:
            for example in batch:
                cache_alignment(example)
        print(f"{start + len(batch)} of {len(missing)}", flush=True)


if __name__ == "__main__":
    main()
