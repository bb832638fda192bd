"""Moves one folded chain, as a rigid body, to where the restraints want it on those already placed."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.ndimage import distance_transform_edt
from scipy.spatial.transform import Rotation
from torch import Tensor
from torch.nn import functional as F

from engine.folding.backbone import Atoms
from engine.folding.energy import Term, to_tensor
from engine.folding.optimiser import Annealer
from engine.model.geometry import CA, CB, frames
from engine.runtime.job import Job

_STARTS, _SURVIVORS = 48, 8
_SEARCH_STEPS, _FINAL_STEPS = 50, 70
_STEP_SIZES = (1.2, 0.1)  # ångströms, at the first step and the last
_OVERLAP_WEIGHTS = (0.1, 1.0)  # likewise; at first the chains may pass through each other
_VOXEL, _MARGIN = 1.5, 6.0  # ångströms
_FILLED_RADIUS = 4.2  # around each CA and CB, which other ones do not enter
_SPACING = 15.0  # between a chain that touches nothing and the rest


class _Overlap:
    """How deep points lie inside a body, read from a grid."""

    def __init__(self, points: np.ndarray, device: torch.device) -> None:
        corner = points.min(0) - _MARGIN
        shape = np.ceil((points.max(0) + _MARGIN - corner) / _VOXEL).astype(int) + 1
        is_empty = np.ones(shape, bool)
        is_empty[*np.rint((points - corner) / _VOXEL).astype(int).T] = False
        is_inside = distance_transform_edt(is_empty, _VOXEL) < _FILLED_RADIUS
        self._depth = to_tensor(distance_transform_edt(is_inside, _VOXEL).T.copy(), device)[None, None]
        self._corner, self._size = to_tensor(corner, device), to_tensor((shape - 1) * _VOXEL, device)

    def __call__(self, points: Tensor) -> Tensor:
        """Returns (poses,) the summed depth of (poses, n, 3) points, in ångströms."""
        grid = 2 * (points - self._corner) / self._size - 1
        return F.grid_sample(self._depth, grid[None, None], align_corners=True)[0, 0, 0].sum(1)


def _rotations(quaternions: Tensor) -> Tensor:
    """Returns (poses, 3, 3) matrices for (poses, 4) quaternions of any length, to be applied as `points @ matrix`."""
    vector, scalar = F.normalize(quaternions, dim=1)[:, None].split([3, 1], 2)
    axes = torch.eye(3, device=quaternions.device).expand(len(quaternions), 3, 3)
    twice_cross = 2 * torch.linalg.cross(vector.expand_as(axes), axes)
    return axes + scalar * twice_cross + torch.linalg.cross(vector.expand_as(axes), twice_cross)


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
    (placed, moving), on top of each other, in random orientations. `terms` may read only CB atoms and frames.
    """
    device = annealer.device
    chain = backbone[moving] - backbone[contacts[:, 1], CB].mean(0)
    radius = float(np.linalg.norm(chain[:, CB], axis=1).mean())  # makes a step in angle as large as one in position
    overlap = _Overlap(backbone[placed][:, [CA, CB]].reshape(-1, 3), device)
    points, own_frames = to_tensor(chain[:, [CA, CB]].reshape(-1, 3), device), to_tensor(frames(chain), device)
    all_cb, all_frames = to_tensor(backbone[:, CB], device), to_tensor(frames(backbone), device)

    def among(values: Tensor, own: Tensor) -> Tensor:
        values = values.expand(len(own), *values.shape)
        return torch.cat([values[:, : moving.start], own, values[:, moving.stop :]], 1)

    def energies(poses: Tensor, overlap_weight: float) -> Tensor:
        rotations = _rotations(poses[:, :4])
        moved = points @ rotations + poses[:, None, 4:]
        cb = among(all_cb, moved[:, 1::2]).permute(2, 1, 0).contiguous()
        axes = among(all_frames, own_frames @ rotations[:, None]).permute(2, 3, 1, 0)
        return sum((term(Atoms(cb, cb, cb, axes)) for term in terms), overlap_weight * overlap(moved))

    quaternions = 2 * radius * Rotation.random(_STARTS, annealer.rng).as_quat()
    poses = to_tensor(np.hstack([quaternions, np.tile(backbone[contacts[:, 0], CB].mean(0), (_STARTS, 1))]), device)
    first, last = np.transpose([_STEP_SIZES, _OVERLAP_WEIGHTS])
    schedule = np.geomspace(first, last, _SEARCH_STEPS + _FINAL_STEPS)
    for steps, kept in ((schedule[:_SEARCH_STEPS], _SURVIVORS), (schedule[_SEARCH_STEPS:], 1)):
        mean, mean_square = torch.zeros_like(poses), torch.zeros_like(poses)
        for step, (step_size, overlap_weight) in enumerate(steps.tolist(), 1):
            job.check()
            (gradient,) = torch.autograd.grad(energies(poses.requires_grad_(), overlap_weight).sum(), poses)
            mean.lerp_(gradient, max(0.3, 1 / step))
            mean_square.lerp_(gradient.square(), max(0.1, 1 / step))
            poses = poses.detach() - step_size * mean / (mean_square.sqrt() + 1e-6)
        poses = poses[energies(poses, _OVERLAP_WEIGHTS[1]).argsort()[:kept]]
    return chain @ _rotations(poses[:, :4])[0].cpu().numpy() + poses[0, 4:].cpu().numpy()


def set_aside(backbone: np.ndarray, placed: np.ndarray, moving: slice) -> np.ndarray:
    """Returns the (n, 5, 3) atoms of the `moving` chain, beside the `placed` residues and clear of them."""
    chain, others = backbone[moving] - backbone[moving, CA].mean(0), backbone[placed].reshape(-1, 3)
    shift = others.mean(0)
    shift[0] = others[:, 0].max() + _SPACING - chain[..., 0].min()
    return chain + shift
