"""The pairs between copies of a chain: kept, laid on several copies, stored and judged."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import contactscope as cs
from contactscope.formats.result_schema import decode_prediction, encode_prediction
from contactscope.model.contact_map import COPIES, INTERFACE
from contactscope.model.copies import CopyDistances
from contactscope.model.distogram import BINS, CONTACT_BINS
from contactscope.model.record import Record
from contactscope.reports.html import format_report
from contactscope.reports.scores import evaluator_of
from tests.support.oligomers import (
    SUBUNIT,
    as_structure,
    assembly,
    least_distances,
    monomer_prediction,
    oligomer_prediction,
)
from tests.support.samples import SMALL, write_lines


@given(st.integers(1, 50), st.integers(0, 99))
def test_the_likeliest_pairs_are_kept_once_each_in_order(length, seed):
    halves = np.random.default_rng(seed).dirichlet(np.ones(BINS), (length, length))
    probabilities = (halves + halves.swapaxes(0, 1)) / 2
    copies = CopyDistances.from_matrix(probabilities)
    contact = probabilities[..., :CONTACT_BINS].sum(-1)
    expected = -np.sort(-contact[np.triu_indices(length)])[: 16 * length]
    np.testing.assert_allclose(contact[*copies.pairs.T], expected, atol=1e-3)
    assert (np.diff(copies.pairs) >= 0).all()
    assert (np.diff(copies.scores) <= 0).all()
    assert np.array_equal(CopyDistances.joined([copies, copies]).pairs, copies.pairs)
    positions = 7 + 2 * np.arange(length)
    assert np.array_equal(copies.placed_at(positions).part(positions).pairs, copies.pairs)


@pytest.mark.parametrize(("count", "share"), [(2, 1), (3, 0.5)])
def test_the_pairs_lie_between_the_first_two_copies_both_ways(count, share):
    copies = assembly("C2")
    own = monomer_prediction(copies).between_copies.matrix()
    _, prediction = oligomer_prediction(copies, count)
    length = len(SUBUNIT)
    np.testing.assert_allclose(prediction.matrix()[:length, length : 2 * length], share * own, atol=1e-6)
    assert not prediction.matrix()[: 2 * length, 2 * length :].any()
    assert prediction.has_interface_evidence
    assert list(prediction.oligomers) == [0]
    np.testing.assert_allclose(prediction.distogram.probabilities.sum(-1, dtype=np.float32), 1, atol=0.01)


def test_the_pairs_are_stored_and_judged_against_the_nearest_copy():
    copies = assembly("C3")
    prediction = decode_prediction("fusion", encode_prediction(monomer_prediction(copies)))
    record = Record(SUBUNIT).with_prediction(prediction)
    evaluation = cs.evaluate(record.with_native(as_structure(copies)))
    assert evaluation.report["native"][COPIES] == np.triu(least_distances(copies) < 8).sum() >= 10
    assert evaluation.precision[COPIES]["10"] == 100
    assert "Between copies of a chain: 100.0 at top 10" in repr(evaluation)
    assert "has 100% of the best 10" in format_report(record.with_native(as_structure(copies)), prediction, "up")
    assert cs.evaluate(record.with_native(as_structure(assembly("C2")))).precision[COPIES]["10"] < 100
    assert COPIES not in cs.evaluate(record.with_native(as_structure(copies[:1]))).precision


def test_a_record_of_two_copies_and_the_option_give_the_same_symmetric_models(run, files):
    fasta = write_lines(files.folder / "dimer.fasta", [">small", f"{SMALL.sequence}:{SMALL.sequence}"])
    options = ["--alignment", files.a3m, "--method", "fusion-offline"]
    status, _, message = run("fold", fasta, *options, "--out", files.out)
    assert status == 0
    assert "copies of itself" in message
    assert "C2 symmetry" in message
    assert run("predict", files.fasta, "--copies", 2, *options, "--out", files.folder / "other")[0] == 0
    written = (files.result / "fusion-offline.rr").read_text()
    assert written == (files.folder / "other" / "small" / "fusion-offline.rr").read_text()

    (entry,) = json.loads((files.result / "run.json").read_text())["methods"]["fusion-offline"]["copies"]
    i, j, probability = entry["pairs"][0]
    (row,) = [line.split() for line in written.splitlines() if line.startswith(f"{i} {j + len(SMALL)} ")]
    assert float(row[-1]) == pytest.approx(probability, abs=1e-3)
    assert len(cs.read(files.result).predictions["fusion-offline"].ranks(INTERFACE)) > 500


def test_a_protein_that_is_too_large_with_its_copies_does_not_stop_the_batch(run, files):
    fasta = write_lines(files.folder / "two.fasta", [">large", "ACDEFGHIKL" * 50, ">small", SMALL.sequence])
    status, _, message = run("predict", fasta, "--copies", 6, "--method", "fusion-offline", "--out", files.out)
    assert status == 2
    assert "With 6 copies, large has 3,000 residues" in message
    assert len(cs.read(files.result).target.chains) == 6


def test_other_copies_keep_the_structures_that_have_enough():
    dimer = cs.with_copies(Record(SUBUNIT).with_native(as_structure(assembly("C2"))), 2)
    assert dimer.native
    assert not cs.with_copies(dimer, 3).structures
    assert cs.with_copies(dimer, 1).target == SUBUNIT


def test_a_dimer_has_the_same_native_pairs_between_copies_as_its_chain():
    copies = assembly("C2")
    dimer, _ = oligomer_prediction(copies)
    of_chain, of_dimer = (
        evaluator_of(Record(target).with_native(as_structure(copies))).contacts(COPIES) for target in (SUBUNIT, dimer)
    )
    assert len(of_chain)
    assert of_dimer.tolist() == of_chain.tolist()
