"""Turns meshes into pixels with a depth buffer: lit, faded with depth, and outlined."""

import math
from functools import partial
from itertools import pairwise

import numpy as np

from contactscope.graphics.camera import Camera
from contactscope.graphics.mesh import NOBODY, Mesh, joined
from contactscope.runtime.kernels import cached_kernel
from contactscope.runtime.threads import parallel_map, thread_count

_FAR = -1e9
_LIGHT = (-0.33, 0.46, 0.82)  # from the upper left, in front
_HALFWAY = (-0.17, 0.24, 0.955)  # between that and the viewer
_AMBIENT, _DIFFUSE, _GLOSS = 0.5, 0.56, 55.0
_GLOSS_SQUARINGS = 5
_MOST_THREADS = 4
_MOST_FOG = 0.55
_OUTLINE_STEP = 2.0  # ångströms by which an edge lies in front of its neighbour
_OUTLINE_SHADE = 0.45
_THROUGH = 0.85  # how strongly a hidden detail shows


@cached_kernel(fastmath=True)
def _project(points: np.ndarray, matrix: np.ndarray, shift: np.ndarray) -> np.ndarray:
    projected = np.empty_like(points)
    for index in range(len(points)):
        x, y, z = points[index, 0], points[index, 1], points[index, 2]
        for axis in range(3):
            projected[index, axis] = x * matrix[0, axis] + y * matrix[1, axis] + z * matrix[2, axis] + shift[axis]
    return projected


@cached_kernel(fastmath=True, error_model="numpy")
def _rasterise(
    screen: np.ndarray, triangles: np.ndarray, depths: np.ndarray, nearest: np.ndarray, band: tuple[int, int]
) -> None:
    """Fills each pixel of a band of rows with the depth and the index of the nearest triangle that faces the viewer."""
    width = depths.shape[1]
    depths[band[0] : band[1]] = _FAR
    nearest[band[0] : band[1]] = -1
    for index in range(len(triangles)):
        a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        ax, ay, bx, by, cx, cy = screen[a, 0], screen[a, 1], screen[b, 0], screen[b, 1], screen[c, 0], screen[c, 1]
        area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
        if area > -1e-9:  # y runs down, so one that faces the viewer is negative
            continue
        left, right = max(0, math.ceil(min(ax, bx, cx))), min(width - 1, math.floor(max(ax, bx, cx)))
        top, bottom = max(band[0], math.ceil(min(ay, by, cy))), min(band[1] - 1, math.floor(max(ay, by, cy)))
        inverse = 1 / area
        for y in range(top, bottom + 1):
            for x in range(left, right + 1):
                to_b = ((x - ax) * (cy - ay) - (cx - ax) * (y - ay)) * inverse
                to_c = ((bx - ax) * (y - ay) - (x - ax) * (by - ay)) * inverse
                if to_b >= -1e-5 and to_c >= -1e-5 and to_b + to_c <= 1 + 1e-5:
                    depth = screen[a, 2] + to_b * (screen[b, 2] - screen[a, 2]) + to_c * (screen[c, 2] - screen[a, 2])
                    if depth > depths[y, x]:
                        depths[y, x] = depth
                        nearest[y, x] = index


@cached_kernel(fastmath=True, error_model="numpy", inline="always")
def _lighting(screen: np.ndarray, normals: np.ndarray, a: int, b: int, c: int, x: int, y: int) -> tuple[float, float]:
    """Returns the share of its own colour that a pixel of the triangle a, b, c has, and the white added to that."""
    ax, ay, bx, by, cx, cy = screen[a, 0], screen[a, 1], screen[b, 0], screen[b, 1], screen[c, 0], screen[c, 1]
    inverse = 1 / ((bx - ax) * (cy - ay) - (cx - ax) * (by - ay))
    to_b = ((x - ax) * (cy - ay) - (cx - ax) * (y - ay)) * inverse
    to_c = ((bx - ax) * (y - ay) - (x - ax) * (by - ay)) * inverse
    lit = glint = squared_length = 0.0
    for axis in range(3):
        part = (1 - to_b - to_c) * normals[a, axis] + to_b * normals[b, axis] + to_c * normals[c, axis]
        lit += part * _LIGHT[axis]
        glint += part * _HALFWAY[axis]
        squared_length += part * part
    shrink = 1 / math.sqrt(squared_length + 1e-9)
    glint = max(0.0, glint * shrink)
    for _ in range(_GLOSS_SQUARINGS):
        glint *= glint
    return _AMBIENT + _DIFFUSE * max(0.0, lit * shrink), _GLOSS * glint


