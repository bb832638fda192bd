"""The features that `fusion` takes from ESM-2, for the query and for a few of its homologs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from contactscope.model.alignment import Alignment
from contactscope.model.alphabet import GAP
from contactscope.predictors.fusion.esm import Encoder
from contactscope.runtime.job import Job

ATTENTION_CHANNELS = 48
_CPU_BAND_ROWS = 96
_MAX_CANDIDATES = 4000
_MIN_COVERAGE = 0.75
_MIN_IDENTITY = 0.25
_REDUNDANT_IDENTITY = 0.9
_GAP_PENALTY = 1.5  # for the share of the query that a row lacks, relative to its identity with those chosen


class AttentionProjection(NamedTuple):
    """A learned linear map from all of ESM-2's attention heads to a few channels."""

    weight: Tensor
    """(layers, channels, heads)"""
    bias: Tensor
    """(channels,)"""


class EsmFeatures(NamedTuple):
    """ESM-2's output for one sequence."""

    embedding: Tensor
    """(L, width) the last hidden state."""
    attention: Tensor
    """(L, L, channels) the symmetrised and projected attention."""

    def compressed_attention(self) -> Tensor:
        """Returns the (L, L, channels) attention on the scale that the network reads."""
        magnitude = self.attention.abs()  # asinh, which torch does not vectorise
        return magnitude.square().add_(1).sqrt_().add_(magnitude).log_().copysign_(self.attention)


def symmetrised(attention: Tensor, rows: slice = slice(None), columns: slice = slice(None)) -> Tensor:
    """Returns the square root of (..., L, L) attention plus its transpose, or a block of that."""
    return (attention[..., rows, columns] + attention.mT[..., rows, columns]).sqrt_()


class _ProjectedAttention:
    """One sequence's attention, summed over the layers so far. It is symmetric, so only its lower blocks are kept."""

    def __init__(self, length: int, bias: Tensor) -> None:
        self._length = length
        band = _CPU_BAND_ROWS if bias.is_cpu else length
        self._bands = [slice(start, min(start + band, length)) for start in range(0, length, band)]
        self._sums = [bias.repeat((rows.stop - rows.start) * rows.stop, 1) for rows in self._bands]

    def add(self, attention: Tensor, weight: Tensor) -> None:
        """Adds a layer's (heads, L, L) attention through its (channels, heads) weight."""
        for rows, total in zip(self._bands, self._sums, strict=True):
            total.addmm_(symmetrised(attention, rows, slice(rows.stop)).flatten(1).T, weight.T)

    def whole(self) -> Tensor:
        """Returns (L, L, channels), and lets the blocks go."""
        channels = self._sums[0].shape[1]
        whole = self._sums[0].new_empty(self._length, self._length, channels)
        for rows in self._bands:
            block = self._sums.pop(0).view(-1, rows.stop, channels)
            whole[rows, : rows.stop] = block
            whole[: rows.start, rows] = block[:, : rows.start].transpose(0, 1)
        return whole


def esm_features(
    encoder: Encoder, projection: AttentionProjection, sequences: Sequence[str], job: Job
) -> list[EsmFeatures]:
    """Returns each sequence's features. Attention is projected layer by layer, so all heads are never held at once."""
    weight = projection.weight.to(encoder.device)
    bias = projection.bias.to(encoder.device)
    projected = [_ProjectedAttention(len(sequence), bias) for sequence in sequences]

    def add_layer(layer: int, sequence_index: int, attention: Tensor) -> None:
        projected[sequence_index].add(attention, weight[layer])

    embeddings = encoder.run(sequences, add_layer, job)
    return [EsmFeatures(embedding, own.whole()) for embedding, own in zip(embeddings, projected, strict=True)]


def diverse_homologs(alignment: Alignment, count: int) -> list[int]:
    """Returns the indices of up to `count` rows that cover the query and are plausibly aligned.

    The choice is greedy: each row is the one least like the query and the rows before it.
    """
    candidates = np.flatnonzero((alignment.coverage >= _MIN_COVERAGE) & (alignment.identity >= _MIN_IDENTITY))
    candidates = candidates[:: len(candidates) // _MAX_CANDIDATES + 1]
    codes = alignment.codes[candidates]
    missing = 1 - alignment.coverage[candidates]
    nearest_identity = (codes == alignment.codes[0]).mean(1)
    chosen: list[int] = []
    while len(chosen) < count and len(candidates):
        redundant = nearest_identity > _REDUNDANT_IDENTITY
        cost = nearest_identity + _GAP_PENALTY * missing + redundant
        best = int(cost.argmin())
        if redundant[best]:
            break
        chosen.append(int(candidates[best]))
        nearest_identity = np.maximum(nearest_identity, (codes == codes[best]).mean(1))
    return chosen


def family_sequences(alignment: Alignment, max_homologs: int) -> tuple[list[str], np.ndarray]:
    """Returns the query and its diverse homologs, and a (sequences, L) mask of where each has a residue.

    A homolog's gaps are filled with the query's residues, so that every sequence has length L.
    """
    rows = [0, *diverse_homologs(alignment, max_homologs)]
    present = alignment.codes[rows] != GAP
    present[0] = True
    filled = np.where(present, alignment.letters[rows], alignment.letters[0])
    return [letters.tobytes().decode() for letters in filled], present


def weighted_mean(members: Sequence[EsmFeatures], weights: Tensor) -> EsmFeatures:
    """Returns the mean of aligned sequences' features, given each one's weight at each residue, (sequences, L).

    A pair's weight is the product of its two residues' weights.
    """
    embedding = torch.zeros_like(members[0].embedding)
    attention = torch.zeros_like(members[0].attention)
    for member, weight in zip(members, weights, strict=True):
        embedding.addcmul_(member.embedding, weight[:, None])
        attention.addcmul_(member.attention, torch.outer(weight, weight)[..., None])
    residue_totals = weights.sum(0)
    pair_totals = weights.T @ weights
    return EsmFeatures(embedding / residue_totals[:, None], attention / pair_totals[..., None])
