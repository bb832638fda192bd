"""`fusion` and `fusion-offline`, from an alignment to a contact map."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import torch

from engine.model.alignment import Alignment
from engine.model.contact_map import ContactMap
from engine.model.distogram import Distogram, LocalStructure
from engine.predictors.fusion.alignment_features import WeightedRows, pair_features, single_features
from engine.predictors.fusion.download import ESM2_650M, language_model_folder
from engine.predictors.fusion.esm import Encoder
from engine.predictors.fusion.language_features import ATTENTION_CHANNELS, Projection, Reading, average, read_family
from engine.predictors.fusion.network import Features, Network
from engine.predictors.fusion.windows import Blend, Prediction, tiles, uncovered, windows
from engine.predictors.weights import load_weights
from engine.runtime.devices import encoder_precision, float_precision
from engine.runtime.job import Job
from engine.runtime.memory import require_memory

WINDOW = 1022  # the longest sequence that ESM-2 was trained on
WEAK_PRECISION = 50  # percent expected of the top L/5
_HOMOLOG_RESIDUES = 2400
_TILE_WEIGHT = 1e-6  # a tile counts only where no window reaches


@dataclass(frozen=True)
class Language:
    encoder: Encoder
    projection: Projection
    network: Network


def load_network(name: str, device: torch.device, embedding_width: int = 0) -> Network:
    network = Network(embedding_width, ATTENTION_CHANNELS)
    network.load_state_dict(load_weights(name))
    return network.eval().to(device)


@torch.no_grad()
def run_network(network: Network, features: Features, device: torch.device, job: Job) -> Prediction:
    with torch.autocast("cpu", enabled=float_precision(device) == torch.bfloat16):
        output = network(Features._make(None if part is None else part.to(device) for part in features), job)
    parts = [
        output.distance.float().softmax(-1),
        output.orientation[..., :3],
        output.secondary.softmax(-1),
        *output[3:],
    ]
    return Prediction(*(part.float().cpu().numpy() for part in parts))


def _with_language(features: Features, language: Language, alignment: Alignment, job: Job) -> tuple[Features, int]:
    """Adds the mean reading of the query and its homologs; also returns how many homologs that took.

    The language model knows some members of a family far better than others, so each counts by how sure the network
    is of the contacts from its reading alone.
    """

    def including(reading: Reading) -> Features:
        return features._replace(embedding=reading.embedding, attention=reading.compressed_attention())

    homologs = int(np.clip(_HOMOLOG_RESIDUES // alignment.length, 2, 10))
    readings, weights = read_family(language.encoder, language.projection, alignment, homologs, job.part(0, 0.85))
    for number, reading in enumerate(readings if len(readings) > 1 else ()):
        job.progress(0.85 + 0.15 * number / len(readings))
        chances = run_network(language.network, including(reading), language.encoder.device, job).contact
        sureness = np.sort(np.triu(chances, 12), None)[-2 * alignment.length :].mean()
        weights[number] *= max(float(sureness), 0.01) ** 4
    return including(average(readings, weights)), len(readings) - 1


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
    rows, offline = WeightedRows.of(alignment, job.part(0, 0.03)), load_network("fusion-offline", device)
    parts = [(each, 1.0) for each in windows(length, window)] + [(each, _TILE_WEIGHT) for each in tiles(length, window)]
    blend, homologs = Blend(length), 0
    for number, (positions, weight) in enumerate(parts):
        step = job.part(0.03, 1).part(number / len(parts), (number + 1) / len(parts))
        columns, network = rows.columns(positions), offline
        pair = pair_features(columns, step.part(0, 0.2 if language else 0.8))
        features = Features(torch.from_numpy(positions), single_features(columns), pair)
        if language and weight != _TILE_WEIGHT:
            features, homologs = _with_language(features, language, alignment.columns(positions), step.part(0.2, 0.95))
            network = language.network
        blend.add(positions, run_network(network, features, device, step), weight)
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


def load_language(device: torch.device, job: Job) -> Language:
    encoder = Encoder(language_model_folder(job), device, encoder_precision(device))
    projection = Projection(**load_weights("attention-projection"))
    return Language(encoder, projection, load_network("fusion", device, encoder.width))


def fusion(alignment: Alignment, parts: Mapping[str, ContactMap], device: torch.device, job: Job) -> ContactMap:
    return predict(alignment, load_language(device, job), device, job)


def fusion_offline(alignment: Alignment, parts: Mapping[str, ContactMap], device: torch.device, job: Job) -> ContactMap:
    return predict(alignment, None, device, job)
