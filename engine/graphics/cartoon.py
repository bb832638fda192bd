"""A backbone as a smooth tube, flattened into ribbons along its helices and arrows along its strands."""

from typing import NamedTuple

import numpy as np

from contactscope.graphics.mesh import Mesh, joined, tubes, unit
from contactscope.model.target import runs

# In ångströms.
TUBE_RADIUS = 0.3
_UNPLACED_RADIUS = 0.14
_HALF_WIDTHS = {"H": 1.2, "E": 1.0}
_ARROW_HALF_WIDTH = 1.7
_HALF_THICKNESS = 0.24
_MAX_CA_STEP = 4.5  # a longer one is a chain break

_SLOPE_WEIGHTS = (0.804, -0.215, 0.058, -0.015)
"""A cubic spline's slope at a knot, as multiples of the differences across 1, 2, 3 and 4 knots to each side."""


class Detail(NamedTuple):
    """How finely a surface is divided."""

    rings: int
    """For each residue."""
    sides: int

    @classmethod
    def for_residues(cls, count: int) -> "Detail":
        """Returns the finest at which this many residues still turn smoothly."""
        return cls(12, 16) if count < 500 else cls(8, 10) if count < 1200 else cls(6, 8) if count < 3500 else cls(3, 6)


def _spline(knots: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Returns the points at fractional indices on a cubic spline through (n, 3) knots."""
    reach = len(_SLOPE_WEIGHTS)
    padded = np.pad(knots, ((reach, reach), (0, 0)), "reflect", reflect_type="odd")
    differences = [np.roll(padded, -step, 0) - np.roll(padded, step, 0) for step in range(1, reach + 1)]
    slopes = np.tensordot(_SLOPE_WEIGHTS, differences, 1)[reach:-reach]
    index = np.minimum(places.astype(int), len(knots) - 2)
    t = (places - index)[:, None]
    chord = knots[index + 1] - knots[index]
    bend = (1 - t) * (slopes[index] - chord) - t * (slopes[index + 1] - chord)
    return knots[index] + t * chord + t * (1 - t) * bend


def _smoothed(values: np.ndarray, where: np.ndarray) -> np.ndarray:
    """Returns (n, 3) values, averaged with their neighbours' where the (n,) mask holds."""
    padded = np.pad(values, ((1, 1), (0, 0)), "reflect", reflect_type="odd")
    return np.where(where[:, None], (padded[:-2] + 2 * values + padded[2:]) / 4, values)


def _ribbon_directions(trace: np.ndarray) -> np.ndarray:
    """Returns (n, 3) unit vectors across the ribbon, normal to the plane of each CA and its two neighbours."""
    steps = np.diff(trace, axis=0)
    across = np.cross(steps[:-1], steps[1:]) if len(trace) > 2 else np.zeros((0, 3))
    across = np.pad(across, ((1, 1), (0, 0)), "edge" if len(across) else "constant")
    across = unit(across + np.array([1e-3, 2e-3, 3e-3]))  # a straight trace has no plane
    # Flip each vector that opposes the one before, or a strand's ribbon would twist at every residue.
    flips = np.where((across[1:] * across[:-1]).sum(1) < 0, -1, 1)
    return across * np.cumprod(np.append(1, flips))[:, None]


def _half_widths(states: np.ndarray, places: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Returns the half width at each fractional index. A strand's last residue is its arrowhead."""
    widths = np.select([states == state for state in _HALF_WIDTHS], list(_HALF_WIDTHS.values()), radii)
    index = np.minimum(places.astype(int), len(states) - 2)
    t = places - index
    eased = widths[index] + (widths[index + 1] - widths[index]) * t * t * (3 - 2 * t)
    is_strand = np.append(states == "E", False)
    tips = np.flatnonzero(is_strand[:-1] & ~is_strand[1:])
    tips = np.minimum(tips + 0.5, len(states) - 1)
    to_tip = np.append(tips, np.inf)[np.searchsorted(tips, places - 0.5)] - places
    arrow = TUBE_RADIUS + (_ARROW_HALF_WIDTH - TUBE_RADIUS) * to_tip.clip(0, 1)
    return np.where(to_tip <= 1, arrow, eased)


def _segment(
    trace: np.ndarray, states: np.ndarray, radii: np.ndarray, colours: np.ndarray, owners: np.ndarray, detail: Detail
) -> Mesh:
    """Returns the surface along an unbroken (n, 3) CA trace. Its ends are closed."""
    places = np.linspace(0, len(trace) - 1, detail.rings * (len(trace) - 1) + 1)
    centres = _spline(_smoothed(trace, states == "E"), places)
    along = unit(np.gradient(centres, axis=0))
    up = unit(np.cross(along, _spline(_smoothed(_ribbon_directions(trace), states != "C"), places)))
    across = np.cross(up, along)
    widths = _half_widths(states, places, radii)[:, None, None]
    thicknesses = np.interp(places, range(len(trace)), np.where(states == "C", radii, _HALF_THICKNESS))[:, None, None]
    angles = np.linspace(0, 2 * np.pi, detail.sides, endpoint=False)[:, None]
    sideways = np.cos(angles) * across[:, None]
    upwards = np.sin(angles) * up[:, None]
    points = centres[:, None] + widths * sideways + thicknesses * upwards
    normals = unit(sideways / widths + upwards / thicknesses)

    rings = np.pad(np.arange(len(places)), 1, "edge")
    points, normals = points[rings], normals[rings]
    for end, outward in ((0, -along[0]), (-1, along[-1])):
        points[end] = centres[end] + thicknesses[end] * outward
        normals[end] = outward
    residues = np.rint((places[rings[:-1]] + places[rings[1:]]) / 2).astype(int)
    mesh = tubes(points[None], normals[None], colours[residues], owners[residues])

    is_dashed = radii[residues] == _UNPLACED_RADIUS
    is_gap = is_dashed & (places[rings[:-1]] * 3 % 2 >= 1)
    kept = ~is_gap.repeat(2 * detail.sides)
    return mesh._replace(triangles=mesh.triangles[kept], colours=mesh.colours[kept], owners=mesh.owners[kept])


def cartoon(
    trace: np.ndarray,
    states: np.ndarray,
    colours: np.ndarray,
    owners: np.ndarray,
    detail: Detail,
    radius: float = TUBE_RADIUS,
    unplaced: np.ndarray | bool = False,
) -> Mesh:
    """Returns the surface along an (L, 3) CA trace, which is NaN where absent.

    `states` is (L,) H, E or C, `colours` (L, 3) RGB, and `owners` (L,). The residues of the (L,) mask `unplaced` are a
    dashed line.
    """
    states = np.where(unplaced, "C", states)
    radii = np.where(unplaced, _UNPLACED_RADIUS, np.full(len(trace), radius))
    is_bonded = np.linalg.norm(np.diff(trace, axis=0), axis=1) < _MAX_CA_STEP
    spans = [slice(start, stop + 1) for start, stop in runs(is_bonded)]
    return joined(
        _segment(trace[span], states[span], radii[span], colours[span], owners[span], detail) for span in spans
    )
