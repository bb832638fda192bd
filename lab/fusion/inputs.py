"""A training batch: the network's input and the true structures, on the CPU."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import default_collate

from contactscope.model import geometry
from contactscope.model.distogram import SECONDARY_STATES
from contactscope.model.target import chain_indices, spaced_positions
from contactscope.predictors.fusion.alignment_features import PAIR_CHANNELS, WeightedRows, single_features
from lab.data.extra_chains import ExtraChain
from lab.data.profile_chains import ProfileChain
from lab.fusion.cache import CachedAlignment, load_alignment
from lab.fusion.readings import Query, Readings, drawn_from, query_of, readings_of
from lab.fusion.sampling import Draw, Variant

_PROFILE_ROWS = (20, 300)
_MOST_KEPT = 0.3  # share of the query's residues, in a row drawn from a profile
_PASS_ODDS = (0.4, 0.42, 0.18)  # of one, two and three passes
_DISORDERED_PLDDT, _ORDERED_PLDDT = 50, 70


class Crops(NamedTuple):
    """What the network reads, but for ESM-2's part. In a batch, each field has a first dimension for the crops."""

    positions: Tensor
    """(L,)"""
    chains: Tensor
    """(L,) each residue's chain, 0 or 1."""
    single: Tensor
    """(L, SINGLE_CHANNELS)"""
    packed_pair: Tensor
    """(L, L, PAIR_CHANNELS) int8."""


class Truth(NamedTuple):
    """The crops' structures, likewise. NaN marks what is unknown."""

    cb: Tensor
    """(L, 3) ångströms; glycine's is its CA."""
    ideal_cb: Tensor
    """(L, 3) ångströms."""
    frames: Tensor
    """(L, 3, 3)"""
    torsions: Tensor
    """(L, 2, 2) the (cos, sin) of phi and psi."""
    accessibility: Tensor
    """(L,)"""
    secondary: Tensor
    """(L,) indices into `SECONDARY_STATES`, or -1."""


class Batch(NamedTuple):
    """Everything for one step of the training."""

    crops: Crops
    readings: Readings
    truth: Truth
    passes: Tensor
    """Its length is the number of passes. A CUDA graph is recorded for each shape, so it could not be a value."""


def _rows_without_coevolution(draw: Draw, query: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Returns (rows, L) states: the query and, for `Variant.PROFILE`, rows whose columns are drawn independently."""
    if draw.variant is Variant.QUERY_ONLY:
        return query[None]
    assert isinstance(draw.example.chain, ProfileChain)
    count = int(np.exp(rng.uniform(*np.log(_PROFILE_ROWS))))
    drawn = drawn_from(draw.example.chain.profile[draw.example.span][draw.crop], count, rng)
    is_kept = rng.random(drawn.shape) < rng.uniform(0, _MOST_KEPT)
    return np.vstack([query, np.where(is_kept, query, drawn)])


def _crop_of(draw: Draw, query: Query, alignment: CachedAlignment | None, rng: np.random.Generator) -> Crops:
    crop = torch.from_numpy(draw.crop)
    length = len(draw.crop)
    if alignment:
        single = alignment.single[crop]
        packed_pair = alignment.packed_pair.index_select(0, crop).index_select(1, crop)
    else:
        codes = _rows_without_coevolution(draw, query.codes, rng)
        single = single_features(WeightedRows(codes, np.ones(len(codes))))
        packed_pair = torch.zeros(length, length, PAIR_CHANNELS, dtype=torch.int8)
    positions = torch.from_numpy(spaced_positions(draw.chain_starts, length))
    return Crops(positions, torch.from_numpy(chain_indices(draw.chain_starts, np.arange(length))), single, packed_pair)


@np.errstate(invalid="ignore", divide="ignore")
def _truth_of(draw: Draw) -> Truth:
    chain = draw.example.chain
    positions = draw.crop + draw.example.span.start
    backbone = chain.backbone
    cb = backbone[:, geometry.CB].copy()
    if isinstance(chain, ExtraChain) and draw.example.source == "afdb":
        # A disordered residue keeps its distances, since they say that it touches nothing. A doubtful one has none.
        cb[(chain.quality >= _DISORDERED_PLDDT) & (chain.quality < _ORDERED_PLDDT)] = np.nan
        backbone[chain.quality < _ORDERED_PLDDT] = np.nan
    angles = geometry.torsions(backbone)
    measures = (
        cb,
        geometry.ideal_cb(backbone),
        geometry.frames(backbone),
        np.stack([np.cos(angles), np.sin(angles)], -1),
        chain.accessibility.clip(0, 1),
    )
    secondary = torch.tensor([SECONDARY_STATES.find(chain.secondary[position]) for position in positions])
    return Truth._make([*(torch.from_numpy(values[positions]).float() for values in measures), secondary])


def batch_of(draws: list[Draw], rng: np.random.Generator) -> Batch:
    """Returns the batch for crops of one length."""
    queries = [query_of(draw, rng) for draw in draws]
    alignments = [load_alignment(draw.file, draw.variant is Variant.SUBSAMPLE) if draw.file else None for draw in draws]
    crops = [_crop_of(*each, rng) for each in zip(draws, queries, alignments, strict=True)]
    truth = default_collate([_truth_of(draw) for draw in draws])
    passes = torch.zeros(1 + rng.choice(len(_PASS_ODDS), p=_PASS_ODDS))
    return Batch(default_collate(crops), readings_of(draws, queries, alignments, rng), truth, passes)
