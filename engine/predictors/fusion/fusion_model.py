"""`fusion` on one window: ESM-2 encodes the query and its homologs, and the network predicts from the result."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
import torch

from contactscope.model.alignment import Alignment
from contactscope.model.methods import METHODS
from contactscope.predictors.fusion.blocks import layer_norm
from contactscope.predictors.fusion.download import ESM2_650M, language_model_folder
from contactscope.predictors.fusion.esm import Encoder
from contactscope.predictors.fusion.esm_features import (
    AttentionProjection,
    EsmFeatures,
    esm_features,
    family_sequences,
    weighted_mean,
)
from contactscope.predictors.fusion.esm_weights import quickest_encoder
from contactscope.predictors.fusion.inference import (
    Heads,
    HeadsPrediction,
    load_heads,
    load_network,
    read_heads,
    run_for_state,
    run_network,
)
from contactscope.predictors.fusion.network import Features, Network
from contactscope.predictors.fusion.windows import Blend, Prediction, fragments
from contactscope.runtime.job import Job
from contactscope.runtime.weights import load_weights, weights_digest

_HOMOLOG_RESIDUE_BUDGET = 2400  # all homologs together; this bounds ESM-2's time
_MIN_HOMOLOGS = 2  # asked for at any length; if the alignment has fewer, fragments are encoded too
_MAX_HOMOLOGS = 10
_FIRST_HOMOLOGS = 4  # the others are read only if ESM-2 knows none of these well, nor the query
_WELL_KNOWN = 0.45  # the probe's mean top probability for one sequence
_WORTH_TRYING = 0.35  # the same, for the network to try the query alone first
_SURE_STRETCH = 0.45  # the mean probability of its expected contacts. On `valid`, homologs help only below that
_SURE_SHORT_STRETCH = 0.6  # the same in a short chain, where they help for longer
_DEEP = 1000  # effective rows. Where an alignment has more, they do not help either
_STRETCH_RESIDUES = 60
_SHORTEST_TRIED = 200  # residues. A shorter query's homologs cost little, and at times help though it seems known
_MOSTLY_DISORDERED = 0.7
_TOP_MIN_SEPARATION = 12

_FRAGMENT_WEIGHT = 0.5  # of a fragment that is as confident as the whole, whose weight is 1
_FADE_RESIDUES = 20  # over which a fragment's weight rises from a cut end

_WEIGHTS = METHODS["fusion"].weights
_loaded: dict[tuple[object, ...], "FusionModel"] = {}
"""The last model, which serves a whole batch, by what it was loaded from."""


@dataclass(frozen=True)
class FusionModel:
    """ESM-2, the projection of its attention, and the network that reads them."""

    encoder: Encoder
    projection: AttentionProjection
    network: Network
    heads: Heads
    set_aside: dict[str, EsmFeatures] = field(default_factory=dict)
    """The features of a sequence that was encoded ahead of its family. They are dropped at the next `encode`."""

    @classmethod
    def load(cls, device: torch.device, job: Job) -> "FusionModel":
        """Returns the shipped model on the device. Downloads ESM-2 if it is absent."""
        folder = language_model_folder(job)
        key = (folder, device, *map(weights_digest, _WEIGHTS))
        if key not in _loaded:
            _loaded.clear()
            encoder = quickest_encoder(folder, device, ESM2_650M.store, job)
            projection = AttentionProjection(**load_weights("attention-projection"))
            _loaded[key] = cls(encoder, projection, load_network(device), load_heads(device, uses_esm=True))
        return _loaded[key]

    def encode(self, sequences: Sequence[str], job: Job) -> list[EsmFeatures]:
        """Returns each sequence's ESM-2 features, from one pass over the weights."""
        known = dict(self.set_aside)
        self.set_aside.clear()
        if new := [sequence for sequence in dict.fromkeys(sequences) if sequence not in known]:
            known |= zip(new, esm_features(self.encoder, self.projection, new, job), strict=True)
        return [known[sequence] for sequence in sequences]

    def predict(self, features: Features, esm: EsmFeatures, job: Job) -> Prediction:
        """Returns the network's prediction from an alignment's features and ESM-2's."""
        return run_network(self.network, with_esm(features, esm), self.encoder.device, job)

    @torch.no_grad()
    def familiarity(self, esm: EsmFeatures) -> float:
        """Returns how well ESM-2 knows a sequence, from 0 to 1: the mean top probability from its attention alone."""
        return mean_top_probability(self.network.probe(esm.compressed_attention()).sigmoid().cpu().numpy())

    def disorder(self, esm: EsmFeatures) -> np.ndarray:
        """Returns (L,) probabilities for one sequence."""
        return self.heads.disorder.probabilities(layer_norm(esm.embedding))

    def may_suffice(self, query: EsmFeatures, depth: float = 1) -> bool:
        """Returns whether the query may need neither homologs nor fragments. `depth` is its mean effective rows."""
        is_long_or_deep = len(query.embedding) >= _SHORTEST_TRIED or depth >= _DEEP
        return is_long_or_deep and self.familiarity(query) >= _WORTH_TRYING


