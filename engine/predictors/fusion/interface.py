"""The network's prediction between two chains, from their paired rows.

ESM-2 has never seen a complex. Its attention between two joined chains is nearly empty, which the network would take
for proof that they do not touch. So it reads each chain alone, and the network is told that there is no attention
between them. It then judges the coevolution there with all that ESM-2 knows of each chain's surface.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
import torch

from contactscope.model.alignment import Alignment
from contactscope.model.distogram import BINS
from contactscope.model.target import spaced_positions
from contactscope.predictors.fusion.alignment_features import WeightedRows, pair_features, single_features
from contactscope.predictors.fusion.esm_features import EsmFeatures
from contactscope.predictors.fusion.fusion_model import FusionModel
from contactscope.predictors.fusion.inference import load_network, run_network
from contactscope.predictors.fusion.network import Features, Network
from contactscope.predictors.fusion.windows import Prediction, taper, windows
from contactscope.runtime.job import Job

MOST_RESIDUES = 1100  # of two chains that the network reads at once
_ENOUGH_PAIRS = 64  # effective paired rows


class Interface(NamedTuple):
    """The prediction for each residue of one chain with each of another."""

    distance: np.ndarray
    """(first, second, BINS) probabilities."""
    forward: np.ndarray
    """(first, second, 3) the direction to the second chain's residue, in the frame of the first's."""
    backward: np.ndarray
    """(first, second, 3) the direction to the first chain's residue, in the frame of the second's."""


def with_each_chains_esm(features: Features, first: EsmFeatures, second: EsmFeatures) -> Features:
    """Returns two chains' features with ESM-2's added, which say nothing of the pairs between the chains."""
    start, length = len(first.embedding), len(features.single)
    attention = first.attention.new_zeros(length, length, first.attention.shape[-1])
    attention[:start, :start] = first.compressed_attention()
    attention[start:, start:] = second.compressed_attention()
    is_first = torch.arange(length) < start
    embedding = torch.cat([first.embedding, second.embedding])
    return features._replace(embedding=embedding, attention=attention, has_attention=is_first[:, None] == is_first)


def _between(prediction: Prediction, start: int) -> Interface:
    orientation = prediction.orientation
    blocks = (
        prediction.distance[:start, start:],
        orientation[:start, start:],
        orientation[start:, :start].swapaxes(0, 1),
    )
    return Interface(*map(np.array, blocks))


def _predict_stretches(
    rows: WeightedRows, start: int, network: Network, esm: list[EsmFeatures], device: torch.device, job: Job
) -> Interface:
    """Returns the prediction between the columns before `start` and those from there on."""
    positions = torch.from_numpy(spaced_positions((0, start), rows.codes.shape[1]))
    features = Features(positions, single_features(rows), pair_features(rows, job.part(0, 0.4), (0, start)))
    if len(esm) == 2:
        features = with_each_chains_esm(features, *esm)
    return _between(run_network(network, features, device, job.part(0.4, 1)), start)


def _cropped(esm: EsmFeatures, stretch: np.ndarray) -> EsmFeatures:
    span = slice(stretch[0], stretch[-1] + 1)
    return EsmFeatures(esm.embedding[span], esm.attention[span, span])


def _as_far_as_supported(interface: Interface, effective_rows: float) -> Interface:
    """Returns the prediction with its probability moved to "far apart", the more so the fewer rows are paired.

    The network learned from chains that were cut in two, whose halves always touch. So from their surfaces alone it
    names an interface for any two, which is nearly always wrong.
    """
    trust = min(1, effective_rows / _ENOUGH_PAIRS)
    distance = interface.distance * trust
    distance[..., -1] += 1 - trust
    return interface._replace(distance=distance)


def predict_interface(
    paired: Alignment,
    model: FusionModel | None,
    esm: tuple[EsmFeatures | None, EsmFeatures | None],
    device: torch.device,
    job: Job,
    most_residues: int = MOST_RESIDUES,
) -> Interface:
    """Returns the prediction between an alignment's two chains. Longer ones are read in overlapping stretches."""
    rows = WeightedRows.of(paired, job.part(0, 0.03), device)
    start = paired.chain_starts[1]
    network = model.network if model else load_network(device)
    lengths = start, paired.length - start
    longest_stretch = max(most_residues // 2, most_residues - min(lengths))
    crops = list(product(*(windows(length, longest_stretch) for length in lengths)))
    sums = Interface(*(np.zeros((*lengths, channels), np.float32) for channels in (BINS, 3, 3)))
    total = np.zeros((*lengths, 1), np.float32)
    for index, (first, second) in enumerate(crops):
        step = job.part(0.03, 1).part(index / len(crops), (index + 1) / len(crops))
        cropped = [
            _cropped(features, stretch) for features, stretch in zip(esm, (first, second), strict=True) if features
        ]
        columns = rows.columns(np.concatenate([first, start + second]))
        found = _predict_stretches(columns, len(first), network, cropped, device, step)
        weight = np.minimum.outer(taper(len(first)), taper(len(second)))[..., None]
        total[np.ix_(first, second)] += weight
        for summed, values in zip(sums, found, strict=True):
            summed[np.ix_(first, second)] += weight * values
    return _as_far_as_supported(Interface(*(summed / total for summed in sums)), float(rows.weights.sum()))
