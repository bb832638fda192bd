"""What the network is trained to predict. Every term is a proper scoring rule, so that predictions are calibrated.

The terms are sums over pairs and residues, so that a small chain counts for little. Unknown values are masked, never
left out, so that the shapes depend on the batch's shape alone.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from contactscope.model.distogram import BINS, CONTACT_BINS, EDGES, ORIENTED_DISTANCE
from contactscope.model.geometry import CONTACT_DISTANCE
from contactscope.predictors.fusion.network import DIRECTION_CHANNELS, Network, Output
from lab.fusion.inputs import Truth
from lab.fusion.readings import Readings

_MEDIUM_SEPARATION = 12
_FAR_CONTACT_WEIGHT = 4.0  # of medium- and long-range pairs, relative to nearer ones
_DIRECTION_WEIGHT = 0.5
_ROTATION_WEIGHT = 0.25
_SECONDARY_WEIGHT = 8
_TORSION_WEIGHT = 5
_ACCESSIBILITY_WEIGHT = 40


def _distances(points: Tensor) -> Tensor:
    """Returns (batch, L, L) from (batch, L, 3)."""
    return (points[:, :, None] - points[:, None]).square().sum(-1).sqrt()


def _squared_error(predicted: Tensor, true: Tensor) -> Tensor:
    """Returns each value's squared error, or 0 where the true value is NaN."""
    return (predicted.float() - true.nan_to_num()).square() * true.isfinite()


def true_orientations(truth: Truth) -> tuple[Tensor, Tensor]:
    """Returns the direction of j in the frame of i, (batch, L, L, 3), and j's axes in that frame, (batch, L, L, 9)."""
    i_to_j = truth.ideal_cb[:, None] - truth.ideal_cb[:, :, None]
    i_to_j = i_to_j * i_to_j.square().sum(-1, keepdim=True).rsqrt()
    direction = (truth.frames[:, :, None] * i_to_j[..., None, :]).sum(-1)
    rotation = (truth.frames[:, :, None, :, None] * truth.frames[:, None, :, None]).sum(-1)
    return direction, rotation.flatten(-2)


class PairLoss(nn.Module):
    """The loss of the distances and the orientations."""

    edges: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("edges", torch.tensor(EDGES).float(), persistent=False)

    def forward(self, logits: Tensor, orientation: Tensor, truth: Truth, positions: Tensor) -> Tensor:
        """Returns (3,): the cross-entropy of the bins, that of contact, and the orientations' squared error."""
        distance = _distances(truth.cb)
        separation = positions[:, None] - positions[:, :, None]
        is_scored = distance.isfinite() & (separation > 0)
        true_bin = (distance[..., None] >= self.edges).sum(-1, keepdim=True)
        bins = torch.arange(BINS, device=logits.device)
        log_probabilities = logits.float().log_softmax(-1)
        bin_loss = -(log_probabilities * (bins == true_bin)).sum(-1)

        contact = (log_probabilities.exp() * (bins < CONTACT_BINS)).sum(-1).clamp(1e-6, 1 - 1e-6)
        contact_loss = -torch.where(distance < CONTACT_DISTANCE, contact, 1 - contact).log()
        contact_loss = contact_loss * (1 + (_FAR_CONTACT_WEIGHT - 1) * (separation >= _MEDIUM_SEPARATION))

        direction, rotation = true_orientations(truth)
        orientation_loss = _DIRECTION_WEIGHT * _squared_error(orientation[..., :DIRECTION_CHANNELS], direction).sum(-1)
        orientation_loss += _ROTATION_WEIGHT * _squared_error(orientation[..., DIRECTION_CHANNELS:], rotation).sum(-1)
        is_oriented = (distance < ORIENTED_DISTANCE) & (separation != 0)
        terms = bin_loss * is_scored, contact_loss * is_scored, orientation_loss * is_oriented
        return torch.stack([term.sum() for term in terms])


def local_loss(output: Output, truth: Truth) -> Tensor:
    """Returns the loss of the secondary structure, the torsions and the accessibility."""
    secondary = F.cross_entropy(output.secondary.mT, truth.secondary, ignore_index=-1, reduction="none")
    return (
        _SECONDARY_WEIGHT * secondary.sum()
        + _TORSION_WEIGHT * _squared_error(output.torsions, truth.torsions).sum()
        + _ACCESSIBILITY_WEIGHT * _squared_error(output.accessibility, truth.accessibility).sum()
    )


class ProbeLoss(nn.Module):
    """The cross-entropy of the medium- and long-range contacts that the probe reads in each sequence's attention."""

    def forward(self, network: Network, attention: Tensor, readings: Readings, cb: Tensor) -> Tensor:
        """`attention` is (sequences, L, L, channels), and `cb` is the crops', (batch, L, 3)."""
        length = attention.shape[1]
        distance = _distances(cb[readings.owners])
        logits = network.probe(attention.asinh()).float()
        positions = readings.positions[:, :length]
        chains = readings.chains[:, :length]
        is_read = readings.weights > 0
        is_scored = distance.isfinite() & (positions[:, None] - positions[:, :, None] >= _MEDIUM_SEPARATION)
        is_scored &= (chains[:, None] == chains[:, :, None]) & is_read[:, None] & is_read[:, :, None]
        return (F.softplus(torch.where(distance < CONTACT_DISTANCE, -logits, logits)) * is_scored).sum()
