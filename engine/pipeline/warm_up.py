"""Compiles the CPU kernels into numba's cache, so that a first run is as quick as the next."""

import numpy as np

from engine.coevolution.graphical_lasso import GraphicalLasso
from engine.coevolution.weights import sequence_weights
from engine.runtime.job import Job
from engine.search.chunks import Chunk
from engine.search.prefilter import best_diagonals, ring


def compile_kernels() -> None:
    sequence_weights(np.zeros((4, 4), np.uint8), [1], Job())
    GraphicalLasso(np.eye(2, dtype=np.float32), np.arange(2)).solve(0.1, Job())
    chunk = Chunk(b">record\nA")
    best_diagonals(ring(np.zeros((1, 1))), chunk.codes, chunk.starts, chunk.lengths)
