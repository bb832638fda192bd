"""DockQ and its parts (Basu & Wallner 2016), for models that have only a backbone and CB."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from engine.model.geometry import CA, CB, CONTACT_DISTANCE, distance_matrix, superpose
from engine.model.target import spans_of

_INTERFACE_DISTANCE = 12.0  # between CB atoms, for CAPRI's 10 Å between any atoms
_INTERFACE_SCALE, _LIGAND_SCALE = 1.5, 8.5  # ångströms
_FEWEST_CONTACTS = 5  # for two chains to have an interface
_FEWEST_RESIDUES = 3


class DockingScores(NamedTuple):
    """How well a model has the native's interfaces. With several, each measure is their mean."""

    dockq: float
    fnat: float
    """The share of the native's contacts between the chains that the model has."""
    irmsd: float
    """Of the interface's backbone, in ångströms."""
    lrmsd: float
    """Of the smaller chain's backbone, once the larger chains are superposed."""


def _rmsd(model: np.ndarray, native: np.ndarray, fitted: np.ndarray, measured: np.ndarray) -> float:
    """Returns the backbone RMSD of the `measured` residues after a superposition of the `fitted` ones."""
    has_atom = np.isfinite(model[:, :CB, 0] + native[:, :CB, 0])
    fit, measure = has_atom & fitted[:, None], has_atom & measured[:, None]
    moving, fixed = model[:, :CB].astype(float), native[:, :CB]
    rotation, shift = superpose(moving[fit], fixed[fit], np.ones(fit.sum()))
    return float(np.sqrt(((moving[measure] @ rotation + shift - fixed[measure]) ** 2).sum(1).mean()))


def score_docking(model: np.ndarray, native: np.ndarray, chain_starts: tuple[int, ...]) -> DockingScores | None:
    """Returns the scores of (L, 5, 3) backbones, NaN where absent. None if they have no interface to compare."""
    native_distances, model_distances = distance_matrix(native[:, CB]), distance_matrix(model[:, CB])
    in_both, scores = np.isfinite(model[:, CA, 0] + native[:, CA, 0]), []
    for first, second in combinations(spans_of(chain_starts, len(native)), 2):
        is_contact = native_distances[first, second] < CONTACT_DISTANCE
        is_near = native_distances[first, second] < _INTERFACE_DISTANCE
        interface, one, other = np.zeros((3, len(native)), bool)
        interface[first], interface[second] = is_near.any(1), is_near.any(0)
        one[first], other[second] = in_both[first], in_both[second]
        if (
            is_contact.sum() < _FEWEST_CONTACTS
            or min((interface & each).sum() for each in (one, other)) < _FEWEST_RESIDUES
        ):
            continue
        fnat = float((model_distances[first, second][is_contact] < CONTACT_DISTANCE).mean())
        irmsd = _rmsd(model, native, interface, interface)
        lrmsd = _rmsd(model, native, *((one, other) if one.sum() >= other.sum() else (other, one)))
        dockq = (fnat + 1 / (1 + (irmsd / _INTERFACE_SCALE) ** 2) + 1 / (1 + (lrmsd / _LIGAND_SCALE) ** 2)) / 3
        scores.append([dockq, fnat, irmsd, lrmsd])
    return DockingScores(*np.mean(scores, 0).tolist()) if scores else None
