"""The networks' prediction between two chains, from their paired rows.

ESM-2 has never seen a complex. Its attention between two joined chains is nearly empty, which the networks would take
for proof that they do not touch. So it reads each chain alone, and the attention between them is imputed from the
offline network's prediction. The networks then judge that evidence with all that ESM-2 knows of each chain's surface.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from engine.model.alignment import Alignment
from engine.model.contact_map import BETWEEN_CHAINS, RANGES, separations
from engine.model.distogram import BINS, EDGES
from engine.model.target import spaced_positions
from engine.predictors.fusion.alignment_features import WeightedRows, pair_features, single_features
from engine.predictors.fusion.esm_features import EsmFeatures
from engine.predictors.fusion.fusion_model import FusionModel
from engine.predictors.fusion.inference import load_network, run_network
from engine.predictors.fusion.network import Features
from engine.predictors.fusion.windows import Prediction, taper, windows
from engine.runtime.job import Job

MOST_RESIDUES = 1100  # of two chains that the networks read at once
_NEAR_BINS = np.searchsorted(EDGES, [5.5, 7.5, 9, 11, 15])  # the distances whose probabilities predict attention
_RIDGE = 0.1
_LARGE_SHARE = 0.6


class Interface(NamedTuple):
    """The prediction for each residue of one chain with each of another."""

    distance: np.ndarray
    """(first, second, BINS) probabilities."""
    forward: np.ndarray
    """(first, second, 3) the direction to the second chain's residue, in the frame of the first's."""
    backward: np.ndarray
    """(first, second, 3) the direction to the first chain's residue, in the frame of the second's."""


def _imputed_attention(first: EsmFeatures, second: EsmFeatures, offline: Prediction) -> Tensor:
    """Returns (L, L, channels): each chain's own attention, and between them what such distances have within chains.

    That is a linear regression on the offline network's distances, over the chains' own long-range pairs.
    """
    start, length = len(first.embedding), len(offline.distance)
    attention = torch.zeros(length, length, first.attention.shape[-1])
    attention[:start, :start] = first.compressed_attention().cpu()
    attention[start:, start:] = second.compressed_attention().cpu()
    within = torch.from_numpy(offline.distance.cumsum(-1)[..., _NEAR_BINS])
    predictors = torch.cat([within, within.sqrt(), torch.ones(length, length, 1)], -1)

    positions = np.arange(length)
    separation = torch.from_numpy(separations(positions[:, None], positions, (0, start)))
    is_known = separation >= min(int(RANGES["long"][0]), int(separation.max()) // 2)
    known = predictors[is_known]
    slopes = torch.linalg.solve(known.T @ known + _RIDGE * torch.eye(known.shape[1]), known.T @ attention[is_known])
    attention[separation == BETWEEN_CHAINS] = predictors[separation == BETWEEN_CHAINS] @ slopes
    return attention


def _between(prediction: Prediction, start: int) -> Interface:
    orientation = prediction.orientation
    blocks = (
        prediction.distance[:start, start:],
        orientation[:start, start:],
        orientation[start:, :start].swapaxes(0, 1),
    )
    return Interface(*map(np.array, blocks))


def _predict_stretches(
    rows: WeightedRows, start: int, model: FusionModel | None, esm: list[EsmFeatures], device: torch.device, job: Job
) -> Interface:
    """Returns the prediction between the columns before `start` and those from there on."""
    positions = torch.from_numpy(spaced_positions((0, start), rows.codes.shape[1]))
    features = Features(positions, single_features(rows), pair_features(rows, job.part(0, 0.4), (0, start)))
    offline = run_network(load_network("fusion-offline", device), features, device, job)
    if model is None or len(esm) < 2:
        return _between(offline, start)
    embedding = torch.cat([each.embedding for each in esm])
    features = features._replace(embedding=embedding, attention=_imputed_attention(esm[0], esm[1], offline))
    del offline
    job.progress(0.55)
    small = _between(run_network(model.small, features, device, job), start)
    job.progress(0.7)
    large = _between(run_network(model.large, features, device, job), start)
    return Interface(*(one + _LARGE_SHARE * (other - one) for one, other in zip(small, large, strict=True)))


def _cropped(esm: EsmFeatures, stretch: np.ndarray) -> EsmFeatures:
    span = slice(stretch[0], stretch[-1] + 1)
    return EsmFeatures(esm.embedding[span], esm.attention[span, span])


def predict_interface(
    paired: Alignment,
    model: FusionModel | None,
    esm: tuple[EsmFeatures | None, EsmFeatures | None],
    device: torch.device,
    job: Job,
    most_residues: int = MOST_RESIDUES,
) -> Interface:
    """Returns the prediction between an alignment's two chains. Longer ones are read in overlapping stretches."""
    rows, start = WeightedRows.of(paired, job.part(0, 0.03), device), paired.chain_starts[1]
    lengths = start, paired.length - start
    longest_stretch = max(most_residues // 2, most_residues - min(lengths))
    crops = list(product(*(windows(length, longest_stretch) for length in lengths)))
    sums = Interface(*(np.zeros((*lengths, channels), np.float32) for channels in (BINS, 3, 3)))
    total = np.zeros((*lengths, 1), np.float32)
    for index, (first, second) in enumerate(crops):
        step = job.part(0.03, 1).part(index / len(crops), (index + 1) / len(crops))
        cropped = [_cropped(each, stretch) for each, stretch in zip(esm, (first, second), strict=True) if each]
        columns = rows.columns(np.concatenate([first, start + second]))
        found = _predict_stretches(columns, len(first), model, cropped, device, step)
        weight = np.minimum.outer(taper(len(first)), taper(len(second)))[..., None]
        total[np.ix_(first, second)] += weight
        for summed, values in zip(sums, found, strict=True):
            summed[np.ix_(first, second)] += weight * values
    return Interface(*(summed / total for summed in sums))
