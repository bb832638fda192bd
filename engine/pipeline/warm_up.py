"""Compiles the CPU kernels into numba's cache, so that a first run is as quick as the next."""

from dataclasses import replace

import numpy as np

from contactscope.coevolution.graphical_lasso import GraphicalLasso
from contactscope.coevolution.weights import sequence_weights
from contactscope.folding.backbone import Conformation
from contactscope.folding.fold import fold
from contactscope.folding.statistical_potential import StatisticalPotential
from contactscope.model.contact_map import ContactMap
from contactscope.model.copies import CopyDistances
from contactscope.model.distogram import BINS, Distogram, LocalStructure
from contactscope.runtime.job import Job
from contactscope.search.chunks import Chunk
from contactscope.search.prefilter import best_diagonals, circular_scores


def _compile_folding() -> None:
    """Folds two tiny chains by both protocols and with symmetry, and their decoys' potential."""
    sequence = "ACDEFGHIKLMNPQRSTVWY" * 2
    length = 40
    local = LocalStructure(np.full((length, 3), 1 / 3), np.zeros(length), np.zeros((length, 2, 2)))
    distogram = Distogram(
        np.full((length, length, BINS), 1 / BINS, np.float16), np.zeros((length, length, 3), np.float16)
    )
    contacts = ContactMap.from_matrix("", np.ones((length, length)), distogram=distogram, chain_starts=(0, 20))
    for states in (None, "C" * length):
        fold(sequence, contacts, local, Job(deadline=0), states=states)
    copies = CopyDistances.from_matrix(distogram.probabilities[:20, :20])
    fold(sequence, replace(contacts, copies=copies), local, Job(deadline=0))
    StatisticalPotential(np.zeros((length, length)), np.zeros(length), local)(Conformation(sequence))


def _compile_convolution() -> None:
    """Convolves a tiny image. torch is slow to load, so it is imported only here."""
    import torch

    from contactscope.predictors.fusion.winograd import convolve

    convolve(torch.zeros(1, 4, 4, 2), torch.zeros(2, 2, 3, 3))


def compile_kernels() -> None:
    """Runs the kernels on tiny inputs, which makes numba compile and cache them."""
    sequence_weights(np.zeros((4, 4), np.uint8), [1], Job())
    GraphicalLasso(np.eye(2, dtype=np.float32), np.arange(2)).solve(0.1, Job())
    _compile_folding()
    _compile_convolution()
    chunk, _ = Chunk.parse(b">record\nA")
    best_diagonals(circular_scores(np.zeros((1, 1))), chunk.codes, chunk.bounds)
