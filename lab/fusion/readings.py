"""The sequences that ESM-2 reads for a training batch: queries, some of them degraded, and homologs."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from contactscope.model.alphabet import AMINO_ACIDS, GAP, encode
from contactscope.model.target import chain_indices
from contactscope.predictors.fusion.esm import END, START, TOKENS
from lab.data.profile_chains import ProfileChain
from lab.fusion.cache import CachedAlignment
from lab.fusion.sampling import Draw

EXTRA_TOKENS = 8  # after the residues: the start and the end of two chains, and padding, since a GPU is quicker so
_EXTRA_CHAINS = [0, 0, 1, 1, 2, 2, 2, 2]
_TOKEN_OF_CODE = np.array([TOKENS[letter] for letter in AMINO_ACIDS + "X"])

_DEGRADED_SHARE = 0.25  # of the queries, which then stand for a family that ESM-2 never saw
_DEGRADED_RESIDUES = (0.1, 0.5)
_ALIKE = ("ILVM", "FYW", "AST", "DEN", "KRQH", "CAV", "PAS")  # a mutation stays within the first group that fits
_VARIED_SHARE = 0.15  # of the queries with a profile, which then stand for another member of their family
_VARIED_RESIDUES = (0.05, 0.4)
_HOMOLOG_COUNTS = (1, 2, 3, 4, 4)
_HOMOLOG_WEIGHTS = (0.3, 1.5)  # the query's is 1


class Readings(NamedTuple):
    """Sequences of L residues. There are as many for any batch of one shape, so some may be unused."""

    tokens: Tensor
    """(sequences, L + EXTRA_TOKENS)"""
    positions: Tensor
    """Likewise, each token's position in its chain. The start token is at 0."""
    chains: Tensor
    """Likewise, each token's chain. A token attends only to those of its own."""
    owners: Tensor
    """(sequences,) the index of the crop that each is read for."""
    weights: Tensor
    """(sequences, L) each residue's weight in its crop's mean. It is 0 at a homolog's gaps, and where unused."""


class Query(NamedTuple):
    """A crop's residues as ESM-2 reads them."""

    codes: np.ndarray
    """(L,)"""
    is_degraded: bool


def mutated(codes: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Returns (L,) codes with about this share changed to residues of like chemistry. Glycines are kept."""
    changed = codes.copy()
    is_free = rng.random(len(codes)) < share
    for group in map(encode, _ALIKE):
        for member in group:
            chosen = is_free & (codes == member)
            changed[chosen] = rng.choice(group[group != member], chosen.sum())
            is_free &= ~chosen
    return changed


def drawn_from(profile: np.ndarray, rows: int, rng: np.random.Generator) -> np.ndarray:
    """Returns (rows, L) codes whose columns are drawn independently from an (L, 21) profile."""
    bounds = profile[:, : GAP - 1].cumsum(1).T.astype(np.float32)
    return (rng.random((rows, len(profile)), np.float32) > bounds[:, None]).sum(0, dtype=np.uint8)


def query_of(draw: Draw, rng: np.random.Generator) -> Query:
    """Returns the crop's own residues, or at times a mutated copy."""
    example = draw.example
    choice = rng.random()
    codes = encode(example.sequence)[draw.crop]
    if draw.uses_esm and choice < _DEGRADED_SHARE:
        return Query(mutated(codes, rng.uniform(*_DEGRADED_RESIDUES), rng), is_degraded=True)
    if choice > 1 - _VARIED_SHARE and isinstance(example.chain, ProfileChain):
        (varied,) = drawn_from(example.chain.profile[example.span][draw.crop], 1, rng)
        codes = np.where(rng.random(len(codes)) < rng.uniform(*_VARIED_RESIDUES), varied, codes)
    return Query(codes, is_degraded=False)


def laid_out(codes: np.ndarray, chain_starts: tuple[int, ...]) -> np.ndarray:
    """Returns (3, L + EXTRA_TOKENS): the tokens, positions and chains of one sequence of one or two chains."""
    residues = np.arange(len(codes))
    chains = chain_indices(chain_starts, residues)
    first_length, second_length = np.bincount(chains, minlength=2)
    positions = residues - np.take(chain_starts, chains) + 1
    extra = [[START, END] * 4, [0, first_length + 1, 0, second_length + 1, 0, 0, 0, 0], _EXTRA_CHAINS]
    return np.hstack([[_TOKEN_OF_CODE[codes], positions, chains], extra])


def readings_of(
    draws: list[Draw], queries: list[Query], alignments: list[CachedAlignment | None], rng: np.random.Generator
) -> Readings:
    """Returns the queries of the crops that use ESM-2, then homologs for as many of them as there is room for."""
    room = len(draws) + len(draws) // 4 + 1
    length = len(draws[0].crop)
    owners = [index for index, draw in enumerate(draws) if draw.uses_esm]
    members = [(owner, queries[owner].codes, np.ones(length)) for owner in owners]
    for owner in owners:
        if (alignment := alignments[owner]) and not queries[owner].is_degraded:
            crop = draws[owner].crop
            homologs = rng.permutation(np.arange(1, len(alignment.family)))
            for homolog in homologs[: rng.choice(_HOMOLOG_COUNTS)]:
                weights = alignment.present[homolog].numpy()[crop] * rng.uniform(*_HOMOLOG_WEIGHTS)
                members.append((owner, encode(alignment.family[homolog])[crop], weights))
    unused = 0, queries[0].codes, np.zeros(length)
    members = (members + [unused] * room)[:room]
    layouts = np.stack([laid_out(codes, draws[owner].chain_starts) for owner, codes, _ in members], 1)
    tokens, positions, chains = torch.from_numpy(layouts)
    all_weights = torch.from_numpy(np.stack([weights for _, _, weights in members])).float()
    return Readings(tokens, positions, chains, torch.tensor([owner for owner, _, _ in members]), all_weights)
