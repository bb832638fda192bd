"""`fusion` on one window. The language model reads the query with its homologs or, if it has few, in pieces too."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from engine.model.alignment import Alignment
from engine.predictors.fusion.download import language_model_folder
from engine.predictors.fusion.esm import Encoder
from engine.predictors.fusion.inference import load_network, run_network
from engine.predictors.fusion.language_features import Projection, Reading, average, family, read_sequences
from engine.predictors.fusion.network import Features, Network
from engine.predictors.fusion.windows import Blend, Prediction, pieces
from engine.predictors.weights import load_weights
from engine.runtime.devices import encoder_precision
from engine.runtime.job import Job

_HOMOLOG_RESIDUES = 2400
_FEWEST_HOMOLOGS = 2
_LARGE_SURENESS, _LARGE_SHARE = (0.2, 0.6), (0.0, 0.7)  # the share grows with the small network's sureness
_PIECE_WEIGHT = 0.5  # of a piece that is as sure as the whole
_RAMP = 20  # residues over which a piece fades in from a cut end


@dataclass(frozen=True)
class Language:
    encoder: Encoder
    projection: Projection
    small: Network
    large: Network

    @classmethod
    def load(cls, device: torch.device, job: Job) -> "Language":
        encoder = Encoder(language_model_folder(job), device, encoder_precision(device))
        projection = Projection(**load_weights("attention-projection"))
        small, large = (load_network(name, device, encoder.width) for name in ("fusion", "fusion-large"))
        return cls(encoder, projection, small, large)

    def predict(self, features: Features, reading: Reading, job: Job) -> Prediction:
        """The large network makes more of strong evidence, but reads too much into weak."""
        features, device = _including(features, reading), self.encoder.device
        first = run_network(self.small, features, device, job)
        share = float(np.interp(_sureness(first.contact), _LARGE_SURENESS, _LARGE_SHARE))
        if share:
            for own, other in zip(first, run_network(self.large, features, device, job), strict=True):
                own += share * (other - own)
        return first


def _including(features: Features, reading: Reading) -> Features:
    return features._replace(embedding=reading.embedding, attention=reading.compressed_attention())


def _sureness(chances: np.ndarray) -> float:
    """The mean of the best 2L of (L, L) chances of contact."""
    return float(np.sort(np.triu(chances, 12), None)[-2 * len(chances) :].mean())


def _trust(chances: np.ndarray) -> float:
    return (_sureness(chances) + 0.02) ** 4


def _from_family(
    language: Language, features: Features, readings: Sequence[Reading], present: np.ndarray, job: Job
) -> Prediction:
    """The model knows some members of a family far better than others, so each counts by its own prediction's trust."""
    weights = torch.from_numpy(present).float().to(language.encoder.device)
    for number, reading in enumerate(readings if len(readings) > 1 else ()):
        job.progress(number / (len(readings) + 1))
        own = run_network(language.small, _including(features, reading), language.encoder.device, job)
        weights[number] *= _trust(own.contact)
    return language.predict(features, average(readings, weights), job)


def _with_pieces(
    language: Language, features: Features, whole: Prediction, readings: Sequence[tuple[slice, Reading]], job: Job
) -> Prediction:
    """The model can miss a domain among its neighbours, and yet know it alone."""
    length, chances = len(features.single), whole.contact
    blend = Blend(length)
    blend.add(np.arange(length), whole, np.ones(length))
    for number, (span, reading) in enumerate(readings):
        job.progress(number / len(readings))
        own = Features(features.positions[span], features.single[span], features.pair[span, span])
        part, positions = language.predict(own, reading, job), np.arange(length)[span]
        cuts = [end for end in (span.start - 1, span.stop) if 0 <= end < length]
        ramp = np.abs(positions[:, None] - cuts).min(1).clip(max=_RAMP) / _RAMP
        blend.add(positions, part, ramp * _PIECE_WEIGHT * _trust(part.contact) / _trust(chances[span, span]))
    return blend.mean()


def predict_window(language: Language, features: Features, alignment: Alignment, job: Job) -> tuple[Prediction, int]:
    """Also returns how many homologs were read."""
    sequences, present = family(alignment, int(np.clip(_HOMOLOG_RESIDUES // alignment.length, _FEWEST_HOMOLOGS, 10)))
    members = len(sequences)
    spans = pieces(alignment.length) if members <= _FEWEST_HOMOLOGS else []
    sequences += [alignment.query[span] for span in spans]
    readings = read_sequences(language.encoder, language.projection, sequences, job.part(0, 0.8))
    result = _from_family(language, features, readings[:members], present, job.part(0.8, 0.85 if spans else 1))
    if spans:
        own = list(zip(spans, readings[members:], strict=True))
        result = _with_pieces(language, features, result, own, job.part(0.85, 1))
    return result, members - 1