@cached_kernel(fastmath=True, error_model="numpy")
def _shade(
    mesh: Mesh,
    depths: np.ndarray,
    nearest: np.ndarray,
    in_front: np.ndarray,
    paper: np.ndarray,
    radius: float,
    veil: float,
    outline: int,
    pixels: np.ndarray,
    owners: np.ndarray,
    band: tuple[int, int],
) -> None:
    """Colours the pixels that a projected mesh covers. Where `in_front` is nearer, the earlier colour shows too."""
    height, width = depths.shape
    for y in range(band[0], band[1]):
        for x in range(width):
            index = nearest[y, x]
            if index < 0:
                continue
            a, b, c = mesh.triangles[index, 0], mesh.triangles[index, 1], mesh.triangles[index, 2]
            light, white = _lighting(mesh.points, mesh.normals, a, b, c, x, y)
            depth = depths[y, x]
            above, below = depths[max(y - outline, 0), x], depths[min(y + outline, height - 1), x]
            left, right = depths[y, max(x - outline, 0)], depths[y, min(x + outline, width - 1)]
            if depth - min(above, below, left, right) > _OUTLINE_STEP:
                light *= _OUTLINE_SHADE
            fog = veil + (1 - veil) * _MOST_FOG * min(1.0, max(0.0, 0.3 - 0.7 * depth / radius))
            opacity = 1.0 if depth >= in_front[y, x] else _THROUGH
            for channel in range(3):
                colour = min(255.0, mesh.colours[index, channel] * light + white)
                colour += fog * (paper[channel] - colour)
                pixels[y, x, channel] = opacity * colour + (1 - opacity) * pixels[y, x, channel]
            owners[y, x] = mesh.owners[index]


class Picture:
    """Pixels, with the owner of what each shows."""

    def __init__(self, width: int, height: int, camera: Camera, paper: np.ndarray, outline: int) -> None:
        """`paper` is the background's RGB, and `outline` the width of the edges in pixels."""
        self._camera = camera
        self._paper = paper.astype(np.float32)
        self._outline = outline
        self._depths: np.ndarray | None = None
        background = np.array([*paper, 255], np.uint8).view(np.uint32)
        self.pixels = np.full((height, width, 1), background[0]).view(np.uint8)
        """(height, width, 4) RGBA."""
        self.owners = np.full((height, width), NOBODY, np.int32)

    def add(self, mesh: Mesh, veil: float = 0.0) -> np.ndarray:
        """Draws a mesh from `joined`, and returns (height, width) where. Later ones show through the first.

        `veil` is the share of the background that is mixed into it.
        """
        camera = self._camera
        origin = camera.project(np.zeros(3)) - [0.5, 0.5, 0]  # a pixel is sampled in its middle
        projected = mesh._replace(
            points=_project(mesh.points, camera.matrix, origin),
            normals=_project(mesh.normals, np.array(camera.rotation, float, order="C"), np.zeros(3)),
        )
        radius = float(camera.radius)
        depths = np.empty(self.owners.shape, np.float32)
        nearest = np.empty(self.owners.shape, np.int32)
        self._depths = depths if self._depths is None else self._depths
        edges = np.linspace(0, len(depths), min(thread_count(), _MOST_THREADS) + 1).astype(int).tolist()
        bands = list(pairwise(edges))
        parallel_map(partial(_rasterise, projected.points, mesh.triangles, depths, nearest), bands)
        look = self._paper, radius, veil, self._outline
        parallel_map(partial(_shade, projected, depths, nearest, self._depths, *look, self.pixels, self.owners), bands)
        return nearest >= 0


def load_kernels() -> None:
    """Compiles the kernels, or reads them from the cache, which takes too long for a window's own thread."""
    Picture(1, 1, Camera(np.zeros(3), np.eye(3), 1, (0, 0), 1), np.zeros(3), 1).add(joined([]))
