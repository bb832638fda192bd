"""`fusion` on one window: ESM-2 encodes the query and its homologs, and two networks predict from the result."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from engine.model.alignment import Alignment
from engine.predictors.fusion.download import language_model_folder
from engine.predictors.fusion.esm import Encoder
from engine.predictors.fusion.esm_features import (
    AttentionProjection,
    EsmFeatures,
    esm_features,
    family_sequences,
    weighted_mean,
)
from engine.predictors.fusion.inference import load_network, run_network
from engine.predictors.fusion.network import Features, Network
from engine.predictors.fusion.windows import Blend, Prediction, fragments
from engine.runtime.devices import encoder_precision
from engine.runtime.job import Job
from engine.runtime.weights import load_weights

_HOMOLOG_RESIDUE_BUDGET = 2400  # all homologs together; this bounds ESM-2's time
_MIN_HOMOLOGS = 2  # asked for at any length; if the alignment has fewer, fragments are encoded too
_MAX_HOMOLOGS = 10
_TOP_MIN_SEPARATION = 12

# The large network's share of the blend rises linearly with the small network's mean top probability.
_TOP_PROBABILITY_RANGE = (0.2, 0.6)
_LARGE_SHARE_RANGE = (0.0, 0.7)

_FRAGMENT_WEIGHT = 0.5  # of a fragment that is as confident as the whole, whose weight is 1
_FADE_RESIDUES = 20  # over which a fragment's weight rises from a cut end


@dataclass(frozen=True)
class FusionModel:
    """ESM-2, the projection of its attention, and the two networks that read them."""

    encoder: Encoder
    projection: AttentionProjection
    small: Network
    large: Network

    @classmethod
    def load(cls, device: torch.device, job: Job) -> "FusionModel":
        """Returns the shipped model on the device. Downloads ESM-2 if it is absent."""
        encoder = Encoder(language_model_folder(job), device, encoder_precision(device))
        projection = AttentionProjection(**load_weights("attention-projection"))
        small = load_network("fusion", device, encoder.width)
        large = load_network("fusion-large", device, encoder.width)
        return cls(encoder, projection, small, large)

    def predict(self, features: Features, esm: EsmFeatures, job: Job) -> Prediction:
        """Returns the two networks' blended prediction from an alignment's features and ESM-2's."""
        return run_ensemble(self.small, self.large, with_esm(features, esm), self.encoder.device, job)


def with_esm(features: Features, esm: EsmFeatures) -> Features:
    """Returns an alignment's features with ESM-2's added."""
    return features._replace(embedding=esm.embedding, attention=esm.compressed_attention())


def mean_top_probability(probabilities: np.ndarray) -> float:
    """Returns the mean of the 2L highest medium- and long-range values of (L, L) contact probabilities."""
    ascending = np.sort(np.triu(probabilities, _TOP_MIN_SEPARATION), axis=None)
    return float(ascending[-2 * len(probabilities) :].mean())


def run_ensemble(small: Network, large: Network, features: Features, device: torch.device, job: Job) -> Prediction:
    """Returns the small network's prediction, with more of the large one's blended in the more confident it is.

    The large network is the more accurate on strong evidence, but overconfident on weak.
    """
    blended = run_network(small, features, device, job)
    confidence = mean_top_probability(blended.contact)
    large_share = float(np.interp(confidence, _TOP_PROBABILITY_RANGE, _LARGE_SHARE_RANGE))
    if large_share:
        for values, large_values in zip(blended, run_network(large, features, device, job), strict=True):
            values += large_share * (large_values - values)
    return blended


def _confidence_weight(probabilities: np.ndarray) -> float:
    """Returns a prediction's weight in an average: always positive, and steep so that the most confident dominate."""
    return (mean_top_probability(probabilities) + 0.02) ** 4


def _family_mean(
    model: FusionModel, features: Features, members: Sequence[EsmFeatures], present: np.ndarray, job: Job
) -> EsmFeatures:
    """Returns the mean ESM-2 features of the query and its homologs.

    Each member is weighted by the confidence of the prediction from it alone, because ESM-2 models some members of a
    family far better than others. `present` is (members, L), false at a member's gaps.
    """
    device = model.encoder.device
    weights = torch.from_numpy(present).float().to(device)
    if len(members) > 1:
        for index, member in enumerate(members):
            job.progress(index / (len(members) + 1))
            alone = run_network(model.small, with_esm(features, member), device, job)
            weights[index] *= _confidence_weight(alone.contact)
    return weighted_mean(members, weights)


def _fade_from_cuts(span: slice, length: int) -> np.ndarray:
    """Returns a weight for each residue of a fragment, rising from near 0 where the chain was cut to 1."""
    positions = np.arange(length)[span]
    cuts = [position for position in (span.start - 1, span.stop) if 0 <= position < length]
    distance_to_cut = np.abs(positions[:, None] - cuts).min(1)
    return distance_to_cut.clip(max=_FADE_RESIDUES) / _FADE_RESIDUES


def _blend_fragments(
    model: FusionModel, features: Features, whole: Prediction, encoded: Sequence[tuple[slice, EsmFeatures]], job: Job
) -> Prediction:
    """Returns `whole` blended with predictions for overlapping fragments, each weighted by its relative confidence.

    ESM-2 can fail on a domain inside a longer chain, and yet succeed on the same domain alone.
    """
    length = len(features.single)
    positions = np.arange(length)
    whole_contact = whole.contact
    blend = Blend(length)
    blend.add(positions, whole, np.ones(length))
    for index, (span, esm) in enumerate(encoded):
        job.progress(index / len(encoded))
        cropped = Features(features.positions[span], features.single[span], features.pair[span, span])
        fragment = model.predict(cropped, esm, job)
        confidence_alone = _confidence_weight(fragment.contact)
        confidence_in_whole = _confidence_weight(whole_contact[span, span])
        weights = _fade_from_cuts(span, length) * _FRAGMENT_WEIGHT * confidence_alone / confidence_in_whole
        blend.add(positions[span], fragment, weights)
    return blend.mean()


class WindowResult(NamedTuple):
    """What `fusion` makes of one window."""

    prediction: Prediction
    esm: EsmFeatures
    """The mean over the family."""
    homologs: int
    """How many ESM-2 encoded."""


def predict_window(
    model: FusionModel, features: Features, alignment: Alignment, job: Job, budget_share: float = 1.0
) -> WindowResult:
    """Returns the prediction for an alignment that fits in one window, with this share of ESM-2's usual time."""
    affordable = budget_share * _HOMOLOG_RESIDUE_BUDGET // alignment.length
    max_homologs = int(np.clip(affordable, _MIN_HOMOLOGS, _MAX_HOMOLOGS))
    family, present = family_sequences(alignment, max_homologs)
    homologs = len(family) - 1
    spans = fragments(alignment.length) if homologs < _MIN_HOMOLOGS else []

    # One pass for all sequences, so that ESM-2's weights are read only once.
    sequences = family + [alignment.query[span] for span in spans]
    encoded = esm_features(model.encoder, model.projection, sequences, job.part(0, 0.8))
    family_esm, fragment_esm = encoded[: len(family)], encoded[len(family) :]

    mean = _family_mean(model, features, family_esm, present, job.part(0.8, 0.85 if spans else 1))
    prediction = model.predict(features, mean, job)
    if spans:
        encoded_fragments = list(zip(spans, fragment_esm, strict=True))
        prediction = _blend_fragments(model, features, prediction, encoded_fragments, job.part(0.85, 1))
    return WindowResult(prediction, mean, homologs)
