"""Folding with measured restraints."""

from dataclasses import replace

import numpy as np

from contactscope.evaluation.models import score_model
from contactscope.folding.fold import fold
from contactscope.model.contact_map import ContactMap
from contactscope.model.distogram import BINS, Distogram
from contactscope.model.geometry import CB, distance_matrix
from contactscope.model.restraints import Assignment, Restraint, RestraintList, coarse
from contactscope.model.target import Target, TargetChain
from contactscope.pipeline.given_up import with_given_up
from contactscope.runtime.job import Job
from tests.folding.test_folding import NATIVE, SEQUENCE, native_contacts, vague_local

TARGET = Target.single("barrel", "", SEQUENCE)
DISTANCES = distance_matrix(NATIVE[:, CB])


def limits(pairs, upper, atom="CB", target=TARGET):
    restraints = tuple(Restraint((Assignment(i, atom, j, atom),), 0, upper) for i, j in np.asarray(pairs).tolist())
    return coarse([RestraintList("measured", restraints, is_nmr=False)], target)


def test_measured_contacts_fold_what_the_prediction_cannot():
    true = native_contacts(with_distances=True)
    is_local = np.abs(np.subtract.outer(*[np.arange(len(NATIVE))] * 2)) < 12
    probabilities = np.where(is_local[..., None], true.distogram.probabilities, np.eye(BINS, dtype=np.float16)[-1])
    poor = ContactMap.from_matrix(
        "poor", true.matrix() * is_local, distogram=replace(true.distogram, probabilities=probabilities)
    )
    pairs = np.random.default_rng(0).permutation(np.argwhere(np.triu(DISTANCES < 8, 12)))[:80]
    without, guided = (
        score_model(fold(SEQUENCE, poor, vague_local(), Job(), measured=measured).models[0].backbone, NATIVE).tm_score
        for measured in (None, limits(pairs, 8))
    )
    assert guided > without + 0.2


def test_a_false_link_is_given_up_and_named():
    false = np.unravel_index(DISTANCES.argmax(), DISTANCES.shape)
    measured = limits([*np.argwhere(np.triu(DISTANCES < 20, 30))[::60], false], 24, "CA")
    folding = fold(SEQUENCE, native_contacts(with_distances=True), vague_local(), Job(), measured=measured)
    assert score_model(folding.models[0].backbone, NATIVE).tm_score > 0.8
    noted = with_given_up(folding, measured, TARGET)
    assert [entry["restraint"] for entry in noted.parameters["given_up"]] == [len(measured.owners)]
    assert "–".join(map(TARGET.residue_name, false)) in noted.notes[-1]


def test_links_dock_chains_that_the_prediction_leaves_apart():
    cut = 55
    target = Target.joined("two", "", [TargetChain("A", SEQUENCE[:cut]), TargetChain("B", SEQUENCE[cut:])])
    true = native_contacts(with_distances=True)
    is_within = np.equal.outer(*[np.arange(len(NATIVE)) < cut] * 2)
    probabilities = np.where(is_within[..., None], true.distogram.probabilities, np.eye(BINS, dtype=np.float16)[-1])
    distogram = Distogram(probabilities, true.distogram.orientations)
    apart = ContactMap.from_matrix("apart", true.matrix() * is_within, (0, cut), distogram=distogram, calibrated=True)
    measured = limits(np.argwhere(np.triu((DISTANCES < 14) & ~is_within))[::40], 18, "CA", target)
    without, linked = (
        fold(SEQUENCE, apart, vague_local(), Job(), measured=own).models[0].backbone for own in (None, measured)
    )
    assert (measured.excesses(without) > 2).mean() > 0.5
    assert measured.excesses(linked).max() < 2
