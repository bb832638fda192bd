"""Sound structures with a known fault."""

from typing import NamedTuple

import numpy as np

from contactscope.model.geometry import CA

STRETCH, LOOP = 14, 4  # residues


class Planted(NamedTuple):
    """A backbone whose stretch from `start` belongs to the residues `shift` positions on."""

    backbone: np.ndarray
    start: int
    shift: int


def planted_error(native: np.ndarray, rng: np.random.Generator, shift: int, loop: int = LOOP) -> Planted | None:
    """Returns the native with a random stretch out of register, between two unbuilt loops. None if it has no room."""
    resolved = np.isfinite(native[:, CA, 0])
    starts = [
        each
        for each in range(2 * LOOP, len(native) - STRETCH - 2 * LOOP)
        if resolved[each - LOOP : each + STRETCH + LOOP].all()
    ]
    if not starts:
        return None
    start = int(rng.choice(starts))
    backbone = native.copy()
    backbone[start - loop : start + STRETCH + loop] = np.nan
    backbone[start : start + STRETCH] = native[start + shift : start + shift + STRETCH]
    return Planted(backbone, start, shift)
