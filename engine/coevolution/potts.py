"""Fits a Potts model with symmetric couplings by maximising its pseudolikelihood.

Fields are (L, 21) and couplings (21 L, 21 L). The couplings are so large that they are always changed in place.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from contactscope.coevolution.one_hot import OneHotAlignment
from contactscope.coevolution.statistics import diagonal_blocks, pair_frequencies
from contactscope.model.alphabet import STATES
from contactscope.runtime.devices import map_on_cores
from contactscope.runtime.job import Job

MAX_STEPS = 100
_TOLERANCE = 1e-2  # one step's fall in the loss, as a share of the whole fall so far
_LEARNING_RATE = 0.6
_MOMENTUM = 0.4
_OVERSHOOT = 1e-6  # a relative rise in the loss that is more than rounding
_RATE_DECAY = 0.7  # after each overshoot
_INITIAL_PSEUDOCOUNT = 0.1  # sequences, for the fields to start from
_MODES = 24  # principal components that the preconditioner treats apart
_POWER_ITERATIONS = 4
_MAX_LOGIT = 60  # its exponential is finite
_MIN_PROBABILITY = 1e-30
_TRANSPOSE_ROWS = 256


class Penalty(NamedTuple):
    """The L2 regularisation of a Potts model."""

    field: float
    """Weight on the squared fields."""
    pair: Tensor
    """(L, L) weight on each pair of columns' squared couplings."""


def _add_transpose_(matrix: Tensor) -> None:
    """Adds a square matrix's transpose to it, a band at a time so that no second matrix is needed."""
    for start in range(0, len(matrix), _TRANSPOSE_ROWS):
        rows = slice(start, start + _TRANSPOSE_ROWS)
        columns = slice(0, rows.stop)
        band = matrix[rows, columns] + matrix[columns, rows].T.contiguous()
        matrix[rows, columns] = band
        matrix[columns, rows] = band.T


def _as_blocks(matrix: Tensor, length: int) -> Tensor:
    return matrix.view(length, STATES, length, STATES)


def objective(
    one_hot: OneHotAlignment, penalty: Penalty, fields: Tensor, couplings: Tensor, gradient: Tensor, job: Job
) -> tuple[float, Tensor]:
    """Returns the penalised negative log pseudolikelihood, and its (L, 21) gradient in the fields.

    The gradient in the couplings is written into `gradient`. Couplings act on one-hot rows less their mean, so that
    the fields hardly need to move as the couplings grow.
    """
    length = one_hot.length
    mean = one_hot.frequencies.flatten()
    consensus_logits = fields.flatten() + couplings[one_hot.consensus_states].sum(0) - mean @ couplings

    def add_tile(tile: tuple[slice, slice]) -> tuple[Tensor, Tensor]:
        """Writes the gradient for a few columns' logits. Returns their loss, and their fields' gradient."""
        job.check()
        (columns, states) = tile
        loss = couplings.new_zeros(())
        # What each state adds to this tile's logits, where it replaces its column's consensus.
        table = couplings[:, states].view(length, STATES, -1) - couplings[one_hot.consensus_states, states][:, None]
        table = table.flatten(0, 1).half()
        tile_gradient = torch.zeros_like(couplings[:, states])
        residual_sum = torch.zeros_like(consensus_logits[states])
        for block in one_hot.blocks:
            codes = block.codes[:, columns, None].long()
            weights = block.weights[:, None, None]
            logits = block.times(table).float().add_(consensus_logits[states])
            odds = logits.clamp_max_(_MAX_LOGIT).exp_().view(len(codes), -1, STATES)
            totals = odds @ odds.new_ones(STATES, 1)  # several times as fast as a softmax over so few states
            log_likelihoods = (odds.gather(2, codes) / totals).clamp_min(_MIN_PROBABILITY).log()
            loss -= (log_likelihoods * weights).sum()
            # Each row's weight times (predicted - observed).
            residuals = odds.mul_(weights / totals).scatter_add_(2, codes, -weights.expand_as(codes)).flatten(1)
            tile_gradient += block.transposed_times(residuals.half())
            residual_sum += residuals.sum(0)
        one_hot.fill_consensus_(tile_gradient, residual_sum)
        gradient[:, states] = tile_gradient.addr_(mean, residual_sum, alpha=-1)
        return loss, residual_sum

    losses, field_gradients = map(list, zip(*map_on_cores(add_tile, one_hot.tiles(), one_hot.device), strict=True))
    _add_transpose_(gradient)

    pair_weights = penalty.pair.repeat_interleave(STATES, 1)[:, None]
    gradient.view(length, STATES, -1).addcmul_(couplings.view(length, STATES, -1), pair_weights, value=2)
    diagonal_blocks(gradient, length).zero_()
    squared_norms = torch.linalg.vector_norm(_as_blocks(couplings, length), dim=3).square().sum(1)
    losses.append((squared_norms * penalty.pair).sum() / 2)  # the matrix holds each pair twice

    losses.append(penalty.field * fields.square().sum())
    field_gradient = torch.cat(field_gradients).view_as(fields) + 2 * penalty.field * fields
    return float(torch.stack(losses).cpu().double().sum()), field_gradient


