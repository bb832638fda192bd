"""Compiles the CPU kernels into numba's cache, so that a first run is as quick as the next."""

import numpy as np

from engine.coevolution.graphical_lasso import GraphicalLasso
from engine.coevolution.weights import sequence_weights
from engine.runtime.job import Job
from engine.search.chunks import Chunk
from engine.search.prefilter import best_diagonals, circular_scores


def compile_kernels() -> None:
    """Runs the kernels on tiny inputs, which makes numba compile and cache them."""
    sequence_weights(np.zeros((4, 4), np.uint8), [1], Job())
    GraphicalLasso(np.eye(2, dtype=np.float32), np.arange(2)).solve(0.1, Job())
    chunk = Chunk(b">record\nA")
    best_diagonals(circular_scores(np.zeros((1, 1))), chunk.codes, chunk.starts, chunk.lengths)
