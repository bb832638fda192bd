"""Restraints as the map and the 3D view draw them."""

from collections.abc import Sequence

import numpy as np

from contactscope.gui.theme import GREEN, RED, VIOLET
from contactscope.reports.restraints import MET, NOT_JUDGED, VIOLATED, RestraintCheck

COLOURS = {VIOLATED: RED, MET: GREEN, NOT_JUDGED: VIOLET}
_TITLES = {VIOLATED: "restraint violated", MET: "restraint met", NOT_JUDGED: "restraint, not judged"}


def by_verdict(checks: Sequence[RestraintCheck], masks: Sequence[np.ndarray] = ()) -> list[tuple[np.ndarray, str, str]]:
    """Returns (count, 2) pairs with their colour and name, the violated first. `masks` choose among each check's."""
    parts = []
    for verdict, colour in COLOURS.items():
        chosen = [
            check.pairs[(check.verdicts == verdict) & (masks[index] if masks else True)]
            for index, check in enumerate(checks)
        ]
        if any(map(len, chosen)):
            parts.append((np.unique(np.sort(np.concatenate(chosen), 1), axis=0), colour, _TITLES[verdict]))
    return parts
