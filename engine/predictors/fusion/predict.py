"""`fusion` and `fusion-offline`, from an alignment to a contact map."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import torch

from engine.model.alignment import Alignment
from engine.model.contact_map import ContactMap
from engine.model.distogram import Distogram, LocalStructure
from engine.predictors.fusion.alignment_features import WeightedRows, pair_features, single_features
from engine.predictors.fusion.download import ESM2_650M
from engine.predictors.fusion.fusion_model import FusionModel, predict_window
from engine.predictors.fusion.inference import load_network, run_network
from engine.predictors.fusion.network import Features
from engine.predictors.fusion.windows import Blend, taper, tiles, uncovered, windows
from engine.runtime.job import Job
from engine.runtime.memory import require_memory

WINDOW = 1022  # the longest sequence that ESM-2 was trained on
WEAK_PRECISION = 50  # percent expected of the top L/5
_TILE_WEIGHT = 1e-6  # so small that a tile counts only where no window reaches


class _Crop(NamedTuple):
    """Residues that a network reads together."""

    positions: np.ndarray
    is_tile: bool
    """A tile joins two distant stretches. It is no real sequence, so ESM-2 does not read it."""

    def weights(self) -> np.ndarray:
        """Returns each residue's weight in the blend of all crops."""
        return (_TILE_WEIGHT if self.is_tile else 1.0) * taper(len(self.positions))


def _crops(length: int, window: int) -> list[_Crop]:
    crops = [_Crop(positions, is_tile=False) for positions in windows(length, window)]
    return crops + [_Crop(positions, is_tile=True) for positions in tiles(length, window)]


def _peak_bytes(length: int, window: int) -> float:
    """Returns an estimate of the memory needed: a fixed part, one window's pairs and the whole blend's pairs."""
    return 5e8 + 2600 * min(length, window) ** 2 + 260 * length**2


def _notes(contacts: ContactMap, window: int, uses_esm: bool) -> tuple[str, ...]:
    """Returns the warnings for the user: that the prediction is weak, or that it was made in windows."""
    notes = []
    if contacts.expected_precision.get("L/5", 100) < WEAK_PRECISION:
        notes.append(
            f"This prediction is too weak to trust: expect about {contacts.expected_precision['L/5']:.0f}% of even "
            "the top L/5 long-range contacts to be right. A deeper alignment helps most."
        )
    if contacts.length > window:
        spans = ", ".join(f"{span[0] + 1}-{span[-1] + 1}" for span in windows(contacts.length, window))
        source = "the alignment alone, without the language model" if uses_esm else "tiles of two stretches"
        notes.append(
            f"The sequence was read in windows: {spans}. No window covered the "
            f"{uncovered(contacts.length, window).sum() // 2:,} pairs that lie in no single one; "
            f"they come from {source}."
        )
    return tuple(notes)


def predict(
    alignment: Alignment, model: FusionModel | None, device: torch.device, job: Job, window: int = WINDOW
) -> ContactMap:
    """Returns calibrated contact probabilities, with the distogram and the local structure.

    With no `model`, this is `fusion-offline`. A sequence longer than `window` residues is predicted in overlapping
    windows, and the pairs that lie in no single window come from the offline network, run on tiles.
    """
    name = "fusion" if model else "fusion-offline"
    require_memory(name, alignment.length, partial(_peak_bytes, window=window))
    rows = WeightedRows.of(alignment, job.part(0, 0.03))
    offline_network = cache(partial(load_network, "fusion-offline", device))  # `fusion` needs it only for tiles

    crops = _crops(alignment.length, window)
    blend = Blend(alignment.length)
    homologs = 0
    for index, crop in enumerate(crops):
        step = job.part(0.03, 1).part(index / len(crops), (index + 1) / len(crops))
        crop_rows = rows.columns(crop.positions)
        pair = pair_features(crop_rows, step.part(0, 0.2 if model else 0.8))
        features = Features(torch.from_numpy(crop.positions), single_features(crop_rows), pair)
        if model and not crop.is_tile:
            prediction, homologs = predict_window(model, features, alignment.columns(crop.positions), step.part(0.2, 1))
        else:
            prediction = run_network(offline_network(), features, device, step)
        blend.add(crop.positions, prediction, crop.weights())
    mean = blend.mean()

    parameters: dict[str, object] = {"rows": len(rows.codes)}
    if model:
        parameters |= {"language_model": ESM2_650M.repository, "homologs": homologs}
    contacts = ContactMap.from_matrix(
        name,
        mean.contact,
        calibrated=True,
        parameters=parameters,
        distogram=Distogram(mean.distance.astype(np.float16), mean.orientation.astype(np.float16)),
        local=LocalStructure(mean.secondary, mean.accessibility, mean.torsions),
    )
    return replace(contacts, notes=_notes(contacts, window, uses_esm=model is not None))


def fusion(alignment: Alignment, parts: Mapping[str, ContactMap], device: torch.device, job: Job) -> ContactMap:
    """Returns the prediction from the alignment and ESM-2, which is downloaded on first use."""
    return predict(alignment, FusionModel.load(device, job), device, job)


def fusion_offline(alignment: Alignment, parts: Mapping[str, ContactMap], device: torch.device, job: Job) -> ContactMap:
    """Returns the prediction from the alignment alone."""
    return predict(alignment, None, device, job)
