"""What `fusion` reads from the language model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from engine.model.alignment import Alignment
from engine.model.alphabet import GAP
from engine.predictors.fusion.esm import Encoder
from engine.runtime.job import Job

ATTENTION_CHANNELS = 48
_CANDIDATES = 4000


class Projection(NamedTuple):
    """A learned linear map from every attention head to a few channels."""

    weight: Tensor
    """(layers, channels, heads)"""
    bias: Tensor
    """(channels,)"""


class Reading(NamedTuple):
    embedding: Tensor
    """(L, width)"""
    attention: Tensor
    """(L, L, channels)"""

    def compressed_attention(self) -> Tensor:
        return self.attention.asinh()


def symmetrised(attention: Tensor) -> Tensor:
    return (attention + attention.mT).sqrt_()


def read_sequences(encoder: Encoder, projection: Projection, sequences: Sequence[str], job: Job) -> list[Reading]:
    weight, bias = (each.to(encoder.device) for each in projection)
    sums = [bias.repeat(len(sequence) ** 2, 1) for sequence in sequences]

    def add(layer: int, number: int, attention: Tensor) -> None:
        sums[number].addmm_(symmetrised(attention).flatten(1).T, weight[layer].T)

    states = encoder.run(sequences, add, job)
    return [Reading(state, pairs.view(len(state), len(state), -1)) for state, pairs in zip(states, sums, strict=True)]


def diverse_homologs(alignment: Alignment, count: int) -> list[int]:
    """Rows that cover the query and are plausibly aligned, each as unlike the ones before it as can be."""
    usable = np.flatnonzero((alignment.coverage >= 0.75) & (alignment.identity >= 0.25))
    usable = usable[:: len(usable) // _CANDIDATES + 1]
    codes, missing = alignment.codes[usable], 1 - alignment.coverage[usable]
    similarity = (codes == alignment.codes[0]).mean(1)
    chosen: list[int] = []
    while len(chosen) < count and len(usable):
        best = int((similarity + 1.5 * missing + (similarity > 0.9)).argmin())
        if similarity[best] > 0.9:
            break
        chosen.append(int(usable[best]))
        similarity = np.maximum(similarity, (codes == codes[best]).mean(1))
    return chosen


def family(alignment: Alignment, homologs: int) -> tuple[list[str], np.ndarray]:
    """The query and its homologs, with their gaps filled from it; and (sequences, L) where each has residues."""
    rows = [0, *diverse_homologs(alignment, homologs)]
    present = alignment.codes[rows] != GAP
    present[0] = True
    return [row.tobytes().decode() for row in np.where(present, alignment.letters[rows], alignment.letters[0])], present


def average(readings: Sequence[Reading], weights: Tensor) -> Reading:
    """The mean reading, given each sequence's weight at each residue, (sequences, L)."""
    embedding, attention = torch.zeros_like(readings[0].embedding), torch.zeros_like(readings[0].attention)
    for reading, weight in zip(readings, weights, strict=True):
        embedding.addcmul_(reading.embedding, weight[:, None])
        attention.addcmul_(reading.attention, torch.outer(weight, weight)[..., None])
    return Reading(embedding / weights.sum(0)[:, None], attention / (weights.T @ weights)[..., None])
