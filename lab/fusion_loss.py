"""What the networks are trained to predict."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from engine.model import geometry
from engine.model.distogram import CONTACT_BINS, EDGES, ORIENTED_DISTANCE, SECONDARY_STATES
from engine.predictors.fusion.network import Output
from lab.chains import Chain

LOSS_DIVISOR = 1e4  # about the pairs in a crop
_MEDIUM_SEPARATION = 12
_FAR_CONTACT_WEIGHT = 4.0  # of medium- and long-range pairs, relative to nearer ones
_ORIENTATION_WEIGHT = 0.5
_SECONDARY_WEIGHT = 8
_TORSION_WEIGHT = 5
_ACCESSIBILITY_WEIGHT = 40
_UNKNOWN_STATE = -1  # what `str.find` returns


def _true_orientations(backbone: np.ndarray, i: np.ndarray, j: np.ndarray) -> np.ndarray:
    """Returns (pairs, 5) targets for `Output.orientation`."""
    ca = backbone[:, geometry.CA]
    cb = geometry.ideal_cb(backbone)
    i_to_j = cb[j] - cb[i]
    i_to_j = i_to_j / np.linalg.norm(i_to_j, axis=1)[:, None]
    in_frame_of_i = np.einsum("pab,pb->pa", geometry.frames(backbone)[i], i_to_j)
    dihedral = geometry.dihedral(ca[i], cb[i], cb[j], ca[j])
    return np.column_stack([in_frame_of_i, np.cos(dihedral), np.sin(dihedral)])


def _squared_error(predicted: Tensor, true: np.ndarray) -> Tensor:
    """Returns the sum of squared errors over the true values that are not NaN."""
    target = torch.from_numpy(true).float().to(predicted.device)
    error = (predicted.float() - target.nan_to_num()) * target.isfinite()
    return error.square().sum()


def _select_pairs(values: Tensor, i: np.ndarray, j: np.ndarray) -> Tensor:
    """Returns (pairs, channels) from (L, L, channels)."""
    flat_index = torch.from_numpy(i * len(values) + j).to(values.device)
    return values.flatten(0, 1).index_select(0, flat_index)


def _distance_loss(logits: Tensor, distance: np.ndarray, separation: np.ndarray) -> Tensor:
    """Returns the cross-entropy of the distance bins plus that of contact, summed over the resolved pairs."""
    i, j = np.nonzero(np.triu(np.isfinite(distance), 1))
    log_probabilities = _select_pairs(logits, i, j).float().log_softmax(1)
    true_bins = torch.from_numpy(np.digitize(distance[i, j], EDGES)).to(logits.device)
    contact = log_probabilities[:, :CONTACT_BINS].exp().sum(1).clamp(1e-6, 1 - 1e-6)
    true_contact = (true_bins < CONTACT_BINS).float()
    weights = np.where(separation[i, j] >= _MEDIUM_SEPARATION, _FAR_CONTACT_WEIGHT, 1.0)
    contact_weights = torch.from_numpy(weights).float().to(logits.device)
    bin_loss = F.nll_loss(log_probabilities, true_bins, reduction="sum")
    return bin_loss + F.binary_cross_entropy(contact, true_contact, contact_weights, reduction="sum")


@np.errstate(invalid="ignore", divide="ignore")
def loss(output: Output, chain: Chain, positions: np.ndarray) -> Tensor:
    """Returns the scalar loss of the output for a chain's residues at `positions`.

    It is summed over pairs and residues, so that a small chain counts for little. Every term is a proper scoring rule,
    so that the predictions are calibrated.
    """
    backbone = chain.backbone[positions]
    distance = geometry.distance_matrix(backbone[:, geometry.CB])
    separation = np.abs(positions[:, None] - positions)
    total = _distance_loss(output.distance, distance, separation)

    i, j = np.nonzero((distance < ORIENTED_DISTANCE) & (separation > 0))
    orientations = _select_pairs(output.orientation, i, j)
    total += _ORIENTATION_WEIGHT * _squared_error(orientations, _true_orientations(backbone, i, j))

    codes = [SECONDARY_STATES.find(chain.secondary[position]) for position in positions]
    states = torch.tensor(codes, device=output.secondary.device)
    total += _SECONDARY_WEIGHT * F.cross_entropy(output.secondary, states, ignore_index=_UNKNOWN_STATE, reduction="sum")

    angles = geometry.torsions(chain.backbone)[positions]
    total += _TORSION_WEIGHT * _squared_error(output.torsions, np.stack([np.cos(angles), np.sin(angles)], -1))
    total += _ACCESSIBILITY_WEIGHT * _squared_error(output.accessibility, chain.accessibility[positions].clip(0, 1))
    return total / LOSS_DIVISOR
