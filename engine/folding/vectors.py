"""3D vectors as tuples, for compiled kernels, in which they cost no allocation.

Numba renews a kernel's cache only when its own file changes. After a change here, or to a constant that a kernel
imports, delete this package's `__pycache__`.
"""

import math

import numba
import numpy as np

from contactscope.runtime.kernels import cached_kernel

Vector = tuple[float, float, float]
kernel = cached_kernel(fastmath=True, error_model="numpy")
"""Compiles a function that may then run on any thread."""
inlined = numba.njit(fastmath=True, error_model="numpy", forceinline=True)
"""For a function that kernels call. A loop that is not inlined rounds otherwise in the one run that compiles it."""


@inlined
def at(points: np.ndarray, residue: int, kind: int) -> Vector:
    """Returns one of (L, kinds, 3) points."""
    return points[residue, kind, 0], points[residue, kind, 1], points[residue, kind, 2]


@inlined
def put(points: np.ndarray, residue: int, kind: int, vector: Vector) -> None:
    """Sets one of (L, kinds, 3) points."""
    points[residue, kind, 0], points[residue, kind, 1], points[residue, kind, 2] = vector


@inlined
def push(gradient: np.ndarray, residue: int, kind: int, vector: Vector, factor: float) -> None:
    """Adds a multiple of the vector to one of (L, kinds, 3) points."""
    gradient[residue, kind, 0] += factor * vector[0]
    gradient[residue, kind, 1] += factor * vector[1]
    gradient[residue, kind, 2] += factor * vector[2]


@inlined
def plus(a: Vector, b: Vector) -> Vector:
    """Returns a + b."""
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inlined
def minus(a: Vector, b: Vector) -> Vector:
    """Returns a - b."""
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inlined
def times(a: Vector, factor: float) -> Vector:
    """Returns the scaled vector."""
    return a[0] * factor, a[1] * factor, a[2] * factor


@inlined
def dot(a: Vector, b: Vector) -> float:
    """Returns the scalar product."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def cross(a: Vector, b: Vector) -> Vector:
    """Returns the vector product."""
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def norm(a: Vector) -> float:
    """Returns the length, kept just above zero so that it can divide."""
    return math.sqrt(dot(a, a) + 1e-8)


@inlined
def unit(a: Vector) -> Vector:
    """Returns the vector scaled to length 1."""
    return times(a, 1 / norm(a))


@inlined
def through_unit(a: Vector, gradient: Vector) -> Vector:
    """Returns the gradient with respect to `a`, given that with respect to `unit(a)`."""
    inverse = 1 / norm(a)
    return times(minus(gradient, times(a, dot(a, gradient) * inverse * inverse)), inverse)
