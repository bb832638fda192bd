"""The features that the network reads from an alignment.

Most pair scores are divided by their own spread, so that shallow and deep alignments give values of the same size.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from contactscope.coevolution.gpu_weights import weights_on
from contactscope.coevolution.inverse import negative_inverse_, negative_inverse_of_low_rank
from contactscope.coevolution.one_hot import OneHotAlignment
from contactscope.coevolution.scores import apc
from contactscope.model.alignment import Alignment
from contactscope.model.alphabet import CHARGE, GAP, HYDROPATHY, STATES, VOLUME, state_counts
from contactscope.runtime.devices import CPU
from contactscope.runtime.job import Job
from contactscope.runtime.products import row_products

SINGLE_CHANNELS = 2 * STATES + 4
PAIR_CHANNELS = 18
PAIR_FEATURE_LIMIT = 6  # no pair feature is larger in magnitude
MAX_ROWS = 20_000
_NEIGHBOUR_MISMATCHES = 0.2  # share of the columns: rows are clustered at 80% identity
_MAX_DEPTH = 3000  # effective rows; deeper alignments get the same depth feature
_RIDGE = 3.5  # divided by the square root of M_eff
_MAX_STATES = 12_000  # bounds the matrix to invert; the rarest states are dropped first
_LOW_RANK = 0.4  # with fewer rows for each state than this, the inverse is quicker by way of the rows
_CPU_TILE_STATES, _GPU_TILE_STATES = 128, 2048
_SPREAD_MIN_SEPARATION = 5

PROPERTIES = np.stack([np.append((scale - scale.mean()) / scale.std(), 0) for scale in (HYDROPATHY, CHARGE, VOLUME)])
"""(3, 21) z-scores of each state's hydropathy, charge and volume; 0 for a gap."""


@dataclass(frozen=True)
class WeightedRows:
    """An alignment's rows with their sequence weights."""

    codes: np.ndarray
    """(rows, L) states."""
    weights: np.ndarray
    """(rows,) weights, whose sum is M_eff."""
    device: torch.device = CPU
    """Where their pair features are computed."""

    @classmethod
    def of(cls, alignment: Alignment, job: Job, device: torch.device = CPU) -> "WeightedRows":
        """Returns at most `MAX_ROWS` evenly spaced rows, weighted at 80% identity."""
        kept = np.linspace(0, alignment.rows - 1, min(alignment.rows, MAX_ROWS)).astype(int)
        codes = alignment.codes[kept]
        mismatch_limit = math.ceil(_NEIGHBOUR_MISMATCHES * alignment.length)
        (weights,) = weights_on(device, codes, [mismatch_limit], job)
        return cls(codes, weights, device)

    def columns(self, columns: np.ndarray) -> "WeightedRows":
        """Returns the given columns of every row, with the weights unchanged."""
        return WeightedRows(self.codes[:, columns], self.weights, self.device)

    def profile(self) -> np.ndarray:
        """Returns the (L, 21) weighted frequency of each state in each column."""
        return state_counts(self.codes, self.weights) / self.weights.sum()

    def depth(self) -> np.ndarray:
        """Returns (L,) the effective rows that have a residue in each column."""
        return self.weights @ (self.codes != GAP)


def single_features(rows: WeightedRows) -> Tensor:
    """Returns (L, SINGLE_CHANNELS) features: the query's residue, the profile, its entropy and the depth."""
    profile = rows.profile()
    occupancy = 1 - profile[:, GAP:]
    frequencies = profile[:, :GAP] / np.maximum(occupancy, 1e-6)
    entropy = -(frequencies * np.log(frequencies + 1e-9)).sum(1, keepdims=True)
    mean_entropy = np.full_like(entropy, entropy.mean())
    column_and_total_depth = rows.weights.sum() * np.hstack([occupancy, np.ones_like(occupancy)])
    channels = [
        np.eye(STATES)[rows.codes[0]],
        np.sqrt(frequencies),
        1 - occupancy,
        entropy / 2,
        mean_entropy / 2,
        np.log1p(np.minimum(column_and_total_depth, _MAX_DEPTH)) / 4,
    ]
    return torch.from_numpy(np.hstack(channels)).float()


def _compressed(scores: Tensor) -> Tensor:
    return scores.asinh().clamp(-PAIR_FEATURE_LIMIT, PAIR_FEATURE_LIMIT)


def _standardised(scores: Tensor) -> Tensor:
    """Returns (..., L, L) scores divided by their root mean square away from the diagonal, and compressed."""
    off_diagonal = scores.triu(min(_SPREAD_MIN_SEPARATION, scores.shape[-1] - 1))
    spread = (off_diagonal.square().sum() / off_diagonal.count_nonzero().clamp_min(1)).sqrt()
    return _compressed(scores / spread.clamp_min(1e-12))


def _observed_states(profile: np.ndarray, effective_rows: float) -> tuple[np.ndarray, np.ndarray]:
    """Returns the column and the code of each state that is neither rare nor invariant, both (states,)."""
    variable = np.where(profile < 1 - 1e-6, profile, 0)
    rare = np.clip(1.5 / effective_rows, 0.003, 0.015)
    size_limit = np.quantile(variable, max(0, 1 - _MAX_STATES / variable.size))
    columns, states = np.nonzero(variable > max(rare, size_limit))
    return columns, states


