"""A small comparison: stretches of trypsin as targets, and methods that blur their true distances more or less."""

import math
from functools import cache

import numpy as np

from contactscope.model.geometry import CB, distance_matrix
from tests.support.samples import CHAIN, TRYPSIN, atom_lines, write_lines

TARGETS = {f"T{number}": range(start, start + 85 + number) for number, start in enumerate(range(0, 130, 25), 1)}
BLURS = {"sharp": 2.0, "fair": 4.0, "dull": 7.0}


def sequence_of(target):
    return "".join(TRYPSIN.sequence[position] for position in TARGETS[target])


def distances_of(target):
    return distance_matrix(CHAIN.backbone[list(TARGETS[target]), CB])


@cache
def ranked_pairs(target, method):
    """Every pair, from 1, best first."""
    distances = distances_of(target)
    rng = np.random.default_rng([int(target[1:]), len(method), ord(method[0])])
    pairs = np.argwhere(np.triu(np.ones_like(distances), 6))
    return (pairs[np.argsort(distances[*pairs.T] + rng.normal(0, BLURS[method], len(pairs)))] + 1).tolist()


def rr_lines(target, method, with_sequence=True, shift=0):
    pairs = ranked_pairs(target, method)
    rows = [f"{i + shift} {j + shift} 0 8 {1 - rank / len(pairs):.6f}" for rank, (i, j) in enumerate(pairs)]
    return [sequence_of(target), *rows] if with_sequence else rows


def counted_precision(target, method, share=1 / 5, least_separation=24, residues=None):
    """By a plain count. `residues` are a domain's, from 1."""
    residues = residues or range(1, len(TARGETS[target]) + 1)
    pairs = [
        (i, j) for i, j in ranked_pairs(target, method) if j - i >= least_separation and i in residues and j in residues
    ]
    top = pairs[: math.ceil(len(residues) * share - 1e-9)]
    distances = distances_of(target)
    return 100 * sum(distances[i - 1, j - 1] < 8 for i, j in top) / len(top)


def write_study(folder, with_sequence=True):
    """A folder for each method, and one of natives, which are numbered otherwise than the sequences."""
    for target, positions in TARGETS.items():
        write_lines(folder / "natives" / f"{target}.pdb", atom_lines(positions, first=301))
        for method in BLURS:
            write_lines(folder / method / f"{target}.rr", rr_lines(target, method, with_sequence))
    return folder
