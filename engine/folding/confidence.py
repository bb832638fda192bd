"""What to expect of a model: each residue's lDDT, each pair's aligned error, and the TM-score.

Each is a logistic function of a few measures of how the model fits its restraints, and of how the models agree. The
coefficients, one set for each protocol, are calibrated by `lab.folding.fit_confidence`.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import expit

from contactscope.model.contact_map import MIN_SEPARATION
from contactscope.model.distogram import NEAR_BINS, Distogram, lddt_by_bin
from contactscope.model.geometry import (
    CA,
    CB,
    CONTACT_DISTANCE,
    aligned_errors,
    distance_matrix,
    lddt,
    tm_scale,
)
from contactscope.model.structure import LARGEST_ERROR
from contactscope.model.target import runs, spaced_positions, spans_of
from contactscope.runtime.job import Job
from contactscope.runtime.weights import load_weights

DISTANCES, CONFOLD = PROTOCOLS = ("distances", "CONFOLD")
_SLACK = 0.5  # ångströms by which a satisfied contact may pass its bound
_WINDOW = 9  # residues
_NEAR = 12  # ångströms
_GROUND = 1e-3  # a spring on every residue, so that a loose chain's resistance is finite

_DISTANT = 12  # residues apart
_UNPLACED_ERROR = 7  # ångströms
_SURE = 0.7  # a residue with this expected lDDT has a structure, wherever that lies
_SHORTEST_STRETCH = 3  # residues, placed or not


class Fit(NamedTuple):
    """How one model meets its restraints."""

    residues: np.ndarray
    """(n,) from 0 to 1."""
    springs: np.ndarray
    """(n, n) from 0 to 1: how firmly a restraint holds each pair where it is."""


def distance_fit(distogram: Distogram, backbone: np.ndarray) -> Fit:
    """Returns a model's fit to a distogram: each residue's expected CB lDDT, if the true distances follow it."""
    scores = np.zeros(len(backbone))
    springs = np.zeros((len(backbone),) * 2, np.float32)
    for residue, distances in enumerate(distance_matrix(backbone[:, CB])):
        probabilities = distogram.probabilities[residue][:, NEAR_BINS].astype(np.float32)
        probabilities[residue] = 0
        preserved = (probabilities * lddt_by_bin(distances)).sum(1)
        springs[residue] = preserved**4
        scores[residue] = preserved.sum() / max(probabilities.sum(), 1e-6)
    return Fit(scores, springs)


def is_satisfied(backbone: np.ndarray, pairs: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Returns (count,) whether each of (count, 2) pairs has its CB atoms within its bound, or nearly."""
    return np.linalg.norm(backbone[pairs[:, 0], CB] - backbone[pairs[:, 1], CB], axis=1) < bounds + _SLACK


def contact_fit(pairs: np.ndarray, bounds: np.ndarray, backbone: np.ndarray) -> Fit:
    """Returns a model's fit to the top 2L contacts: the overlap, around each residue, of the list's and its own."""
    length = len(backbone)
    pairs, bounds = pairs[: 2 * length], bounds[: 2 * length]
    listed, springs = np.zeros((2, length, length), np.float32)
    listed[*pairs.T] = 1
    springs[*pairs.T] = is_satisfied(backbone, pairs, bounds)
    either = np.maximum(listed, np.triu(distance_matrix(backbone[:, CB]) < CONTACT_DISTANCE, MIN_SEPARATION))
    met, all_contacts = (uniform_filter1d(pairs.sum(0) + pairs.sum(1), 5) for pairs in (springs, either))
    return Fit(met / (all_contacts + 0.5), springs + springs.T)


def _log_odds(shares: np.ndarray | float) -> np.ndarray:
    shares = np.clip(shares, 0.02, 0.98)
    return np.log(shares / (1 - shares))


