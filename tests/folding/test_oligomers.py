"""Copies of a chain are built with a symmetry."""

from dataclasses import replace

import numpy as np
import pytest

from contactscope.folding.fold import fold
from contactscope.folding.symmetry import Symmetry, point_groups
from contactscope.model.copies import CopyDistances
from contactscope.model.distogram import BINS
from contactscope.model.geometry import CA, follows_cis, superpose
from contactscope.model.record import Record
from contactscope.model.restraints import Assignment, Copies, Restraint, RestraintList, coarse
from contactscope.reports.scores import evaluator_of, score_own_models
from contactscope.runtime.job import Job
from tests.support.oligomers import (
    SUBUNIT,
    as_structure,
    assembly,
    least_distances,
    monomer_prediction,
    oligomer_prediction,
)


def dockq(target, folding, copies):
    record = Record(target, folding=folding).with_native(as_structure(copies))
    return score_own_models(evaluator_of(record), record)[0].docking.dockq


@pytest.mark.parametrize("copies", range(2, 7))
def test_each_group_is_closed_and_imposing_it_gives_exact_copies(copies):
    rng = np.random.default_rng(copies)
    for name, rotations in point_groups(copies).items():
        products = (rotations[:, None] @ rotations).reshape(-1, 1, 3, 3)
        assert (np.abs(products - rotations).max((2, 3)) < 1e-9).sum(1).tolist() == [1] * copies**2
        assert np.allclose(np.linalg.det(rotations), 1)
        atoms = rng.normal(size=(4 * copies + 1, 3, 3))
        last = atoms[-1].copy()
        Symmetry(name, rotations, np.arange(4 * copies).reshape(copies, 4)).impose(atoms)
        assert np.allclose(atoms[4:8], atoms[:4] @ rotations[1].T)
        assert np.array_equal(atoms[-1], last)


@pytest.mark.parametrize("group", ["C2", "C3", "C4", "D2"])
def test_true_distances_give_the_assembly_and_name_its_symmetry(group):
    copies = assembly(group)
    target, prediction = oligomer_prediction(copies)
    folding = fold(target.sequence, prediction, prediction.local, Job())
    best = folding.models[0]
    assert best.symmetry == group
    assert dockq(target, folding, copies) > 0.5
    first, second = best.backbone[:, CA].reshape(len(copies), -1, 3)[:2]
    rotation, shift = superpose(first, second, np.ones(len(first)))
    assert np.abs(first @ rotation + shift - second).max() < 1
    assert any("fits the prediction better" in note for note in folding.notes) == (len(copies) == 4)


def test_without_evidence_the_arrangement_is_called_a_guess_and_restraints_settle_it():
    copies = assembly("C2")
    length = len(SUBUNIT)
    far = CopyDistances.from_matrix(np.tile(np.eye(BINS)[-1], (length, length, 1)))
    target, blank = oligomer_prediction(copies + np.array([0, 90])[:, None, None, None])
    blank = replace(blank, copies=far)
    assert "is a guess" in fold(target.sequence, blank, blank.local, Job()).notes[0]

    pairs = np.argwhere(np.triu(least_distances(copies) < 9)).tolist()
    restraints = tuple(Restraint((Assignment(i, "CA", j, "CA", Copies.DIFFERENT),), 0, 10) for i, j in pairs)
    measured = coarse([RestraintList("noes", restraints, True)], target)
    model = fold(target.sequence, blank, blank.local, Job(), measured=measured).models[0]
    built = least_distances(model.backbone.reshape(2, length, 5, 3))
    assert np.median(built[*np.transpose(pairs)]) < 11


def test_the_predicted_cis_prolines_are_built_cis_and_no_others():
    prediction = monomer_prediction(assembly("C2"))
    prolines = [position for position, letter in enumerate(SUBUNIT.sequence) if letter == "P"]
    cis = np.zeros(len(SUBUNIT))
    cis[prolines] = [0.9] + [0.05] * (len(prolines) - 1)
    models = fold(SUBUNIT.sequence, prediction, replace(prediction.local, cis=cis), Job()).models
    assert len(prolines) > 1
    assert [np.flatnonzero(follows_cis(model.backbone)).tolist() for model in models] == [prolines[:1]] * 5
