"""Fits a Potts model with symmetric couplings by maximising its pseudolikelihood."""

from typing import NamedTuple

import torch
from torch import Tensor

from engine.coevolution.design import Design
from engine.coevolution.statistics import diagonal_blocks, pair_frequencies
from engine.model.alphabet import GAP, STATES
from engine.runtime.job import Job

MAX_STEPS = 100
_TOLERANCE = 2e-3
_STIFF_DIRECTIONS = 24
_STEP, _MOMENTUM = 0.6, 0.4


class Penalty(NamedTuple):
    field: float
    """On each field's squared distance from `centre`."""
    centre: Tensor
    """(L, 21)"""
    pair: Tensor
    """(L, L) on each pair of columns' squared couplings."""
    gaps_are_missing: bool = False


def _add_transpose_(matrix: Tensor) -> None:
    for start in range(0, len(matrix), 256):
        rows, before = slice(start, start + 256), slice(0, start + 256)
        both = matrix[rows, before] + matrix[before, rows].T.contiguous()
        matrix[rows, before], matrix[before, rows] = both, both.T


def _blocks(matrix: Tensor, length: int) -> Tensor:
    return matrix.view(length, STATES, length, STATES)


def _drop_unused_(matrix: Tensor, length: int, penalty: Penalty) -> None:
    diagonal_blocks(matrix, length).zero_()
    if penalty.gaps_are_missing:
        _blocks(matrix, length)[:, GAP] = 0
        _blocks(matrix, length)[..., GAP] = 0


def objective(
    design: Design, penalty: Penalty, fields: Tensor, couplings: Tensor, gradient: Tensor, job: Job
) -> tuple[float, Tensor]:
    """The penalised negative log pseudolikelihood and its gradient in the fields; fills `gradient` for the couplings.

    Couplings act on centred one-hot rows, so the fields hardly move as they grow.
    """
    length, mean = design.length, design.frequency.flatten()
    offsets = fields.flatten() + couplings[design.commonest].sum(0) - mean @ couplings
    if penalty.gaps_are_missing:
        offsets[GAP::STATES] = -1e4
    losses, totals = [], []
    for columns, states in design.tiles():
        job.check()
        table = couplings[:, states].view(length, STATES, -1) - couplings[design.commonest, states][:, None]
        table, product = table.flatten(0, 1).half(), torch.zeros_like(couplings[:, states])
        total = torch.zeros_like(offsets[states])
        for block in design.blocks:
            codes = block.codes[:, columns, None].long()
            weights = block.weights[:, None, None].expand_as(codes)
            if penalty.gaps_are_missing:
                weights = weights * (codes != GAP)
            residual = (block.times(table) + offsets[states]).view(len(codes), -1, STATES).softmax(-1)
            losses.append(-(residual.gather(2, codes).clamp_min(1e-30).log() * weights).sum())
            residual = residual.mul_(weights).scatter_add_(2, codes, -weights).flatten(1)
            product += block.transposed_times(residual.half())
            total += residual.sum(0)
        gradient[:, states] = design.fill_commonest(product, total).addr_(mean, total, alpha=-1)
        totals.append(total)
    _add_transpose_(gradient)
    strength = penalty.pair.repeat_interleave(STATES, 1)[:, None]
    gradient.view(length, STATES, -1).addcmul_(couplings.view(length, STATES, -1), strength, value=2)
    _drop_unused_(gradient, length, penalty)
    squares = torch.linalg.vector_norm(_blocks(couplings, length), dim=3).square().sum(1)
    losses += [(squares * penalty.pair).sum() / 2, penalty.field * (fields - penalty.centre).square().sum()]
    field_gradient = torch.cat(totals).view_as(fields) + 2 * penalty.field * (fields - penalty.centre)
    return float(torch.stack(losses).cpu().double().sum()), field_gradient


