"""Backbone geometry, in ångströms and radians. A backbone is (..., L, 5, 3): N, CA, C, O, CB."""

import numpy as np

ATOMS = ("N", "CA", "C", "O", "CB")
N, CA, C, O, CB = range(5)  # noqa: E741
CONTACT_DISTANCE = 8.0
CB_COEFFICIENTS = (-0.5827, 0.5680, -0.5407)
"""An L-amino acid's CB from CA, as multiples of (CA - N) x (C - CA), CA - N and C - CA."""


def distance_matrix(points: np.ndarray) -> np.ndarray:
    """(L, 3) to (L, L); NaN where a point is."""
    return np.sqrt(sum((axis[:, None] - axis[None]) ** 2 for axis in points.T))


def ideal_cb(backbone: np.ndarray) -> np.ndarray:
    from_n, to_c = backbone[..., CA, :] - backbone[..., N, :], backbone[..., C, :] - backbone[..., CA, :]
    normal, along_n, along_c = CB_COEFFICIENTS
    return backbone[..., CA, :] + normal * np.cross(from_n, to_c) + along_n * from_n + along_c * to_c


def angle(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    return np.arctan2(np.linalg.norm(np.cross(a - b, c - b), axis=-1), ((a - b) * (c - b)).sum(-1))


def dihedral(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> np.ndarray:
    before, after = np.cross(b - a, c - b), np.cross(c - b, d - c)
    return np.arctan2(np.linalg.norm(c - b, axis=-1) * ((b - a) * after).sum(-1), (before * after).sum(-1))


def torsions(backbone: np.ndarray) -> np.ndarray:
    """Phi and psi of one backbone, (L, 2); NaN at the ends and across chain breaks."""
    n, ca, c = backbone[:, N], backbone[:, CA], backbone[:, C]
    bonded = np.linalg.norm(n[1:] - c[:-1], axis=-1) < 2
    angles = np.full((len(backbone), 2), np.nan)
    angles[1:, 0] = np.where(bonded, dihedral(c[:-1], n[1:], ca[1:], c[1:]), np.nan)
    angles[:-1, 1] = np.where(bonded, dihedral(n[:-1], ca[:-1], c[:-1], n[1:]), np.nan)
    return angles


def frames(backbone: np.ndarray) -> np.ndarray:
    """(L, 3, 3) orthonormal axes of each residue, one a row: along CA-CB, towards N, and their normal."""
    side = ideal_cb(backbone) - backbone[:, CA]
    normal = np.cross(side, backbone[:, N] - backbone[:, CA])
    axes = np.stack([side, np.cross(normal, side), normal], 1)
    return axes / np.linalg.norm(axes, axis=-1, keepdims=True)


def superpose(moving: np.ndarray, fixed: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Kabsch, for points (..., n, 3) and weights (..., n): `moving @ rotation + shift` is closest to `fixed`."""
    weights = (weights / weights.sum(-1, keepdims=True))[..., None, :]
    from_centre, to_centre = weights @ moving, weights @ fixed
    left, _, right = np.linalg.svd((weights * moving.mT) @ fixed - from_centre.mT @ to_centre)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
    return left @ right, to_centre - from_centre @ left @ right


def lddt(points: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """(n,) each point's share of distances within 15 Å that are kept to 0.5, 1, 2 and 4 Å (Mariani et al. 2013)."""
    true = distance_matrix(reference)
    near, error = (true < 15) & (true > 0), np.abs(distance_matrix(points) - true)
    return sum(((error < bound) & near).sum(1) for bound in (0.5, 1, 2, 4)) / np.maximum(4 * near.sum(1), 1)