class Measures:
    """The measures of one model that its confidence is worked out from. Each list begins with a constant."""

    def __init__(
        self,
        backbone: np.ndarray,
        others: Sequence[np.ndarray],
        fit: Fit,
        chain_starts: Sequence[int],
        disordered: np.ndarray,
    ) -> None:
        """Unless it is all of them, the residues of the (n,) mask `disordered` count in no measure of the whole."""
        self._ordered = ~disordered | disordered.all()
        self._backbone = backbone
        self._others = others
        self._fit = fit
        self._distances = distance_matrix(backbone[:, CA])
        positions = spaced_positions(chain_starts, len(backbone))
        self._separations = np.abs(positions[:, None] - positions)

    @cached_property
    def _agreement(self) -> np.ndarray:
        """(n,) the mean lDDT against the other models."""
        return np.mean([lddt(self._backbone[:, CA], other[:, CA]) for other in self._others], 0)

    @cached_property
    def _holds(self) -> np.ndarray:
        """(n,) the springs to residues that are far along the chain."""
        return (self._fit.springs * (self._separations >= MIN_SEPARATION)).sum(1)

    def of_residues(self) -> Iterator[np.ndarray | float]:
        """Yields (n,) measures, or one for all residues."""
        near = self._distances < _NEAR
        yield 1.0
        yield np.log(near.sum(1))
        for own in (_log_odds(self._fit.residues), _log_odds(self._agreement), np.log(self._holds + 0.1)):
            yield from (own, uniform_filter1d(own, _WINDOW), near @ own / near.sum(1), float(own[self._ordered].mean()))

    def _resistances(self) -> np.ndarray:
        """Returns (n, n) the variance of each pair's offset in the network of springs. It is high across a hinge."""
        springs = self._fit.springs + (self._separations == 1)
        covariance = np.linalg.inv(np.diag(springs.sum(1, dtype=float) + _GROUND) - springs)
        return covariance.diagonal()[:, None] + covariance.diagonal() - 2 * covariance

    def of_pairs(self, confidence: np.ndarray) -> Iterator[np.ndarray | float]:
        """Yields measures that broadcast to (n, n), given each residue's expected lDDT from 0 to 1."""
        sureness = _log_odds(confidence)
        reach = np.log(self._distances + 2)
        spread = sum(aligned_errors(self._backbone, other) for other in self._others) / len(self._others)
        resistance = np.log(self._resistances() + 0.05)
        yield from (
            1.0,
            sureness[:, None],
            sureness,
            float(sureness[self._ordered].mean()),
            reach,
            reach * sureness[:, None],
        )
        yield from (resistance, np.maximum(resistance, 0), np.log(spread + 0.5), self._fit.springs)
        yield np.log(self._separations.clip(1, 50)) * (1 - np.minimum(confidence[:, None], confidence))

    def of_model(self, confidence: np.ndarray, errors: np.ndarray) -> Iterator[np.ndarray | float]:
        """Yields single numbers, given the expected lDDT of each residue and the expected (n, n) aligned errors."""
        confidence = confidence[self._ordered]
        errors = errors[np.ix_(self._ordered, self._ordered)]
        by_best_frame = (1 / (1 + (errors / tm_scale(len(errors))) ** 2)).mean(1).max()
        yield from (1.0, _log_odds(by_best_frame), _log_odds(confidence.mean()), np.log(len(errors)))
        yield np.log(self._holds[self._ordered].mean() + 0.1)


class Confidence(NamedTuple):
    """What to expect of one model."""

    lddt: np.ndarray
    """(n,) from 0 to 1."""
    aligned_error: np.ndarray
    """(n, n) ångströms, as in `Structure`."""
    tm_score: float

    def unplaced(self, chain_starts: Sequence[int]) -> np.ndarray:
        """Returns (n,) the unsure stretches that are not expected near their place, seen from any distant residue."""
        positions = spaced_positions(chain_starts, len(self.lddt))
        unplaced = np.zeros(len(self.lddt), bool)
        is_distant = np.abs(positions[:, None] - positions) >= min(_DISTANT, len(positions) // 3)
        is_lost = np.where(is_distant, self.aligned_error, np.inf).min(0) > _UNPLACED_ERROR
        for span in spans_of(chain_starts, len(positions)):
            own = unplaced[span]
            for start, stop in runs((is_lost & (self.lddt < _SURE))[span]):
                own[start:stop] = stop - start >= _SHORTEST_STRETCH
            for (_, stop), (start, _) in pairwise(runs(own)):
                own[stop:start] = start - stop < _SHORTEST_STRETCH
        return unplaced


def logistic(measures: Iterator[np.ndarray | float], coefficients: np.ndarray) -> np.ndarray:
    """Returns the expected share, from 0 to 1, in the shape that the measures broadcast to."""
    return expit(sum(float(weight) * measure for weight, measure in zip(coefficients, measures, strict=True)))


def expected_errors(measures: Measures, confidence: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """Returns (n, n) aligned errors in ångströms, given each residue's expected lDDT from 0 to 1."""
    errors = LARGEST_ERROR * logistic(measures.of_pairs(confidence), coefficients)
    np.fill_diagonal(errors, 0)
    return errors


@cache
def _coefficients() -> Mapping[str, np.ndarray]:
    return {name: tensor.numpy() for name, tensor in load_weights("confidence").items()}


def confidence_of(measures: Measures, protocol: str, job: Job) -> Confidence:
    """Returns what to expect of a model that was folded by this protocol."""
    coefficients = _coefficients()
    by_residue = logistic(measures.of_residues(), coefficients[f"{protocol}.residues"])
    job.check()
    errors = expected_errors(measures, by_residue, coefficients[f"{protocol}.pairs"])
    job.check()
    tm_score = logistic(measures.of_model(by_residue, errors), coefficients[f"{protocol}.model"])
    return Confidence(by_residue, errors, float(tm_score))
