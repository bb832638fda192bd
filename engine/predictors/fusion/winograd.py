"""3 x 3 convolution on the CPU with a quarter of the multiplications: F(4 x 4, 3 x 3) of Lavin and Gray 2016.

The image is cut into tiles of 6 x 6 that overlap. A tile and the kernel are each transformed, so that the convolution
becomes 36 matrix products over the channels, and those are transformed back into 4 x 4 outputs.
"""

from itertools import product

import numba
import numpy as np
import torch
from torch import Tensor

from contactscope.runtime.devices import CPU, map_on_cores
from contactscope.runtime.kernels import cached_kernel

_INPUT_SIDE, _OUTPUT_SIDE = 6, 4
_VALUES_PER_BATCH = 24_000  # tiles times channels; a batch then stays in the cache

_TO_INPUT = np.array(
    [
        [4, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ],
    np.float32,
)
_TO_OUTPUT = np.array(
    [[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1], [0] * 6, [0] * 6], np.float32
)
"""Padded with zeros, so that it too can work in place."""
_TO_KERNEL = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
_TO_SQUARE_KERNEL = torch.from_numpy(np.kron(_TO_KERNEL, _TO_KERNEL)).float()

_kernel = cached_kernel(fastmath=True)
_Six = tuple[float, float, float, float, float, float]


@numba.njit(fastmath=True, forceinline=True)
def _six(values: np.ndarray) -> _Six:
    return values[0], values[1], values[2], values[3], values[4], values[5]


@numba.njit(fastmath=True, forceinline=True)
def _dot(a: _Six, b: _Six) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3] + a[4] * b[4] + a[5] * b[5]


@numba.njit(fastmath=True)
def _multiply(matrix: np.ndarray, lines: np.ndarray) -> None:
    """Multiplies (6, n) lines by a 6 x 6 matrix, in place. It is written out so that the loop is vectorised."""
    m = _six(matrix[0]), _six(matrix[1]), _six(matrix[2]), _six(matrix[3]), _six(matrix[4]), _six(matrix[5])
    a = lines[0]
    b = lines[1]
    c = lines[2]
    d = lines[3]
    e = lines[4]
    f = lines[5]
    for k in range(len(a)):
        column = a[k], b[k], c[k], d[k], e[k], f[k]
        a[k], b[k], c[k] = _dot(m[0], column), _dot(m[1], column), _dot(m[2], column)
        d[k], e[k], f[k] = _dot(m[3], column), _dot(m[4], column), _dot(m[5], column)


@numba.njit(fastmath=True)
def _transform(matrix: np.ndarray, tiles: np.ndarray) -> None:
    """Multiplies (6, 6, count, channels) tiles by the matrix along both sides, in place."""
    _multiply(matrix, tiles.reshape(_INPUT_SIDE, -1))
    for down in range(_INPUT_SIDE):
        _multiply(matrix, tiles[down].reshape(_INPUT_SIDE, -1))


@_kernel
def _read_tiles(image: np.ndarray, corners: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Returns the transformed tiles of an (L, L, channels) image, (36, count, channels). It is zero outside."""
    length, _, channels = image.shape
    tiles = np.empty((_INPUT_SIDE, _INPUT_SIDE, len(corners), channels), np.float32)
    for down, across in np.ndindex(_INPUT_SIDE, _INPUT_SIDE):
        for index in range(len(corners)):
            i, j = corners[index, 0] + down - 1, corners[index, 1] + across - 1
            if 0 <= i < length and 0 <= j < length:
                for channel in range(channels):
                    tiles[down, across, index, channel] = image[np.uint64(i), np.uint64(j), channel]
            else:
                tiles[down, across, index] = 0
    _transform(matrix, tiles)
    return tiles.reshape(_INPUT_SIDE**2, len(corners), channels)


@_kernel
def _write_tiles(image: np.ndarray, corners: np.ndarray, matrix: np.ndarray, flat_tiles: np.ndarray) -> None:
    """Transforms (36, count, channels) tiles in place, and writes them to an (L, L, channels) image."""
    length, _, channels = image.shape
    tiles = flat_tiles.reshape(_INPUT_SIDE, _INPUT_SIDE, len(corners), channels)
    _transform(matrix, tiles)
    for down, across in np.ndindex(_OUTPUT_SIDE, _OUTPUT_SIDE):
        for index in range(len(corners)):
            i, j = corners[index, 0] + down, corners[index, 1] + across
            if i < length and j < length:
                for channel in range(channels):
                    image[np.uint64(i), np.uint64(j), channel] = tiles[down, across, index, channel]


def _corner_batches(length: int, channels: int) -> list[np.ndarray]:
    """Returns the first row and column of every tile of outputs, in batches of (count, 2)."""
    starts = np.arange(0, length, _OUTPUT_SIDE)
    corners = np.stack(np.meshgrid(starts, starts, indexing="ij"), -1).reshape(-1, 2)
    return np.array_split(corners, len(corners) * channels // _VALUES_PER_BATCH + 1)


def convolve(images: Tensor, weight: Tensor) -> Tensor:
    """Returns zero-padded (batch, L, L, channels) images convolved with a (channels, channels, 3, 3) weight."""
    count, length, _, channels = images.shape
    kernel = (_TO_SQUARE_KERNEL @ weight.detach().reshape(-1, 9).T).view(-1, channels, channels).mT
    pixels = images.contiguous().numpy()
    result = torch.empty(images.shape)

    def write_batch(batch: tuple[int, np.ndarray]) -> None:
        index, corners = batch
        tiles = torch.from_numpy(_read_tiles(pixels[index], corners, _TO_INPUT))
        _write_tiles(result[index].numpy(), corners, _TO_OUTPUT, (tiles @ kernel).numpy())

    map_on_cores(write_batch, product(range(count), _corner_batches(length, channels)), CPU)
    return result
