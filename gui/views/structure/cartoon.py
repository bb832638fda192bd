"""A backbone as short pieces of ribbon or tube, for a painter to draw from back to front."""

from typing import NamedTuple

import numpy as np

from contactscope.model.geometry import CA, torsions
from contactscope.model.target import runs

# In ångströms.
_TUBE_RADIUS = 0.3
_UNPLACED_RADIUS = 0.13
_RIBBON_HALF_WIDTH = 1.05
_ARROW_HALF_WIDTH = 1.7
_MAX_CA_STEP = 4.5  # a longer one is a chain break

_SHORTEST_HELIX = 4  # residues
_SHORTEST_STRAND = 3
_PIECE_BUDGET = 1100  # a longer chain gets fewer pieces for each residue, so that it still rotates smoothly
_MAX_PIECES_PER_RESIDUE = 6


class Pieces(NamedTuple):
    """Short straight pieces of ribbon or tube, in ångströms."""

    ends: np.ndarray
    """(n, 2, 3) each piece's start and end."""
    sides: np.ndarray
    """(n, 2, 3) from the middle to the ribbon's edge, at both ends; zero for a tube."""
    radii: np.ndarray
    """(n,) of a tube."""
    colours: np.ndarray
    """(n, 3) RGB, from 0 to 255."""

    @property
    def is_ribbon(self) -> np.ndarray:
        """Returns (n,) True for a piece of ribbon, and False for a piece of tube."""
        return np.asarray(self.sides.any((1, 2)))


def observed_states(backbone: np.ndarray) -> np.ndarray:
    """Returns (L,) H, E or C for each residue, from runs of helical or extended torsions."""
    phi, psi = np.degrees(torsions(backbone)).T
    states = np.full(len(backbone), "C")
    helical = (phi > -105) & (phi < -30) & (psi > -80) & (psi < -5)
    extended = (phi < -70) & ((psi > 95) | (psi < -165))
    for state, mask, shortest in (("H", helical, _SHORTEST_HELIX), ("E", extended, _SHORTEST_STRAND)):
        for start, stop in runs(mask):
            if stop - start >= shortest:
                states[start:stop] = state
    return states


def _spline(points: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Returns the points at fractional indices on a Catmull-Rom spline through (n, 3) points."""
    index = positions.astype(int)
    a, b, c, d = (points[(index + step).clip(0, len(points) - 1)] for step in (-1, 0, 1, 2))
    t = (positions - index)[:, None]
    return b + t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a))) / 2


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


def _ribbon_directions(trace: np.ndarray, previous: np.ndarray, following: np.ndarray) -> np.ndarray:
    """Returns (n, 3) unit vectors across the ribbon, normal to the plane of each CA and its two neighbours."""
    across = _unit(np.cross(trace - previous, following - trace))
    across[[0, -1]] = across[[1, -2]]  # the ends have only one neighbour
    # Flip each vector that opposes the one before, or a strand's ribbon would twist at every residue.
    flips = np.where((across[1:] * across[:-1]).sum(1) < 0, -1, 1)
    across *= np.cumprod(np.append(1, flips))[:, None]
    return across


def _consecutive_pairs(values: np.ndarray) -> np.ndarray:
    """Returns (n - 1, 2, ...) each of n values with the next."""
    return np.stack([values[:-1], values[1:]], 1)


def _segment_pieces(
    trace: np.ndarray, states: np.ndarray, colours: np.ndarray, per_residue: int, radius: float
) -> Pieces:
    """Returns the pieces along an unbroken (n, 3) CA trace."""
    padded = np.pad(trace, ((1, 1), (0, 0)), "edge")
    previous = padded[:-2]
    following = padded[2:]
    unpleated = np.where((states == "E")[:, None], (previous + 2 * trace + following) / 4, trace)
    positions = np.linspace(0, len(trace) - 1, per_residue * (len(trace) - 1) + 1)  # fractional residue indices
    ends = _consecutive_pairs(_spline(unpleated, positions))
    across = _consecutive_pairs(_unit(_spline(_ribbon_directions(trace, previous, following), positions)))

    residue = positions[:-1].astype(int)  # that each piece starts in
    is_ribbon = (states[residue] != "C") & (states[residue] == states[residue + 1])
    state_after_next = np.append(states, "C")[residue + 2]
    is_arrowhead = is_ribbon & (states[residue] == "E") & (state_after_next != "E")
    along_residue = _consecutive_pairs(positions) - residue[:, None]
    tapering = _ARROW_HALF_WIDTH - (_ARROW_HALF_WIDTH - _TUBE_RADIUS) * along_residue
    half_widths = np.where(is_arrowhead[:, None], tapering, _RIBBON_HALF_WIDTH) * is_ribbon[:, None]

    nearest_residue = np.rint(positions[:-1]).astype(int)
    return Pieces(ends, across * half_widths[..., None], np.full(len(ends), radius), colours[nearest_residue])


def _dashed(segment: Pieces, is_unplaced: np.ndarray) -> Pieces:
    """Returns a segment's pieces with those of its (n,) unplaced residues thin, and every other one left out."""
    index = np.arange(len(segment.radii))
    residues = np.rint((index + 0.5) / len(index) * (len(is_unplaced) - 1)).astype(int)
    thinned = segment._replace(radii=np.where(is_unplaced[residues], _UNPLACED_RADIUS, segment.radii))
    return Pieces(*(each[~is_unplaced[residues] | (index % 2 == 0)] for each in thinned))


def pieces(
    backbone: np.ndarray,
    colours: np.ndarray,
    cartoon: bool,
    radius: float = _TUBE_RADIUS,
    unplaced: np.ndarray | None = None,
) -> list[Pieces]:
    """Returns the pieces of each unbroken segment of an (L, 5, 3) backbone, which is NaN where absent.

    `colours` is (L, 3) RGB. With `cartoon`, helices and strands are ribbons; without it, all is a tube. The
    residues of the (L,) mask `unplaced` are a dashed line.
    """
    states = observed_states(backbone) if cartoon else np.full(len(backbone), "C")
    unplaced = np.zeros(len(backbone), bool) if unplaced is None else unplaced
    states[unplaced] = "C"
    trace = backbone[:, CA]
    bonded = np.linalg.norm(np.diff(trace, axis=0), axis=1) < _MAX_CA_STEP
    per_residue = int(np.clip(_PIECE_BUDGET // max(1, bonded.sum()), 1, _MAX_PIECES_PER_RESIDUE))
    segments = [slice(start, stop + 1) for start, stop in runs(bonded)]
    return [
        _dashed(_segment_pieces(trace[span], states[span], colours[span], per_residue, radius), unplaced[span])
        for span in segments
    ]