class _Preconditioner:
    """An estimate of the inverse Hessian: diagonal, but for the alignment's main modes (clades, runs of gaps).

    Those few modes are what makes plain gradient steps slow.
    """

    def __init__(self, design: Design, penalty: Penalty, job: Job) -> None:
        mean, effective = design.frequency.flatten(), design.effective
        covariance = pair_frequencies(design, job).addr_(mean, mean, alpha=-1)
        if penalty.gaps_are_missing:
            covariance[GAP::STATES], covariance[:, GAP::STATES] = 0, 0
        modes = torch.randn(len(mean), _STIFF_DIRECTIONS, generator=torch.Generator().manual_seed(0))
        for _ in range(4):
            modes = torch.linalg.qr((covariance @ modes.to(mean)).cpu()).Q
        modes = modes.to(mean)
        values, rotation = (each.to(mean) for each in torch.linalg.eigh((modes.T @ covariance @ modes).cpu()))
        self.modes, values, variance = modes @ rotation, values.clamp_min(0), mean * (1 - mean)
        overlap, ridge = variance @ self.modes.square(), 2 * float(penalty.pair.mean())
        self.across = 1 / (effective * (values[:, None] + overlap[:, None]) * variance + ridge)
        self.among = 1 / (effective * (torch.outer(values, overlap) + torch.outer(overlap, values)) + ridge)
        self.diagonal = torch.outer(2 * effective * variance, variance, out=covariance)
        _blocks(self.diagonal, design.length).add_(2 * penalty.pair[:, None, :, None])
        self.fields = 1 / (2 * effective * design.frequency + 2 * penalty.field + 1)

    def _add_(self, matrix: Tensor, rows: Tensor) -> None:
        """matrix += modes @ rows, and its transpose."""
        matrix.addmm_(torch.cat([self.modes, rows.T], 1), torch.cat([rows, self.modes.T]))

    def _split(self, matrix: Tensor) -> tuple[Tensor, Tensor]:
        """The parts with a mode on one side only, and on both."""
        rows = self.modes.T @ matrix
        among = rows @ self.modes
        return rows - among @ self.modes.T, among

    def apply_(self, gradient: Tensor) -> None:
        across, among = self._split(gradient)
        self._add_(gradient, -across - among @ self.modes.T / 2)
        leaked_across, leaked_among = self._split(gradient.div_(self.diagonal))
        across = across * self.across
        across -= across @ self.modes @ self.modes.T
        self._add_(gradient, across - leaked_across + (among * self.among - leaked_among) @ self.modes.T / 2)


class Fit(NamedTuple):
    couplings: Tensor
    """(21 L, 21 L)"""
    steps: int
    complete: bool


def fit(design: Design, penalty: Penalty, job: Job) -> Fit:
    """Preconditioned steps with momentum, until one adds under `_TOLERANCE` of the gain so far."""
    preconditioner = _Preconditioner(design, penalty, job.part(0, 0.1))
    fields = (design.frequency + 0.1 / design.effective).log()
    fields -= fields.mean(1, keepdim=True)
    couplings, velocity, gradient = (torch.zeros_like(preconditioner.diagonal) for _ in range(3))
    field_velocity, rate = torch.zeros_like(fields), _STEP
    losses: list[float] = []
    for step in range(1, MAX_STEPS + 1):
        job.progress(1 - 0.9 * 0.85**step)
        loss, field_gradient = objective(design, penalty, fields, couplings, gradient, job)
        if losses and loss > losses[-1] + 1e-6 * abs(loss):  # overshot: go half way back, and on more gently
            couplings -= velocity.mul_(0.5)
            fields -= field_velocity.mul_(0.5)
            rate *= 0.7
            if job.out_of_time:
                return Fit(couplings, step, False)
            continue
        losses.append(loss)
        preconditioner.apply_(gradient)
        _drop_unused_(gradient, design.length, penalty)
        couplings += velocity.lerp_(gradient.mul_(-rate / (1 - _MOMENTUM)), 1 - _MOMENTUM)
        fields += field_velocity.mul_(_MOMENTUM).sub_(field_gradient * preconditioner.fields, alpha=rate)
        if len(losses) > 2 and losses[-3] - loss <= 2 * _TOLERANCE * (losses[0] - loss):
            break
        if job.out_of_time:
            return Fit(couplings, step, False)
    return Fit(couplings, step, True)
