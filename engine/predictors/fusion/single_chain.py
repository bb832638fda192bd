"""The network's prediction for one chain of any length."""

from typing import NamedTuple

import numpy as np
import torch

from contactscope.model.alignment import Alignment
from contactscope.model.alphabet import GAP
from contactscope.model.copies import CopyDistances
from contactscope.model.distogram import LocalStructure
from contactscope.predictors.fusion.alignment_features import WeightedRows, pair_features, single_features
from contactscope.predictors.fusion.esm_features import EsmFeatures
from contactscope.predictors.fusion.fusion_model import FusionModel, predict_window
from contactscope.predictors.fusion.inference import load_heads, load_network, read_heads, run_for_state, run_network
from contactscope.predictors.fusion.network import Features
from contactscope.predictors.fusion.tolerance import Preferences
from contactscope.predictors.fusion.windows import Blend, Prediction, taper, tiles, windows
from contactscope.runtime.job import Job

_TILE_WEIGHT = 1e-6  # so small that a tile counts only where no window reaches


class ChainResult(NamedTuple):
    """One chain's prediction, with what went into it."""

    prediction: Prediction
    rows: int
    homologs: int
    """How many ESM-2 encoded."""
    esm: EsmFeatures | None
    """None without ESM-2, or if the chain was read in several windows."""
    preferences: Preferences
    copies: CopyDistances
    disorder: np.ndarray
    cis: np.ndarray
    """(L,), these two, as in `LocalStructure`."""

    @property
    def local(self) -> LocalStructure:
        """What it says of each residue."""
        return LocalStructure(*self.prediction[2:], self.disorder, self.cis)


class _Crop(NamedTuple):
    """Residues that the network reads together."""

    positions: np.ndarray
    is_tile: bool
    """A tile joins two distant stretches. It is no real sequence, so ESM-2 does not read it."""

    def weights(self) -> np.ndarray:
        """Returns each residue's weight in the blend of all crops."""
        return (_TILE_WEIGHT if self.is_tile else 1.0) * taper(len(self.positions))


def _crops(length: int, window: int) -> list[_Crop]:
    crops = [_Crop(positions, is_tile=False) for positions in windows(length, window)]
    return crops + [_Crop(positions, is_tile=True) for positions in tiles(length, window)]


def predict_chain(
    alignment: Alignment,
    model: FusionModel | None,
    device: torch.device,
    job: Job,
    window: int,
    budget_share: float = 1.0,
) -> ChainResult:
    """Returns the prediction from the alignment, and from ESM-2 if there is a `model`.

    A sequence longer than `window` residues is predicted in overlapping windows, and the pairs that lie in no single
    window come from the alignment alone, in tiles.
    """
    rows = WeightedRows.of(alignment, job.part(0, 0.03), device)
    network = model.network if model else load_network(device)
    heads = model.heads if model else load_heads(device, uses_esm=False)
    crops = _crops(alignment.length, window)
    blend = Blend(alignment.length)
    homologs = 0
    esm = None
    copies = []
    language = np.zeros((alignment.length, GAP))
    disorder, cis = np.zeros((2, alignment.length), np.float32)
    best_weights = np.zeros(alignment.length)
    for index, crop in enumerate(crops):
        step = job.part(0.03, 1).part(index / len(crops), (index + 1) / len(crops))
        crop_rows = rows.columns(crop.positions)
        pair = pair_features(crop_rows, step.part(0, 0.2 if model else 0.8))
        features = Features(torch.from_numpy(crop.positions), single_features(crop_rows), pair)
        if crop.is_tile:
            blend.add(crop.positions, run_network(network, features, device, step), crop.weights())
            continue
        is_most_central = crop.weights() > best_weights[crop.positions]
        central = crop.positions[is_most_central]
        best_weights[central] = crop.weights()[is_most_central]
        if model:
            columns = alignment.columns(crop.positions)
            result = predict_window(model, features, columns, crop_rows.depth(), step.part(0.2, 1), budget_share)
            prediction, from_heads, own_disorder, esm, homologs, own_language = result
            language[central] = own_language[is_most_central]
        else:
            prediction, state = run_for_state(network, heads, features, features, device, step)
            from_heads = read_heads(heads, state, features, step)
            del state  # it would add to the next window's peak of memory
            own_disorder = heads.disorder.probabilities(features.single)
        disorder[central] = own_disorder[is_most_central]
        cis[central] = from_heads.cis[is_most_central]
        copies.append(from_heads.copies.placed_at(crop.positions))
        if len(crops) > 1:
            blend.add(crop.positions, prediction, crop.weights())
    if len(crops) > 1:
        prediction = blend.mean()
        esm = None
    preferences = Preferences.of(rows, language)
    return ChainResult(
        prediction, len(rows.codes), homologs, esm, preferences, CopyDistances.joined(copies), disorder, cis
    )
