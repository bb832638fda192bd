"""A backbone as short pieces of ribbon or tube, for a painter to draw from back to front."""

from typing import NamedTuple

import numpy as np

from engine.model.geometry import CA, torsions
from engine.model.target import runs

_TUBE, _RIBBON, _ARROW = 0.3, 1.05, 1.7  # half widths, in ångströms


class Pieces(NamedTuple):
    ends: np.ndarray
    """(n, 2, 3) each piece's start and end."""
    sides: np.ndarray
    """(n, 2, 3) from the middle to the ribbon's edge, at both ends; zero for a tube."""
    radii: np.ndarray
    """(n,) of a tube."""
    colours: np.ndarray
    """(n, 3)"""


def observed_states(backbone: np.ndarray) -> np.ndarray:
    """(L,) H, E or C, from runs of residues with helical or extended torsions."""
    phi, psi = np.degrees(torsions(backbone)).T
    states = np.full(len(backbone), "C")
    helical, extended = (phi > -105) & (phi < -30) & (psi > -80) & (psi < -5), (phi < -70) & ((psi > 95) | (psi < -165))
    for state, mask, shortest in (("H", helical, 4), ("E", extended, 3)):
        for start, stop in runs(mask):
            if stop - start >= shortest:
                states[start:stop] = state
    return states


def _spline(points: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Catmull-Rom through (n, 3) points, at fractional indices."""
    index = at.astype(int)
    a, b, c, d = (points[(index + step).clip(0, len(points) - 1)] for step in (-1, 0, 1, 2))
    t = (at - index)[:, None]
    return b + t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a))) / 2


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


def _stretch(trace: np.ndarray, states: np.ndarray, colours: np.ndarray, steps: int, radius: float) -> Pieces:
    padded = np.pad(trace, ((1, 1), (0, 0)), "edge")
    across = _unit(np.cross(trace - padded[:-2], padded[2:] - trace))
    across[[0, -1]] = across[[1, -2]]
    across *= np.cumprod(np.append(1, np.where((across[1:] * across[:-1]).sum(1) < 0, -1, 1)))[:, None]
    flattened = np.where((states == "E")[:, None], (padded[:-2] + 2 * trace + padded[2:]) / 4, trace)
    at = np.linspace(0, len(trace) - 1, steps * (len(trace) - 1) + 1)
    points, sides = _spline(flattened, at), _unit(_spline(across, at))
    residue = at[:-1].astype(int)
    ribbon = (states[residue] != "C") & (states[residue] == states[residue + 1])
    head = ribbon & (states[residue] == "E") & (np.append(states, "C")[residue + 2] != "E")
    along = np.column_stack([at[:-1], at[1:]]) - residue[:, None]
    widths = np.where(head[:, None], _ARROW - (_ARROW - _TUBE) * along, _RIBBON) * ribbon[:, None]
    ends, sides = (np.stack([each[:-1], each[1:]], 1) for each in (points, sides))
    return Pieces(ends, sides * widths[..., None], np.full(len(ends), radius), colours[np.rint(at[:-1]).astype(int)])


def pieces(backbone: np.ndarray, colours: np.ndarray, cartoon: bool, radius: float = _TUBE) -> list[Pieces]:
    """One entry for each unbroken stretch of an (L, 5, 3) backbone, which is NaN where absent."""
    states = observed_states(backbone) if cartoon else np.full(len(backbone), "C")
    bonded = np.linalg.norm(np.diff(backbone[:, CA], axis=0), axis=1) < 4.5
    steps = int(np.clip(1100 // max(1, bonded.sum()), 1, 6))
    spans = [slice(start, stop + 1) for start, stop in runs(bonded)]
    return [_stretch(backbone[span, CA], states[span], colours[span], steps, radius) for span in spans]
