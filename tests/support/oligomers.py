"""Symmetric assemblies of a part of trypsin, and a prediction that knows them."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from contactscope.folding.symmetry import point_groups
from contactscope.model.copies import CopyDistances
from contactscope.model.distogram import CENTRES
from contactscope.model.geometry import CA, CB
from contactscope.model.pairing import side_by_side
from contactscope.model.structure import Chain, Structure
from contactscope.model.target import Target
from contactscope.pipeline.complexes import with_copies
from tests.support.samples import CHAIN, TRYPSIN, true_distogram
from tests.support.validation_samples import prediction_of

PART = slice(10, 95)
SUBUNIT = Target.single("barrel", "barrel", TRYPSIN.sequence[PART])


def _packed(rotations, seed):
    body = (CHAIN.backbone[PART] - CHAIN.backbone[PART, CA].mean(0)) @ Rotation.random(rng=seed).as_matrix()
    for distance in np.arange(5, 60, 0.5):
        copies = (body + distance * np.array([0.6, 0.55, 0.58])) @ rotations.mT[:, None]
        if cdist(copies[0, :, CB], copies[1:, :, CB].reshape(-1, 3)).min() > 4:
            return copies
    raise AssertionError("the copies never part")


@cache
def assembly(group):
    """(copies, L, 5, 3): of some random ways to pack the copies, the one with the most contacts."""
    rotations = point_groups(int(group[1]) * (2 if group[0] == "D" else 1))[group]
    return max((_packed(rotations, seed) for seed in range(60)), key=lambda own: (least_distances(own) < 8).sum())


def least_distances(copies):
    return np.min([cdist(copies[0, :, CB], other[:, CB]) for other in copies[1:]], 0)


def monomer_prediction(copies):
    distances = np.minimum(least_distances(copies), CENTRES[-1] + 2)
    bells = np.exp(-0.5 * (distances[..., None] - CENTRES) ** 2) * np.gradient(CENTRES) + 1e-5
    between = CopyDistances.from_matrix(bells / bells.sum(-1, keepdims=True))
    return replace(prediction_of(copies[0]), distogram=true_distogram(copies[0]), copies=between)


def oligomer_prediction(copies, count=None):
    """The target of all the copies, and the prediction laid on it."""
    target = Target.joined("oligomer", "", SUBUNIT.chains * (count or len(copies)))
    return target, with_copies(monomer_prediction(copies), side_by_side(target, []))


def as_structure(copies):
    numbers = np.arange(len(SUBUNIT)) + 1
    chains = (
        Chain(name, SUBUNIT.sequence, numbers, " " * len(numbers), own)
        for name, own in zip("ABCDEF", copies, strict=False)
    )
    return Structure("assembly", tuple(chains))
