"""Checks that an alignment's rows belong to its query: that they are its family, and in register with it.

A profile is grown from the query, as in PSI-BLAST (Altschul et al. 1997) but on the columns as they are given. A row's
fit is its score on that profile, in standard deviations above what its own residues would score in any order.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from contactscope.model.alphabet import AMINO_ACIDS, GAP, state_counts

_SAMPLE = 1500  # rows
_JUDGES = 100  # rows of the family that a group is compared with
_ROWS_AT_ONCE = 4096
_PSEUDOCOUNTS = 6
_MOST_ROUNDS = 8
_SURE_FIT = 5.0  # for a row to join a profile
_RELATED_FIT = 3.0  # of one group's rows on another group's profile
_SHIFTED_FIT = 1.5  # times the fit in register
_MOST_FAMILIES = 6
_FEWEST_STRANGERS = 3
_LEAST_SHARE = 0.04  # of the rows. A search lets in a few false hits, and they do no harm
_SHIFTS = [sign * size for size in range(1, 9) for sign in (1, -1)]
_SLIPPED_BITS = 30  # that a stretch of the query must gain by a shift
_FEWEST_TO_SLIP = 10  # rows

# Robinson & Robinson (1991), PNAS 88:8880.
_BACKGROUND = np.array([78, 51, 45, 54, 19, 43, 63, 74, 22, 51, 90, 57, 22, 39, 52, 71, 58, 13, 32, 64]) / 998


@cache
def _substitutions() -> np.ndarray:
    """Returns (20, 20) the probability that each row's amino acid is replaced by each column's, by BLOSUM62."""
    from Bio.Align import substitution_matrices

    blosum = substitution_matrices.load("BLOSUM62")
    half_bits = np.array([[blosum[first][second] for second in AMINO_ACIDS] for first in AMINO_ACIDS])
    odds = _BACKGROUND * 2 ** (half_bits / 2)
    return odds / odds.sum(1, keepdims=True)


def _profile(codes: np.ndarray) -> np.ndarray:
    """Returns (L, 21) the log odds, in bits, of each state in each column of (rows, L) codes. A gap's are 0."""
    counts = state_counts(codes)
    kinds = (counts[:, :GAP] > 0).sum(1, keepdims=True)
    shares = np.pad(1 / np.maximum(counts[:, :GAP] * kinds, 1), ((0, 0), (0, 1)))
    weights = shares[np.arange(codes.shape[1]), codes].sum(1) / np.maximum((codes != GAP).sum(1), 1)  # Henikoff's
    weighted = state_counts(codes, weights)[:, :GAP]
    totals = weighted.sum(1, keepdims=True)
    observed = np.where(totals > 0, weighted / np.maximum(totals, 1e-12), _BACKGROUND)
    evidence = max(kinds.mean() - 1, 0)
    frequencies = (evidence * observed + _PSEUDOCOUNTS * observed @ _substitutions()) / (evidence + _PSEUDOCOUNTS)
    return np.pad(np.log2(frequencies / _BACKGROUND), ((0, 0), (0, 1))).astype(np.float32)


def _fits(codes: np.ndarray, profile: np.ndarray) -> np.ndarray:
    """Returns (rows,) each row's fit to the profile."""
    fits = [np.zeros(0)]
    for start in range(0, len(codes), _ROWS_AT_ONCE):
        part = codes[start : start + _ROWS_AT_ONCE]
        is_residue = (part != GAP).astype(np.float32)
        residues = np.maximum(is_residue.sum(1, keepdims=True), 1)
        composition = state_counts(part.T)[:, :GAP].astype(np.float32) / residues
        expected = composition @ profile[:, :GAP].T
        variance = composition @ np.square(profile[:, :GAP]).T - np.square(expected)
        excess = profile[np.arange(len(profile)), part] - expected
        fits.append((excess * is_residue).sum(1) / np.sqrt((variance * is_residue).sum(1).clip(1e-6)))
    return np.concatenate(fits)


def _shifted(codes: np.ndarray, shift: int) -> np.ndarray:
    """Returns (rows, L) codes with every residue moved `shift` columns to the left."""
    padded = np.pad(codes, ((0, 0), (abs(shift), abs(shift))), constant_values=GAP)
    return padded[:, abs(shift) + shift :][:, : codes.shape[1]]


def _in_register(codes: np.ndarray, profile: np.ndarray) -> np.ndarray:
    """Returns (rows,) whether each row scores better as it is than at any shift."""
    columns = np.arange(len(profile))
    scores = [profile[columns, _shifted(codes, shift)].sum(1) for shift in (0, *_SHIFTS)]
    return np.argmax(scores, 0) == 0