def _uncoupled_objective(
    one_hot: OneHotAlignment, penalty: Penalty, fields: Tensor, covariance: Tensor
) -> tuple[float, Tensor, Tensor]:
    """Returns `objective` for couplings of zero, with both its gradients. The second overwrites the covariance."""
    counts = one_hot.m_eff * one_hot.frequencies
    loss = penalty.field * fields.square().sum() - (counts * fields.log_softmax(1)).sum()
    field_gradient = one_hot.m_eff * fields.softmax(1) - counts + 2 * penalty.field * fields
    diagonal_blocks(covariance, one_hot.length).zero_()
    return float(loss), field_gradient, covariance.mul_(-2 * one_hot.m_eff)


def _principal_modes(covariance: Tensor) -> tuple[Tensor, Tensor]:
    """Returns the largest eigenvalues, (modes,), and their eigenvectors, (21 L, modes), by subspace iteration."""
    basis = torch.randn(len(covariance), _MODES, generator=torch.Generator().manual_seed(0))
    for _ in range(_POWER_ITERATIONS):
        basis = torch.linalg.qr((covariance @ basis.to(covariance)).cpu()).Q
    basis = basis.to(covariance)
    eigenvalues, rotation = torch.linalg.eigh((basis.T @ covariance @ basis).cpu())
    return eigenvalues.to(covariance).clamp_min(0), basis @ rotation.to(covariance)


class _Preconditioner:
    """An estimate of the inverse Hessian: diagonal, but for the alignment's principal modes (clades, runs of gaps).

    The loss curves far more steeply along those few modes, which is what makes plain gradient steps slow.
    """

    def __init__(self, one_hot: OneHotAlignment, penalty: Penalty, covariance: Tensor) -> None:
        m_eff = one_hot.m_eff
        mean = one_hot.frequencies.flatten()
        variance = mean * (1 - mean)
        eigenvalues, self.modes = _principal_modes(covariance)
        mode_variance = variance @ self.modes.square()  # along each mode, were the states independent
        ridge = 2 * float(penalty.pair.mean())

        self.mode_state_scale = 1 / (m_eff * (eigenvalues[:, None] + mode_variance[:, None]) * variance + ridge)
        """(modes, 21 L) inverse curvature of the couplings between a mode and a state."""
        mode_mode_curvature = torch.outer(eigenvalues, mode_variance) + torch.outer(mode_variance, eigenvalues)
        self.mode_mode_scale = 1 / (m_eff * mode_mode_curvature + ridge)
        """(modes, modes) inverse curvature of the couplings between two modes."""
        self.coupling_curvature = torch.outer(2 * m_eff * variance, variance)
        """(21 L, 21 L) the Hessian's diagonal."""
        _as_blocks(self.coupling_curvature, one_hot.length).add_(2 * penalty.pair[:, None, :, None])
        self.field_scale = 1 / (2 * m_eff * one_hot.frequencies + 2 * penalty.field + 1)
        """(L, 21) inverse curvature of the fields."""

    def _add_along_modes_(self, matrix: Tensor, rows: Tensor) -> None:
        """Adds `modes @ rows`, and its transpose, to the matrix."""
        matrix.addmm_(torch.cat([self.modes, rows.T], 1), torch.cat([rows, self.modes.T]))

    def _project(self, matrix: Tensor) -> tuple[Tensor, Tensor]:
        """Returns a symmetric matrix's parts with a mode on one side, (modes, 21 L), and on both, (modes, modes)."""
        rows = self.modes.T @ matrix
        mode_mode = rows @ self.modes
        return rows - mode_mode @ self.modes.T, mode_mode

    def apply_(self, gradient: Tensor) -> None:
        """Multiplies the couplings' gradient by the inverse Hessian, in place."""
        # Take the modes out, and scale the rest by the diagonal. That leaks a little back into the modes.
        mode_state, mode_mode = self._project(gradient)
        self._add_along_modes_(gradient, -mode_state - mode_mode @ self.modes.T / 2)
        gradient.div_(self.coupling_curvature)
        leaked_mode_state, leaked_mode_mode = self._project(gradient)

        # Replace what leaked by the modes' own parts, each scaled by its curvature.
        mode_state = mode_state * self.mode_state_scale
        mode_state -= mode_state @ self.modes @ self.modes.T
        mode_mode_change = mode_mode * self.mode_mode_scale - leaked_mode_mode
        self._add_along_modes_(gradient, mode_state - leaked_mode_state + mode_mode_change @ self.modes.T / 2)


