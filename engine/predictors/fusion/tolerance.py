"""Scores how well every substitution is tolerated, from what a prediction has computed anyway."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from Bio.Align import substitution_matrices

from contactscope.model.alphabet import AMINO_ACIDS, GAP, HYDROPATHY, state_counts
from contactscope.model.distogram import CENTRES, Distogram, LocalStructure
from contactscope.predictors.fusion.alignment_features import WeightedRows
from contactscope.predictors.fusion.surroundings import SurroundingsNetwork, surroundings
from contactscope.runtime.weights import load_weights

TERMS = ("language", "profile", "conservation", "gaps", "crowding", "place", "exchange", "hydropathy", "proline")
_CLOSENESS = 12  # a homolog's weight rises e-fold with each 1/12 of identity to the query,
_IDENTITIES = (0.5, 0.9)  # is 1 at the first of these, and stops rising at the second
_PSEUDOCOUNTS = 5
_HALF_TRUSTED = 4  # effective homologs, at which the alignment's terms count for half
_CROWDING_DISTANCE = 12  # ångströms
_EXPOSED = 0.8  # relative accessibility
_NEUTRAL = 0.95  # the quantile of a protein's scores that counts as no effect
_LEAST_SPREAD = 0.02


class Preferences(NamedTuple):
    """What the sequences alone say of each position."""

    language: np.ndarray
    """(L, 20) ESM-2's log probabilities; 0 without it."""
    profile: np.ndarray
    """(L, 20) log frequencies among the homologs, of which the closest count most."""
    gaps: np.ndarray
    """(L,) the share of the homologs that lack it."""
    trust: np.ndarray
    """(L,) from 0 with no homolog to 1 with many."""

    @classmethod
    def of(cls, rows: WeightedRows, language: np.ndarray) -> "Preferences":
        """Returns them for one chain's alignment."""
        identity = (rows.codes == rows.codes[0]).sum(1) / np.maximum((rows.codes != GAP).sum(1), 1)
        closeness = np.exp(_CLOSENESS * (identity.clip(max=_IDENTITIES[1]) - _IDENTITIES[0]))
        counts = state_counts(rows.codes, rows.weights * closeness)[:, :GAP] + 1e-4
        blosum = substitution_matrices.load("BLOSUM62").select(AMINO_ACIDS)
        exchanges = (counts.sum(0) / counts.sum() + 1e-3) * 2 ** (np.asarray(blosum) / 2)
        expected = counts / counts.sum(1, keepdims=True) @ (exchanges / exchanges.sum(1, keepdims=True))
        frequencies = (counts + _PSEUDOCOUNTS * expected) / (counts.sum(1, keepdims=True) + _PSEUDOCOUNTS)
        homologs = max(0.0, float(rows.weights.sum()) - 1)
        trust = np.full(len(counts), homologs / (homologs + _HALF_TRUSTED))
        return cls(language, np.log(frequencies), rows.profile()[:, GAP], trust)


def _network() -> SurroundingsNetwork:
    network = SurroundingsNetwork()
    network.load_state_dict(load_weights("surroundings"))
    return network.eval()


def terms(
    codes: np.ndarray, spans: Sequence[slice], preferences: Preferences, distogram: Distogram, local: LocalStructure
) -> np.ndarray:
    """Returns (L, 20, terms) in the order of `TERMS`, standardised within each chain. Higher is better tolerated."""
    length = len(codes)

    def changes(values: np.ndarray) -> np.ndarray:
        return values - values[np.arange(length), codes.clip(max=GAP - 1), None]

    network = _network()
    features = surroundings(distogram, local, codes)
    is_near = (CENTRES < _CROWDING_DISTANCE).astype(np.float32)
    crowding = [
        (row.astype(np.float32) @ is_near)[np.abs(np.arange(length) - position) > 2].sum()
        for position, row in enumerate(distogram.probabilities)
    ]
    burial = 1 - local.accessibility.clip(0, _EXPOSED)[:, None] / _EXPOSED
    by_name = {
        "language": changes(preferences.language),
        "profile": changes(preferences.profile),
        "conservation": -(np.exp(preferences.profile) * preferences.profile).sum(1, keepdims=True),
        "gaps": preferences.gaps[:, None],
        "crowding": -np.array(crowding)[:, None],
        "place": changes(network.log_odds(features, np.full(length, GAP))),
        "exchange": changes(network.log_odds(features, codes)),
        "hydropathy": changes(np.tile(HYDROPATHY, (length, 1))) * burial,
        "proline": -np.eye(GAP)[AMINO_ACIDS.index("P")],
    }
    stacked = np.stack(np.broadcast_arrays(*(by_name[name] for name in TERMS)), -1)
    for span in spans:
        stacked[span] = (stacked[span] - stacked[span].mean((0, 1))) / stacked[span].std((0, 1)).clip(_LEAST_SPREAD)
    stacked[..., [TERMS.index(name) for name in ("profile", "conservation", "gaps")]] *= preferences.trust[
        :, None, None
    ]
    return stacked


def mutation_scores(codes: np.ndarray, spans: Sequence[slice], own_terms: np.ndarray, method: str) -> np.ndarray:
    """Returns (L, 20) scores: 0 for the wild type, and lower for what is less tolerated. NaN at an unknown residue."""
    scores = own_terms @ load_weights("mutations")[method].numpy()
    is_wild_type = codes[:, None] == np.arange(GAP)
    for span in spans:
        scores[span] -= np.quantile(scores[span][~is_wild_type[span]], _NEUTRAL)
    return np.where(codes[:, None] == GAP, np.nan, np.where(is_wild_type, 0, scores)).astype(np.float32)
