"""Surfaces made of triangles, in ångströms."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

NOBODY = -1
"""The owner of what has no name."""


class Mesh(NamedTuple):
    """Triangles whose corners run anticlockwise, seen from outside."""

    points: np.ndarray
    """(v, 3)."""
    normals: np.ndarray
    """(v, 3) unit vectors."""
    triangles: np.ndarray
    """(t, 3) indices of points."""
    colours: np.ndarray
    """(t, 3) RGB, from 0 to 255."""
    owners: np.ndarray
    """(t,) the number of the residue or ligand that each triangle belongs to."""


def joined(meshes: Iterable[Mesh]) -> Mesh:
    """Returns the meshes as one, in the types that the renderer takes."""
    vectors = np.zeros((0, 3))
    parts = [Mesh(vectors, vectors, vectors, vectors, np.zeros(0))]
    point_count = 0
    for mesh in meshes:
        parts.append(mesh._replace(triangles=mesh.triangles + point_count))
        point_count += len(mesh.points)
    types = np.float32, np.float32, np.int32, np.uint8, np.int32
    fields = zip(zip(*parts, strict=True), types, strict=True)
    return Mesh(*(np.concatenate(arrays, dtype=kind, casting="unsafe") for arrays, kind in fields))


def unit(vectors: np.ndarray) -> np.ndarray:
    """Returns (..., 3) vectors scaled to length 1. A zero vector stays zero."""
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


def tubes(points: np.ndarray, normals: np.ndarray, colours: np.ndarray, owners: np.ndarray) -> Mesh:
    """Returns the surface between each tube's successive rings.

    `points` and `normals` are (tubes, rings, sides, 3), and each ring runs anticlockwise about the tube's direction.
    `colours`, (tubes, rings - 1, 3), and `owners`, (tubes, rings - 1), are those of the bands between the rings.
    """
    sides = points.shape[2]
    corner = np.arange(points[..., 0].size, dtype=np.int32).reshape(points.shape[:3])[:, :-1]
    beside = np.roll(corner, -1, 2)
    triangles = np.stack([corner, beside, beside + sides, corner, beside + sides, corner + sides], -1)
    return Mesh(
        points.reshape(-1, 3),
        normals.reshape(-1, 3),
        triangles.reshape(-1, 3),
        colours.reshape(-1, 3).astype(np.uint8).repeat(2 * sides, 0),
        owners.ravel().repeat(2 * sides),
    )


def rods(ends: np.ndarray, radii: np.ndarray | float, colours: np.ndarray, owners: np.ndarray) -> Mesh:
    """Returns rods with round ends, from (n, 2, 3) ends, (n, 3) colours and (n,) owners. One of no length is a ball."""
    sides, cap_rings = (12, 5) if len(ends) < 2000 else (6, 2)
    along = ends[:, 1] - ends[:, 0]
    along = np.where(along.any(1, keepdims=True), unit(along), [0, 0, 1])
    across = unit(np.cross(along, np.eye(3)[np.abs(along).argmin(1)]))
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)[:, None]
    outward = np.cos(angles) * across[:, None] + np.sin(angles) * np.cross(along, across)[:, None]
    cap = np.linspace(0, np.pi / 2, cap_rings)
    latitudes = np.concatenate([-cap[::-1], cap])[:, None, None]
    normals = np.cos(latitudes) * outward[:, None] + np.sin(latitudes) * along[:, None, None]
    points = ends.repeat(cap_rings, 1)[:, :, None] + np.reshape(radii, (-1, 1, 1, 1)) * normals
    bands = 2 * cap_rings - 1
    return tubes(points, normals, colours.repeat(bands, 0), owners.repeat(bands))