def _family(codes: np.ndarray, seed: int) -> np.ndarray:
    """Returns (rows,) the rows that a profile gathers, as it grows from one of them."""
    members = np.arange(len(codes)) == seed
    for _ in range(_MOST_ROUNDS):
        profile = _profile(codes[members])
        others = np.flatnonzero(~members)
        fitting = others[_fits(codes[others], profile) > _SURE_FIT]
        joining = fitting[_in_register(codes[fitting], profile)]
        if not len(joining):
            break
        members[joining] = True
    return members


class Strangers(NamedTuple):
    """Rows that do not belong under the query."""

    rows: np.ndarray
    """(rows,) a mask."""
    shift: int = 0
    """How many columns they lie to the right of the query; 0 if they are another family."""


def _estrangement(group: np.ndarray, family: np.ndarray) -> int | None:
    """Returns `Strangers.shift` for a group of rows, or None if it is related to the family.

    Remote homologs hardly fit one by one, but the profile of many of them does.
    """
    overlaps = (family != GAP) @ (group != GAP).mean(0)
    overlapping = family[overlaps >= overlaps.max() / 2]  # the others may be homologs of another domain
    profile = _profile(group)
    family = overlapping[:: len(overlapping) // _JUDGES + 1]

    def fit(shift: int) -> float:
        judges = _fits(_shifted(family, -shift), profile)
        return float(max(judges[0], np.median(judges)))  # the first is the query, unless it is mostly unknown there

    fits = {shift: fit(shift) for shift in (0, *_SHIFTS)}
    best = max(fits, key=fits.__getitem__)
    if fits[best] > max(_SURE_FIT, _SHIFTED_FIT * fits[0]):
        return best
    return None if fits[0] > _RELATED_FIT else 0


def _stranger_groups(sample: np.ndarray, is_trusted: np.ndarray) -> list[Strangers]:
    """Returns all the other rows, if they are strangers as a whole; or else each family of strangers among them."""
    fewest = max(_FEWEST_STRANGERS, _LEAST_SHARE * len(sample))
    groups = []
    doubtful = np.flatnonzero(~is_trusted)
    if len(doubtful) >= fewest and (shift := _estrangement(sample[doubtful], sample[is_trusted])) is not None:
        return [Strangers(~is_trusted, shift)]
    for _ in range(_MOST_FAMILIES):
        if len(doubtful) < fewest:
            break
        codes = sample[doubtful]
        members = _family(codes, seed=int(_fits(codes, _profile(codes)).argmax()))
        if members.sum() >= fewest and (shift := _estrangement(codes[members], sample[is_trusted])) is not None:
            groups.append(Strangers(np.isin(np.arange(len(sample)), doubtful[members]), shift))
        doubtful = doubtful[~members]
    return groups


def _slipped_columns(query: np.ndarray, homologs: np.ndarray) -> np.ndarray:
    """Returns (L,) the stretch, if any, in which the query is out of register with all its homologs."""
    slipped = np.zeros(len(query), bool)
    best_gain = float(_SLIPPED_BITS)
    if len(homologs) < _FEWEST_TO_SLIP:
        return slipped
    profile = _profile(homologs)
    columns = np.arange(len(query))
    for shift in _SHIFTS:
        gains = profile[columns, _shifted(query[None], shift)[0]] - profile[columns, query]
        totals = np.append(0, gains.cumsum())
        rises = totals - np.minimum.accumulate(totals)
        if rises.max() > best_gain:
            stop = int(rises.argmax())
            slipped = (columns >= totals[:stop].argmin()) & (columns < stop)
            best_gain = rises.max()
    return slipped


class Misfits(NamedTuple):
    """What in an alignment does not belong to its query."""

    strangers: list[Strangers]
    slipped_columns: np.ndarray
    """(L,) the columns in which the other rows are out of register, as after an indel in the query alone."""


def find_misfits(codes: np.ndarray) -> Misfits:
    """Returns the misfits among (rows, L) codes, whose first row is the query."""
    step = len(codes) // _SAMPLE + 1
    sample = codes[::step]
    is_trusted = _family(sample, seed=0)
    groups = _stranger_groups(sample, is_trusted)
    strangers = []
    own_fits = _fits(codes, _profile(sample[is_trusted])) if groups else np.zeros(0)
    is_kept = np.ones(len(codes), bool)
    for group in groups:
        is_stranger = _fits(codes, _profile(sample[group.rows])) > np.maximum(own_fits, _SURE_FIT)
        is_stranger |= np.array_equal(group.rows, ~is_trusted) & (own_fits < _SURE_FIT)
        is_stranger[::step] = group.rows | (is_stranger[::step] & ~is_trusted)
        strangers.append(Strangers(is_stranger & is_kept, group.shift))
        is_kept &= ~is_stranger
    return Misfits(strangers, _slipped_columns(codes[0], sample[1:][is_trusted[1:]]))