def _covariance(rows: WeightedRows, columns: Tensor, states: Tensor, frequency: Tensor, job: Job) -> Tensor:
    """Returns the (states, states) weighted covariance."""
    one_hot = OneHotAlignment(rows.codes, rows.weights.astype(np.float32), rows.device)
    among_all_states = columns * STATES + states
    by_column = [(block.codes.T.contiguous(), block.weights / one_hot.m_eff) for block in one_hot.blocks]
    covariance = frequency.new_empty(len(columns), len(columns))
    width = _CPU_TILE_STATES if rows.device.type == "cpu" else _GPU_TILE_STATES
    for start in range(0, len(columns), width):
        job.progress(start / len(columns))
        tile = slice(start, start + width)
        products = []
        for block, (codes, shares) in zip(one_hot.blocks, by_column, strict=True):
            has_state = codes[columns[tile]] == states[tile, None].to(codes.dtype)
            products.append(block.transposed_times(has_state.T.contiguous() * shares[:, None]))
        together = one_hot.fill_consensus_(reduce(Tensor.add_, products), frequency[tile])[among_all_states]
        covariance[tile] = together.addr_(frequency, frequency[tile], alpha=-1).T
    return covariance


def _couplings_(
    covariance: Tensor, rows: WeightedRows, columns: np.ndarray, states: np.ndarray, frequency: np.ndarray, job: Job
) -> Tensor:
    """Returns minus the ridge-regularised inverse of the states' covariance, which it overwrites."""
    effective_rows = rows.weights.sum()
    ridge = _RIDGE / math.sqrt(effective_rows)
    if len(rows.codes) > _LOW_RANK * len(states):
        covariance.diagonal().add_(ridge)
        return negative_inverse_(covariance, job)
    departures = (rows.codes.T[columns] == states[:, None]) - frequency[:, None]
    departures *= np.sqrt(rows.weights / effective_rows)
    return negative_inverse_of_low_rank(torch.from_numpy(departures).to(rows.device), ridge, covariance, job)


def _pair_occupancy(rows: WeightedRows) -> Tensor:
    """Returns (L, L) the share of the rows that have a gap in neither column."""
    root_shares = np.sqrt(rows.weights / rows.weights.sum()).astype(np.float32)
    occupied = torch.from_numpy((rows.codes.T != GAP) * root_shares).contiguous().to(rows.device)
    return row_products(occupied, occupied)


def pair_features(rows: WeightedRows, job: Job, chain_starts: Sequence[int] = (0,)) -> Tensor:
    """Returns (L, L, PAIR_CHANNELS) features of the states' covariance and of its ridge-regularised inverse."""
    length = rows.codes.shape[1]
    effective_rows = float(rows.weights.sum())
    profile = rows.profile()
    columns, states = _observed_states(profile, effective_rows)
    if not len(columns):
        return torch.zeros(length, length, PAIR_CHANNELS)

    def on_device(values: np.ndarray) -> Tensor:
        return torch.tensor(values).float().to(rows.device)

    frequency = profile[columns, states].astype(np.float32)
    column_of_state, state_codes = torch.from_numpy(np.stack([columns, states])).to(rows.device)
    covariance = _covariance(rows, column_of_state, state_codes, on_device(frequency), job.part(0, 0.25))

    first_states = torch.from_numpy(np.searchsorted(columns, np.arange(length))).to(rows.device)

    def corrected(scores: Tensor) -> Tensor:
        return on_device(apc(scores.cpu().numpy(), chain_starts))

    def sum_rows(matrix: Tensor, weights: np.ndarray) -> Tensor:
        """(states, states) to (L, states): the weighted sum over each column's states."""
        each_state = torch.arange(len(columns), device=rows.device)
        return F.embedding_bag(each_state, matrix, first_states, mode="sum", per_sample_weights=on_device(weights))

    def sum_columns(row_sums: Tensor, weights: np.ndarray) -> Tensor:
        """(L, states) to (L, L), likewise, with a zero diagonal."""
        weighted = row_sums * on_device(weights)
        return row_sums.new_zeros(length, length).index_add_(1, column_of_state, weighted).fill_diagonal_(0)

    def sum_blocks(matrix: Tensor, weights: np.ndarray) -> Tensor:
        """(states, states) to (L, L), with the same weights on both sides."""
        return sum_columns(sum_rows(matrix, weights), weights)

    is_residue = states != GAP
    is_gap = states == GAP
    is_query = states == rows.codes[0, columns]
    squares = covariance.square()
    covariance_norm = sum_blocks(squares, is_residue).sqrt()
    chi_square = sum_blocks(squares, is_residue / frequency).log1p()

    couplings = _couplings_(covariance, rows, columns, states, frequency, job.part(0.25, 0.9))
    torch.square(couplings, out=squares)
    coupling_norm = sum_blocks(squares, is_residue).sqrt()
    frequency_weighted_norm = sum_blocks(squares, is_residue * np.sqrt(frequency)).sqrt()
    del squares

    # The coupling of each property at i with each property at j, as departures from their columns' means.
    column_means = profile[:, :GAP] @ PROPERTIES[:, :GAP].T / np.maximum(1 - profile[:, GAP:], 1e-6)
    properties = (PROPERTIES[:, states] - column_means[columns].T) * is_residue
    property_couplings = []
    for property_at_i in properties:
        row_sums = sum_rows(couplings, property_at_i)
        property_couplings += [sum_columns(row_sums, property_at_j) for property_at_j in properties]

    channels = [
        _standardised(coupling_norm),
        _standardised(corrected(coupling_norm)),
        _standardised(corrected(frequency_weighted_norm)),
        _standardised(corrected(covariance_norm)),
        _standardised(corrected(chi_square)),
        _compressed(corrected(coupling_norm).mul(10)),
        _standardised(sum_blocks(couplings, is_gap)),
        _standardised(sum_blocks(couplings, is_query)),
        _pair_occupancy(rows),
        *_standardised(torch.stack(property_couplings)),
    ]
    return torch.stack(channels, -1)