class PottsFit(NamedTuple):
    """A fitted model's couplings, and how the fit ended."""

    couplings: Tensor
    """(21 L, 21 L)"""
    steps: int
    complete: bool
    """False if time ran out first."""


def _has_converged(losses: list[float]) -> bool:
    """Returns whether the last two steps gained, on average, no more than `_TOLERANCE` of the whole gain."""
    return len(losses) > 2 and losses[-3] - losses[-1] <= 2 * _TOLERANCE * (losses[0] - losses[-1])


def fit(one_hot: OneHotAlignment, penalty: Penalty, job: Job) -> PottsFit:
    """Returns the couplings that minimise `objective`, found by preconditioned gradient descent with momentum."""
    mean = one_hot.frequencies.flatten()
    covariance = pair_frequencies(one_hot, job.part(0, 0.1)).addr_(mean, mean, alpha=-1)
    preconditioner = _Preconditioner(one_hot, penalty, covariance)
    fields = (one_hot.frequencies + _INITIAL_PSEUDOCOUNT / one_hot.m_eff).log()
    fields -= fields.mean(1, keepdim=True)
    field_velocity = torch.zeros_like(fields)
    couplings = torch.zeros_like(preconditioner.coupling_curvature)
    velocity = torch.zeros_like(couplings)
    loss, field_gradient, gradient = _uncoupled_objective(one_hot, penalty, fields, covariance)
    rate = _LEARNING_RATE
    losses: list[float] = []
    for step in range(1, MAX_STEPS + 1):
        job.progress(1 - 0.9 * 0.85**step)  # the number of steps is not known ahead
        if step > 1:
            loss, field_gradient = objective(one_hot, penalty, fields, couplings, gradient, job)
        if losses and loss > losses[-1] + _OVERSHOOT * abs(loss):
            # The last step overshot: take half of it back, and go on with shorter steps.
            couplings -= velocity.mul_(0.5)
            fields -= field_velocity.mul_(0.5)
            rate *= _RATE_DECAY
        else:
            losses.append(loss)
            preconditioner.apply_(gradient)
            diagonal_blocks(gradient, one_hot.length).zero_()
            # For both: velocity = momentum * velocity - rate * gradient.
            velocity.lerp_(gradient.mul_(-rate / (1 - _MOMENTUM)), 1 - _MOMENTUM)
            field_velocity.mul_(_MOMENTUM).sub_(field_gradient * preconditioner.field_scale, alpha=rate)
            couplings += velocity
            fields += field_velocity
            if _has_converged(losses):
                return PottsFit(couplings, step, complete=True)
        if job.out_of_time:
            return PottsFit(couplings, step, complete=False)
    job.on_note(f"The fit of the couplings did not converge in {MAX_STEPS} steps, so its scores are approximate.")
    return PottsFit(couplings, step, complete=True)
