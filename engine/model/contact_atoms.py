"""The ways in which a structure's own contacts are counted."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from contactscope.model.geometry import CA, CB, CONTACT_DISTANCE


class ContactAtoms(NamedTuple):
    """Which atoms of two residues must be close."""

    title: str
    places: slice
    cutoff: float
    """The usual one, in ångströms."""


CONTACT_ATOMS = {
    "cb": ContactAtoms("Cβ", slice(CB, CB + 1), CONTACT_DISTANCE),
    "ca": ContactAtoms("Cα", slice(CA, CA + 1), CONTACT_DISTANCE),
    "heavy": ContactAtoms("any heavy atom", slice(None), 4.5),
}


@dataclass(frozen=True)
class ContactRule:
    """What counts as a contact."""

    atoms: str = "cb"
    cutoff: float | None = None
    """Ångströms. None for the usual one."""
    min_separation: int = 1
    """In the sequence, for two residues of one chain."""

    @property
    def distance(self) -> float:
        """The cut-off that holds."""
        return self.cutoff or CONTACT_ATOMS[self.atoms].cutoff


class OwnContacts(NamedTuple):
    """Pairs of residues in one structure."""

    pairs: np.ndarray
    """(count, 2) positions with i < j, in order."""
    distances: np.ndarray
    """(count,) ångströms between the nearest of their atoms: the mean over the models. NaN where unresolved."""
    frequencies: np.ndarray
    """(count,) the share of the models in which that is under the cut-off."""
