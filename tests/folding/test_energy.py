"""The folding energies' hand-written gradients agree with finite differences."""

import numpy as np
import pytest

from contactscope.folding.backbone import ALONG, Conformation, build_chains, main_chain
from contactscope.folding.energy import (
    GRID,
    AbsentContacts,
    DistanceRestraints,
    OrientationRestraints,
    PairPotential,
    Restraint,
)
from contactscope.folding.evidence import Evidence
from contactscope.folding.statistical_potential import StatisticalPotential
from contactscope.folding.stereochemistry import BackboneGeometry, Nonbonded
from contactscope.model.distogram import LocalStructure
from contactscope.model.geometry import CA, CB, N, O, frames
from contactscope.model.restraints import CoarseRestraints

SEQUENCE, CHAIN_STARTS = "MKPGAWLEPCDRVAAIGKLS", (0, 13)
LENGTH = len(SEQUENCE)


def shaken_helix(rng):
    (chain,) = build_chains(np.radians([-60, -45]) + rng.normal(0, 0.25, (1, LENGTH, 2)))
    return main_chain(chain + rng.normal(0, 0.1, chain.shape))


def geometry(rng, _):
    term = BackboneGeometry(SEQUENCE, rng.normal(size=(LENGTH, 2, 2)))
    term.stiffness, term.ramachandran_weight = 7.0, 0.5
    return term


def nonbonded(stiffness, hydrogen_bond_weight):
    def make(_, model):
        term = Nonbonded(SEQUENCE, CHAIN_STARTS)
        term.stiffness = stiffness
        term.hydrogen_bond_weight = hydrogen_bond_weight
        term.find_neighbours(model)
        return term

    return make


PAIRS = np.argwhere(~np.eye(LENGTH, dtype=bool))
LOCAL = LocalStructure(np.eye(3)[np.arange(LENGTH) % 2], np.zeros(LENGTH), np.zeros((LENGTH, 2, 2)))
TERMS = {
    "decoys": lambda rng, _: StatisticalPotential(rng.normal(size=(LENGTH, LENGTH)), np.full(LENGTH, 7), LOCAL),
    "geometry": geometry,
    "clashes": nonbonded(2.0, 0.0),
    "hydrogen bonds": nonbonded(0.0, 1.0),
    "pairs": lambda rng, _: PairPotential(PAIRS, rng.normal(size=(len(PAIRS), len(GRID)))),
    "orientations": lambda rng, _: OrientationRestraints(PAIRS, rng.normal(size=(len(PAIRS), 3))),
    "distances": lambda *_: DistanceRestraints.of([Restraint((i, N), (j, O), 6, 0.5, 2) for i, j in PAIRS.tolist()]),
    "evidence": lambda rng, _: Evidence(
        CoarseRestraints(
            np.arange(len(PAIRS)) // 2, PAIRS, rng.choice([CA, CB], PAIRS.shape), rng.uniform(4, 22, len(PAIRS))
        )
    ),
    "absent contacts": lambda rng, _: AbsentContacts(rng.random((LENGTH, LENGTH)) < 0.5, 8.0, 1.5),
}


@pytest.mark.parametrize("name", TERMS)
@pytest.mark.parametrize("seed", range(3))
def test_gradient(name, seed):
    rng = np.random.default_rng(seed)
    model = Conformation(SEQUENCE, CHAIN_STARTS)
    chain = shaken_helix(rng)
    model.place(chain)
    model.find_neighbours()
    term = TERMS[name](rng, model)
    term(model)
    gradient = model.chain_gradient().copy()
    numerical = np.zeros(chain.size)
    for index, step in enumerate(1e-6 * np.eye(chain.size).reshape(-1, *chain.shape)):
        for sign in (1, -1):
            model.place(chain + sign * step)
            numerical[index] += sign * term(model) / 2e-6
    assert np.abs(gradient).max() > 0.1
    np.testing.assert_allclose(gradient.ravel(), numerical, atol=2e-3)


def test_sites_have_the_frames_that_the_networks_predict_in():
    model = Conformation(SEQUENCE)
    model.place(shaken_helix(np.random.default_rng(0)))
    np.testing.assert_allclose(model.sites[:, ALONG:], frames(model.sites[:, : CB + 1]), atol=1e-6)
