"""Backbone geometry, in ångströms and radians. A backbone is (..., L, 5, 3): N, CA, C, O, CB."""

import math

import numpy as np

ATOMS = ("N", "CA", "C", "O", "CB")
N, CA, C, O, CB = range(5)  # noqa: E741
CONTACT_DISTANCE = 8.0
BONDED_CA_DISTANCE = 4.3
"""Consecutive CA atoms that are further apart mark a break in the chain."""
CB_COEFFICIENTS = (-0.5827, 0.5680, -0.5407)
"""An L-amino acid's CB from CA, as multiples of (CA - N) x (C - CA), CA - N and C - CA."""
LDDT_RADIUS = 15
LDDT_TOLERANCES = (0.5, 1, 2, 4)
_ROWS_AT_ONCE = 256
_CA_STEP = 3.8
_CA_CB_BOND = 1.53
_MAX_PEPTIDE_BOND = 2  # a longer C-N distance is a chain break


def distances_between(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Returns the (n, m) distances from (n, 3) points to (m, 3) points; NaN for a point that is NaN."""
    return np.sqrt(sum((one[:, None] - other) ** 2 for one, other in zip(first.T, second.T, strict=True)))


def distance_matrix(points: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
    """Returns the (L, L) distances between (L, 3) points, or these rows of them; NaN for a point that is NaN."""
    return distances_between(points[rows], points)


def fewest_missing(ca_distance: float) -> int:
    """Returns the fewest residues that can lie between two CA atoms this far apart. A strained bond is none."""
    return max(0, math.ceil(ca_distance / _CA_STEP - 1.5))


def nearness(distances: np.ndarray) -> np.ndarray:
    """Returns scores from 1 down to 0 that rank distances, nearest first. The contact distance scores 0.5."""
    return 1 / (1 + (distances / CONTACT_DISTANCE) ** 2)


def ideal_cb(backbone: np.ndarray) -> np.ndarray:
    """Returns (..., L, 3) where each residue's CB would be with ideal geometry, from its N, CA and C."""
    n_to_ca = backbone[..., CA, :] - backbone[..., N, :]
    ca_to_c = backbone[..., C, :] - backbone[..., CA, :]
    along_normal, along_n, along_c = CB_COEFFICIENTS
    return backbone[..., CA, :] + along_normal * np.cross(n_to_ca, ca_to_c) + along_n * n_to_ca + along_c * ca_to_c


def side_chain_points(backbone: np.ndarray) -> np.ndarray:
    """Returns (L, 3) where each CB would be, whatever the residue. In a CA trace, it is outside each bend."""
    trace = np.pad(backbone[:, CA], ((1, 1), (0, 0)), constant_values=np.nan)
    outward = np.nan_to_num(2 * trace[1:-1] - trace[:-2] - trace[2:])
    from_trace = backbone[:, CA] + _CA_CB_BOND * outward / (np.linalg.norm(outward, axis=1, keepdims=True) + 1e-6)
    built = ideal_cb(backbone)
    return np.where(np.isnan(built), from_trace, built)


def angle(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    """Returns the angle a-b-c, from 0 to pi, for points (..., 3)."""
    to_a, to_c = a - b, c - b
    scaled_sine = np.linalg.norm(np.cross(to_a, to_c), axis=-1)
    scaled_cosine = (to_a * to_c).sum(-1)
    return np.arctan2(scaled_sine, scaled_cosine)


def dihedral(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> np.ndarray:
    """Returns the torsion a-b-c-d, from -pi to pi, for points (..., 3)."""
    normal_abc = np.cross(b - a, c - b)
    normal_bcd = np.cross(c - b, d - c)
    scaled_sine = np.linalg.norm(c - b, axis=-1) * ((b - a) * normal_bcd).sum(-1)
    scaled_cosine = (normal_abc * normal_bcd).sum(-1)
    return np.arctan2(scaled_sine, scaled_cosine)


def torsions(backbone: np.ndarray) -> np.ndarray:
    """Returns (L, 2) phi and psi of one backbone; NaN at the ends and across chain breaks."""
    n, ca, c = backbone[:, N], backbone[:, CA], backbone[:, C]
    bonded = np.linalg.norm(n[1:] - c[:-1], axis=-1) < _MAX_PEPTIDE_BOND
    angles = np.full((len(backbone), 2), np.nan)
    angles[1:, 0] = np.where(bonded, dihedral(c[:-1], n[1:], ca[1:], c[1:]), np.nan)
    angles[:-1, 1] = np.where(bonded, dihedral(n[:-1], ca[:-1], c[:-1], n[1:]), np.nan)
    return angles


def follows_cis(backbone: np.ndarray) -> np.ndarray:
    """Returns (L,) whether the peptide bond before each residue is cis. False where there is none."""
    n, ca, c = backbone[:, N], backbone[:, CA], backbone[:, C]
    bonded = np.linalg.norm(n[1:] - c[:-1], axis=-1) < _MAX_PEPTIDE_BOND
    return np.append(False, bonded & (np.abs(dihedral(ca[:-1], c[:-1], n[1:], ca[1:])) < np.pi / 2))


def frames(backbone: np.ndarray) -> np.ndarray:
    """Returns (L, 3, 3) orthonormal axes for each residue, one a row: along CA-CB, towards N, and their normal."""
    side = ideal_cb(backbone) - backbone[:, CA]
    normal = np.cross(side, backbone[:, N] - backbone[:, CA])
    axes = np.stack([side, np.cross(normal, side), normal], 1)
    return axes / np.linalg.norm(axes, axis=-1, keepdims=True)


def superpose(moving: np.ndarray, fixed: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the rotation, (..., 3, 3), and shift, (..., 1, 3), that take `moving` closest to `fixed` (Kabsch).

    Points are (..., n, 3) and weights (..., n). Apply the result as `moving @ rotation + shift`.
    """
    weights = (weights / weights.sum(-1, keepdims=True))[..., None, :]
    moving_centre = weights @ moving
    fixed_centre = weights @ fixed
    products = moving[..., :, None] * fixed[..., None, :]
    moments = weights @ products.reshape(*products.shape[:-2], 9)
    covariance = moments.reshape(*moments.shape[:-2], 3, 3) - moving_centre.mT @ fixed_centre
    left, _, right = np.linalg.svd(covariance)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]  # a rotation, never a reflection
    return left @ right, fixed_centre - moving_centre @ left @ right


def principal_axes(points: np.ndarray) -> np.ndarray:
    """Returns the rotation, as `points @ rotation`, that lays (n, 3) points longest along x and thinnest along z."""
    centred = points - points.mean(0)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1]
    return axes * [1, 1, np.sign(np.linalg.det(axes))]


def aligned_errors(backbone: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Returns (L, L) how far each column's CA is from the reference's, with the two superposed on the row's residue."""
    own, other = ((points[None, :, CA] - points[:, None, CA]) @ frames(points).mT for points in (backbone, reference))
    return np.linalg.norm(own - other, axis=-1)


def tm_scale(length: int) -> float:
    """Returns TM-score's d0 for this many residues, in ångströms."""
    return max(0.5, 1.24 * float(np.cbrt(length - 15)) - 1.8)


def lddt(points: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Returns (n,) the lDDT of each of (n, 3) points, from 0 to 1 (Mariani et al. 2013).

    It is the share of a point's distances under 15 Å that match the reference's, averaged over four tolerances. A
    distance to a point that is NaN is lost.
    """
    values = np.zeros(len(points))
    for start in range(0, len(points), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        true_distances = distance_matrix(reference, rows)
        neighbours = (true_distances < LDDT_RADIUS) & (true_distances > 0)
        errors = np.abs(distance_matrix(points, rows) - true_distances)
        preserved = sum(((errors < tolerance) & neighbours).sum(1) for tolerance in LDDT_TOLERANCES)
        values[rows] = preserved / np.maximum(len(LDDT_TOLERANCES) * neighbours.sum(1), 1)
    return values