def unsure_stretches(probabilities: np.ndarray, disorder: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """Returns the (L,) mask of the stretches with a fold, few rows, and vague (L, L) contact probabilities.

    `depth` is (L,), the effective rows at each residue; in a short chain no number is enough. One well-known domain
    can hide another that is not known.
    """
    length = len(disorder)
    is_long = length >= _SHORTEST_TRIED
    sure = _SURE_STRETCH if is_long else _SURE_SHORT_STRETCH
    is_unsure = np.zeros(length, bool)
    above = np.triu(probabilities, _TOP_MIN_SEPARATION)
    distant = above + above.T
    for stretch in np.array_split(np.arange(length), max(1, length // _STRETCH_RESIDUES)):
        is_vague = np.square(distant[stretch]).sum() < sure * distant[stretch].sum()
        has_fold = disorder[stretch].mean() < _MOSTLY_DISORDERED
        rows_suffice = is_long and depth[stretch].mean() >= _DEEP
        is_unsure[stretch] = is_vague and has_fold and not rows_suffice
    return is_unsure


def with_esm(features: Features, esm: EsmFeatures) -> Features:
    """Returns an alignment's features with ESM-2's added."""
    return features._replace(embedding=esm.embedding, attention=esm.compressed_attention())


def mean_top_probability(probabilities: np.ndarray) -> float:
    """Returns the mean of the 2L highest medium- and long-range values of (L, L) contact probabilities."""
    ascending = np.sort(np.triu(probabilities, _TOP_MIN_SEPARATION), axis=None)
    return float(ascending[-2 * len(probabilities) :].mean())


def _confidence_weight(top_probability: float) -> float:
    """Returns a fragment's weight in an average: always positive, and steep so that the most confident dominate."""
    return (top_probability + 0.02) ** 4


def _family_mean(
    model: FusionModel, query: EsmFeatures, family: list[str], present: np.ndarray, job: Job
) -> tuple[EsmFeatures, int]:
    """Returns the mean ESM-2 features of the query and its homologs, and the number of homologs that were needed.

    ESM-2 knows some members of a family far better than others, and those count for more. `present` is (members, L),
    false at a member's gaps.
    """
    members = [query, *model.encode(family[1 : 1 + _FIRST_HOMOLOGS], job.part(0, 0.6))]
    familiarities = list(map(model.familiarity, members))
    if len(family) > len(members) and max(familiarities) < _WELL_KNOWN:
        others = model.encode(family[len(members) :], job.part(0.6, 1))
        members += others
        familiarities += map(model.familiarity, others)
    weights = present[: len(members)] * np.square(familiarities, dtype=np.float32)[:, None]
    return weighted_mean(members, torch.from_numpy(weights).to(model.encoder.device)), len(members) - 1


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
        confidence_alone = _confidence_weight(mean_top_probability(fragment.contact))
        confidence_in_whole = _confidence_weight(mean_top_probability(whole_contact[span, span]))
        weights = _fade_from_cuts(span, length) * _FRAGMENT_WEIGHT * confidence_alone / confidence_in_whole
        blend.add(positions[span], fragment, weights)
    return blend.mean()


class WindowResult(NamedTuple):
    """What `fusion` makes of one window."""

    prediction: Prediction
    from_heads: HeadsPrediction
    disorder: np.ndarray
    """(L,) probabilities."""
    esm: EsmFeatures
    """The mean over the family."""
    homologs: int
    """How many ESM-2 encoded."""
    language: np.ndarray
    """(L, 20) ESM-2's log probabilities for the query."""


def predict_window(
    model: FusionModel, features: Features, alignment: Alignment, depth: np.ndarray, job: Job, budget_share: float = 1.0
) -> WindowResult:
    """Returns the prediction for an alignment that fits in one window, with this share of ESM-2's usual time.

    ESM-2 reads only the query if that may suffice and no stretch is unsure. `depth` is as in `unsure_stretches`.
    """
    affordable = budget_share * _HOMOLOG_RESIDUE_BUDGET // alignment.length
    max_homologs = int(np.clip(affordable, _MIN_HOMOLOGS, _MAX_HOMOLOGS))
    family, present = family_sequences(alignment, max_homologs)
    (query,) = model.encode([alignment.query], job.part(0, 0.4))
    language = model.encoder.log_probabilities(query.embedding)
    disorder = model.disorder(query)
    of_query = with_esm(features, query)
    run = partial(run_for_state, model.network, model.heads, of_query=of_query, device=model.encoder.device, job=job)

    result = run(of_query) if model.may_suffice(query, depth.mean()) else None
    is_unsure = unsure_stretches(result[0].contact, disorder, depth) if result else np.ones(alignment.length, bool)
    lacks_homologs = len(family) - 1 < _MIN_HOMOLOGS
    spans = [span for span in fragments(alignment.length) if lacks_homologs and is_unsure[span].any()]
    mean, homologs = query, 0
    if is_unsure.any() and len(family) > 1:
        del result  # it would add to the peak of memory, as would the query's attention
        mean, homologs = _family_mean(model, query, family, present, job.part(0.4, 0.5 if spans else 0.9))
        del query
        result = run(with_esm(features, mean))
    prediction, state = result or run(of_query)
    from_heads = read_heads(model.heads, state, features, job)
    del result, state
    if spans:
        encoded = model.encode([alignment.query[span] for span in spans], job.part(0.5, 0.85))
        prediction = _blend_fragments(
            model, features, prediction, list(zip(spans, encoded, strict=True)), job.part(0.85, 1)
        )
    return WindowResult(prediction, from_heads, disorder, mean, homologs, language)
