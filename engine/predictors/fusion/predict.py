"""`fusion` and `fusion-offline`, from an alignment to a contact map."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial

import numpy as np
import torch

from engine.model.alignment import Alignment
from engine.model.contact_map import ContactMap
from engine.model.distogram import Distogram, LocalStructure
from engine.predictors.fusion.alignment_features import WeightedRows, pair_features, single_features
from engine.predictors.fusion.download import ESM2_650M
from engine.predictors.fusion.inference import load_network, run_network
from engine.predictors.fusion.language import Language, predict_window
from engine.predictors.fusion.network import Features
from engine.predictors.fusion.windows import Blend, taper, tiles, uncovered, windows
from engine.runtime.job import Job
from engine.runtime.memory import require_memory

WINDOW = 1022  # the longest sequence that ESM-2 was trained on
WEAK_PRECISION = 50  # percent expected of the top L/5
_TILE_WEIGHT = 1e-6  # a tile counts only where no window reaches


def _notes(contacts: ContactMap, window: int, language: bool) -> tuple[str, ...]:
    notes = []
    if contacts.expected_precision.get("L/5", 100) < WEAK_PRECISION:
        notes.append(
            f"This prediction is too weak to trust: expect about {contacts.expected_precision['L/5']:.0f}% of even "
            "the top L/5 long-range contacts to be right. A deeper alignment helps most."
        )
    if contacts.length > window:
        spans = ", ".join(f"{each[0] + 1}-{each[-1] + 1}" for each in windows(contacts.length, window))
        source = "the alignment alone, without the language model" if language else "tiles of two stretches"
        notes.append(
            f"The sequence was read in windows: {spans}. No window covered the "
            f"{uncovered(contacts.length, window).sum() // 2:,} pairs that lie in no single one; "
            f"they come from {source}."
        )
    return tuple(notes)


def predict(
    alignment: Alignment, language: Language | None, device: torch.device, job: Job, window: int = WINDOW
) -> ContactMap:
    length, name = alignment.length, "fusion" if language else "fusion-offline"
    require_memory(name, length, lambda size: 5e8 + 2600 * min(size, window) ** 2 + 260 * size**2)
    rows = WeightedRows.of(alignment, job.part(0, 0.03))
    parts = [(each, 1.0) for each in windows(length, window)] + [(each, _TILE_WEIGHT) for each in tiles(length, window)]
    blend, homologs = Blend(length), 0
    offline = cache(partial(load_network, "fusion-offline", device))  # fusion needs it only for tiles
    for number, (positions, weight) in enumerate(parts):
        step = job.part(0.03, 1).part(number / len(parts), (number + 1) / len(parts))
        columns = rows.columns(positions)
        pair = pair_features(columns, step.part(0, 0.2 if language else 0.8))
        features = Features(torch.from_numpy(positions), single_features(columns), pair)
        if language and weight != _TILE_WEIGHT:
            part, homologs = predict_window(language, features, alignment.columns(positions), step.part(0.2, 1))
        else:
            part = run_network(offline(), features, device, step)
        blend.add(positions, part, weight * taper(len(positions)))
    mean = blend.mean()
    contacts = ContactMap.from_matrix(
        name,
        mean.contact,
        calibrated=True,
        parameters={"rows": len(rows.codes)}
        | ({"language_model": ESM2_650M.repository, "homologs": homologs} if language else {}),
        distogram=Distogram(mean.distance.astype(np.float16), mean.orientation.astype(np.float16)),
        local=LocalStructure(*mean[2:]),
    )
    return replace(contacts, notes=_notes(contacts, window, language is not None))


def fusion(alignment: Alignment, parts: Mapping[str, ContactMap], device: torch.device, job: Job) -> ContactMap:
    return predict(alignment, Language.load(device, job), device, job)


def fusion_offline(alignment: Alignment, parts: Mapping[str, ContactMap], device: torch.device, job: Job) -> ContactMap:
    return predict(alignment, None, device, job)
