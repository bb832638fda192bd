"""Moves one folded chain, as a rigid body, to where the restraints want it on those already placed."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import distance_transform_edt
from scipy.spatial.transform import Rotation

from contactscope.folding.backbone import AMIDE, Conformation, main_chain
from contactscope.folding.energy import Term
from contactscope.folding.optimiser import Annealer
from contactscope.folding.vectors import at, cross, kernel, minus, push
from contactscope.model.geometry import CA, CB
from contactscope.runtime.job import Job

_STARTS, _SURVIVORS = 48, 8
_SEARCH_STEPS, _FINAL_STEPS = 50, 70
_STEP_SIZES = (1.2, 0.1)  # ångströms, at the first step and the last
_OVERLAP_WEIGHTS = (0.1, 1.0)  # likewise; at first the chains may pass through each other
VOXEL = 1.5  # ångströms
_MARGIN = 6.0
_FILLED_RADIUS = 4.2  # around each CA and CB, which other ones do not enter
_SPACING = 15.0  # between a chain that touches nothing and the rest


@kernel
def _depth_inside(
    sites: np.ndarray, gradient: np.ndarray, grid: np.ndarray, corner: np.ndarray, weight: float
) -> float:
    energy = 0.0
    for i in range(len(sites)):
        for kind in (CA, CB):
            x, y, z = (sites[i, kind] - corner) / VOXEL
            if min(x, y, z) < 0 or x >= grid.shape[0] - 1 or y >= grid.shape[1] - 1 or z >= grid.shape[2] - 1:
                continue
            for a, b, c in np.ndindex(2, 2, 2):
                depth = weight * grid[int(x) + a, int(y) + b, int(z) + c]
                u, v, w = abs(1 - a - x % 1), abs(1 - b - y % 1), abs(1 - c - z % 1)
                energy += depth * u * v * w
                push(gradient, i, kind, ((2 * a - 1) * v * w, (2 * b - 1) * u * w, (2 * c - 1) * u * v), depth / VOXEL)
    return energy


def depth_grid(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns how deep each voxel lies in the body of (n, 3) points, in ångströms, and the (3,) place of the first."""
    corner = points.min(0) - _MARGIN
    is_empty = np.ones(np.ceil((points.max(0) + _MARGIN - corner) / VOXEL).astype(int) + 1, bool)
    is_empty[*np.rint((points - corner) / VOXEL).astype(int).T] = False
    return distance_transform_edt(distance_transform_edt(is_empty, VOXEL) < _FILLED_RADIUS, VOXEL), corner


class _Overlap:
    """How deep the moving residues' CA and CB lie inside a body, in ångströms, read from a grid."""

    def __init__(self, points: np.ndarray, moving: slice) -> None:
        self.weight = 1.0
        self._moving = moving
        self._depths, self._corner = depth_grid(points)

    def __call__(self, model: Conformation) -> float:
        own = self._moving
        return _depth_inside(model.sites[own], model.gradient[own], self._depths, self._corner, self.weight)


@kernel
def _rigid_gradient(sites: np.ndarray, gradient: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """Returns (2, 3) the gradient with respect to a turn about the centre, and to a shift."""
    total = np.zeros((1, 2, 3))
    for i in range(len(sites)):
        for kind in range(sites.shape[1]):
            arm = at(sites, i, kind)
            if kind < AMIDE:  # the others are directions
                arm = minus(arm, (centre[0], centre[1], centre[2]))
                push(total, 0, 1, at(gradient, i, kind), 1.0)
            push(total, 0, 0, cross(arm, at(gradient, i, kind)), 1.0)
    return total[0]


def dock(
    backbone: np.ndarray,
    placed: np.ndarray,
    moving: slice,
    contacts: np.ndarray,
    terms: Sequence[Term],
    annealer: Annealer,
    job: Job,
) -> np.ndarray:
    """Returns the (n, 5, 3) atoms of the `moving` chain of an (L, 5, 3) backbone, at its best pose.

    `placed` is the (L,) mask of the residues that stay. The search starts with the likeliest `contacts`, (count, 2) as
    (placed, moving), on top of each other, in random orientations.
    """
    model = Conformation(annealer.sequence, annealer.chain_starts)
    model.place(main_chain(backbone))
    overlap = _Overlap(model.sites[placed][:, [CA, CB]].reshape(-1, 3), moving)
    body = model.sites[moving].copy()
    body[:, :AMIDE] -= backbone[contacts[:, 1], CB].mean(0)
    radius = float(np.linalg.norm(body[:, CB], axis=1).mean())  # makes a step in angle as large as one in position

    def evaluate(rotation: np.ndarray, shift: np.ndarray) -> tuple[float, np.ndarray]:
        model.sites[moving] = (body.reshape(-1, 3) @ rotation.T).reshape(body.shape)
        model.sites[moving, :AMIDE] += shift
        model.gradient.fill(0)
        energy = overlap(model) + sum(term(model) for term in terms)
        return energy, _rigid_gradient(model.sites[moving], model.gradient[moving], shift)

    rotations = Rotation.random(_STARTS, annealer.rng).as_matrix()
    shifts = np.tile(backbone[contacts[:, 0], CB].mean(0, float), (_STARTS, 1))
    first, last = np.transpose([_STEP_SIZES, _OVERLAP_WEIGHTS])
    schedule = np.geomspace(first, last, _SEARCH_STEPS + _FINAL_STEPS)
    for steps, kept in ((schedule[:_SEARCH_STEPS], _SURVIVORS), (schedule[_SEARCH_STEPS:], 1)):
        mean, mean_square = np.zeros((2, len(shifts), 2, 3))
        for step, (step_size, overlap.weight) in enumerate(steps.tolist(), 1):
            job.check()
            gradient = np.stack([evaluate(*pose)[1] for pose in zip(rotations, shifts, strict=True)])
            mean += max(0.3, 1 / step) * (gradient - mean)
            mean_square += max(0.1, 1 / step) * (gradient**2 - mean_square)
            moves = -step_size * mean / (np.sqrt(mean_square) + 1e-6)
            rotations = Rotation.from_rotvec(moves[:, 0] / radius).as_matrix() @ rotations
            shifts = shifts + moves[:, 1]
        overlap.weight = _OVERLAP_WEIGHTS[1]
        best = np.argsort([evaluate(*pose)[0] for pose in zip(rotations, shifts, strict=True)])[:kept]
        rotations, shifts = rotations[best], shifts[best]
    evaluate(rotations[0], shifts[0])
    return model.backbone[moving]


def set_aside(backbone: np.ndarray, placed: np.ndarray, moving: slice) -> np.ndarray:
    """Returns the (n, 5, 3) atoms of the `moving` chain, beside the `placed` residues and clear of them."""
    chain = backbone[moving] - backbone[moving, CA].mean(0)
    others = backbone[placed].reshape(-1, 3)
    shift = others.mean(0)
    shift[0] = others[:, 0].max() + _SPACING - chain[..., 0].min()
    return chain + shift
