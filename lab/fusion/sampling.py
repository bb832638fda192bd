"""Which chains, crops and inputs the network is trained on. A batch holds crops of one length, so none is padded."""

from collections import Counter, defaultdict
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lab.data.profile_chains import ProfileChain
from lab.fusion.cache import Entry
from lab.fusion.examples import Example

_LENGTH_STEP = 16  # a crop's length is a multiple of this
_SHORTEST_CROP = 48
_RESIDUES_TO_PAIRS = 115  # a batch holds at most its pairs over this many residues, which bounds ESM-2's time

_CLUSTER_POWER = 0.3  # a cluster of n chains counts as n to this power
_DEPTH_POWER = 0.25  # deep alignments are scarce, so they are drawn in proportion to this power of their rows
_UNALIGNED_SHARES = {"chains": 0.64, "assemblies": 0.1, "afdb": 0.26}  # of the crops with no alignment, by source
_ALIGNED_SHARES = {"chains": 0.64, "assemblies": 0.22, "afdb": 0.14}
_CUT_SHARE = 0.17  # of the crops of deep alignments, which are shown as two chains
_MIN_ROWS_TO_CUT = 60
_CUT_LENGTHS = range(96, 257)
_MIN_GAP = 16  # between the two

_SUBSAMPLE_SHARE = 0.25  # of the crops with an alignment
_PROFILE_SHARE = 0.72  # of the other crops of `pdb` chains


class Phase(NamedTuple):
    """A part of the training."""

    start: float
    """The share of the training that comes before it."""
    longest_crop: int
    aligned_share: float
    """Of the crops, those that are shown with an alignment."""


PHASES = (Phase(0, 224, 0.45), Phase(0.8, 320, 0.6))


class Variant(Enum):
    """How much of its family an example is shown with."""

    WHOLE = auto()
    SUBSAMPLE = auto()
    PROFILE = auto()
    """The deep profile that a `pdb` chain comes with, and no coevolution."""
    QUERY_ONLY = auto()


_ESM_SHARES = {Variant.WHOLE: 0.62, Variant.SUBSAMPLE: 0.55, Variant.PROFILE: 0.66, Variant.QUERY_ONLY: 0.93}


class Draw(NamedTuple):
    """One input to the network."""

    example: Example
    crop: np.ndarray
    """Positions within the example."""
    chain_starts: tuple[int, ...]
    """Within the crop. With two, it is shown as a complex."""
    variant: Variant
    file: Path | None
    """Of the alignment's features, for the variants that have one."""
    uses_esm: bool


class _Candidate(NamedTuple):
    example: Example
    file: Path | None = None
    is_cut: bool = False


def cut_in_two(length: int, size: int, rng: np.random.Generator) -> tuple[np.ndarray, int]:
    """Returns `size` positions in two stretches, and the length of the first.

    They are apart and in either order, so that the network does not learn that one chain ends where the next begins.
    """
    first, second = np.sort(rng.integers(length - size - _MIN_GAP + 1, size=2))
    before, after = np.split(np.arange(size), [int(size * rng.uniform(0.35, 0.65))])
    stretches = [before + first, after + second + _MIN_GAP][:: rng.choice([1, -1])]
    return np.concatenate(stretches), len(stretches[0])


def _odds(examples: list[Example]) -> np.ndarray:
    """Returns each example's weight, from the size of its cluster."""
    sizes = Counter(example.cluster for example in examples)
    return np.array([sizes[example.cluster] ** (_CLUSTER_POWER - 1) for example in examples])


def _shared_out(examples: list[Example], odds: np.ndarray, shares: dict[str, float]) -> np.ndarray:
    """Returns the odds, scaled so that each source has its share."""
    sources = np.array([example.source for example in examples])
    totals = {source: odds[sources == source].sum() for source in shares}
    return odds * np.array([shares[source] / totals[source] for source in sources])


def _candidates(
    examples: list[Example], entries: dict[Example, Entry], aligned_share: float
) -> dict[_Candidate, float]:
    """Returns the probability of each way to show an example."""
    odds = _shared_out(examples, _odds(examples), _UNALIGNED_SHARES)
    found = dict(zip(map(_Candidate, examples), (1 - aligned_share) * odds / odds.sum(), strict=True))
    odds = _odds(list(entries)) * np.array([entry.rows for entry in entries.values()]) ** _DEPTH_POWER
    odds = _shared_out(list(entries), odds, _ALIGNED_SHARES)
    for (example, entry), probability in zip(entries.items(), aligned_share * odds / odds.sum(), strict=True):
        if entry.rows >= _MIN_ROWS_TO_CUT and len(example) >= _CUT_LENGTHS[0] + _MIN_GAP:
            found[_Candidate(example, entry.file, is_cut=True)] = probability * _CUT_SHARE
            probability *= 1 - _CUT_SHARE
        found[_Candidate(example, entry.file)] = probability
    return found


def _variant(candidate: _Candidate, rng: np.random.Generator) -> Variant:
    """Returns a variant. An alignment that is not cached yet is left out, so the cache may fill beside the training."""
    if candidate.file and candidate.file.exists():
        return Variant.SUBSAMPLE if rng.random() < _SUBSAMPLE_SHARE else Variant.WHOLE
    has_profile = isinstance(candidate.example.chain, ProfileChain)
    return Variant.PROFILE if has_profile and rng.random() < _PROFILE_SHARE else Variant.QUERY_ONLY


def _draw(candidate: _Candidate, length: int, rng: np.random.Generator) -> Draw:
    example = candidate.example
    variant = _variant(candidate, rng)
    file = candidate.file if variant in (Variant.WHOLE, Variant.SUBSAMPLE) else None
    uses_esm = rng.random() < _ESM_SHARES[variant]
    if candidate.is_cut:
        crop, second_start = cut_in_two(len(example), length, rng)
        return Draw(example, crop, (0, second_start), variant, file, uses_esm)
    crop = np.arange(length) + rng.integers(len(example) - length + 1)
    return Draw(example, crop, (0,), variant, file, uses_esm)


class Sampler:
    """Draws the batches of one phase."""

    def __init__(self, examples: list[Example], entries: dict[Example, Entry], phase: Phase, pairs: int) -> None:
        """A batch has about `pairs` pairs of residues, or fewer if its crops are short."""
        self._pairs = pairs
        by_length: dict[int, dict[_Candidate, float]] = defaultdict(dict)
        for candidate, probability in _candidates(examples, entries, phase.aligned_share).items():
            room = len(candidate.example)
            room = min(room - _MIN_GAP, _CUT_LENGTHS[-1]) if candidate.is_cut else room
            if (length := min(room, phase.longest_crop) // _LENGTH_STEP * _LENGTH_STEP) >= _SHORTEST_CROP:
                by_length[length][candidate] = probability
        self._members = {length: list(members) for length, members in by_length.items()}
        self._odds = {length: np.array(list(members.values())) for length, members in by_length.items()}
        self._length_odds = np.array([odds.sum() / self._size(length) for length, odds in self._odds.items()])

    def _size(self, length: int) -> int:
        """Returns the crops in a batch."""
        return max(2, round(self._pairs / (length * max(length, _RESIDUES_TO_PAIRS))))

    def draw(self, rng: np.random.Generator) -> list[Draw]:
        """Returns one batch's crops."""
        length = int(rng.choice(list(self._odds), p=self._length_odds / self._length_odds.sum()))
        odds = self._odds[length]
        chosen = rng.choice(len(odds), self._size(length), p=odds / odds.sum())
        return [_draw(self._members[length][index], length, rng) for index in chosen]
