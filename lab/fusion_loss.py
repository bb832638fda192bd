"""What the networks are trained to predict."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from engine.model import geometry
from engine.model.distogram import CONTACT_BINS, EDGES, ORIENTED_DISTANCE, SECONDARY_STATES
from engine.predictors.fusion.network import Output
from lab.chains import Chain


def _orientations(backbone: np.ndarray, i: np.ndarray, j: np.ndarray) -> np.ndarray:
    """(pairs, 5), as in `Output.orientation`."""
    ca, cb = backbone[:, geometry.CA], geometry.ideal_cb(backbone)
    towards = cb[j] - cb[i]
    direction = np.einsum(
        "pab,pb->pa", geometry.frames(backbone)[i], towards / np.linalg.norm(towards, axis=1)[:, None]
    )
    twist = geometry.dihedral(ca[i], cb[i], cb[j], ca[j])
    return np.column_stack([direction, np.cos(twist), np.sin(twist)])


def _squared_error(predicted: Tensor, true: np.ndarray) -> Tensor:
    """Summed over the known values."""
    target = torch.from_numpy(true).float().to(predicted.device)
    return ((predicted.float() - target.nan_to_num()) * target.isfinite()).square().sum()


@np.errstate(invalid="ignore", divide="ignore")
def loss(output: Output, chain: Chain, positions: np.ndarray) -> Tensor:
    """Summed over pairs and residues, so that a small chain counts for little. All terms are proper scoring rules."""
    device, backbone = output.distance.device, chain.backbone[positions]
    distance = geometry.distance_matrix(backbone[:, geometry.CB])
    separation = np.abs(positions[:, None] - positions)
    i, j = np.nonzero(np.triu(np.isfinite(distance), 1))
    log_p = output.distance.flatten(0, 1).index_select(0, torch.from_numpy(i * len(positions) + j).to(device))
    log_p = log_p.float().log_softmax(1)
    bins = torch.from_numpy(np.digitize(distance[i, j], EDGES)).to(device)
    contact = log_p[:, :CONTACT_BINS].exp().sum(1).clamp(1e-6, 1 - 1e-6)
    weight = torch.from_numpy(np.where(separation[i, j] >= 12, 4.0, 1.0)).float().to(device)
    total = F.nll_loss(log_p, bins, reduction="sum")
    total += F.binary_cross_entropy(contact, (bins < CONTACT_BINS).float(), weight, reduction="sum")

    i, j = np.nonzero((distance < ORIENTED_DISTANCE) & (separation > 0))
    chosen = output.orientation.flatten(0, 1).index_select(0, torch.from_numpy(i * len(positions) + j).to(device))
    total += 0.5 * _squared_error(chosen, _orientations(backbone, i, j))

    states = torch.tensor([SECONDARY_STATES.find(chain.secondary[each]) for each in positions], device=device)
    angles = geometry.torsions(chain.backbone)[positions]
    total += 8 * F.cross_entropy(output.secondary, states, ignore_index=-1, reduction="sum")
    total += 5 * _squared_error(output.torsions, np.stack([np.cos(angles), np.sin(angles)], -1))
    total += 40 * _squared_error(output.accessibility, chain.accessibility[positions].clip(0, 1))
    return total / 1e4
