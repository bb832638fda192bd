"""A disordered tail is no domain, is not suspect, and does not count against a prediction or a model."""

import json
from dataclasses import replace

import numpy as np
import pytest

import contactscope as cs
from contactscope.evaluation.mapping import map_own_model
from contactscope.folding.fold import fold
from contactscope.model.distogram import LocalStructure
from contactscope.model.domains import find_domains
from contactscope.model.target import format_residues
from contactscope.reports.findings import describe_validation, validation_report
from contactscope.reports.validation import Validation
from contactscope.runtime.job import Job
from tests.support.samples import TRYPSIN, write_lines
from tests.support.validation_samples import NATIVE, as_model, moved_away, prediction_of

TAIL = slice(205, 223)


def with_disorder(prediction, residues):
    disorder = np.full(prediction.length, 0.1)
    disorder[residues] = 0.8
    return replace(prediction, local=replace(prediction.local, disorder=disorder))


@pytest.mark.parametrize(
    ("residues", "chain_starts", "found"),
    [
        (slice(0, 5), (0,), "1-5"),
        (slice(0, 4), (0,), ""),
        (slice(20, 31), (0,), ""),
        (slice(20, 32), (0,), "21-32"),
        (slice(22, 33), (0, 30), "23-30"),
    ],
)
def test_tails_and_long_loops_count_as_disordered(residues, chain_starts, found):
    disorder = np.zeros(60)
    disorder[residues] = 0.6
    local = LocalStructure(np.zeros((60, 3)), np.zeros(60), np.zeros((60, 2, 2)), disorder)
    assert format_residues(local.disordered(chain_starts)) == found


def test_a_tail_is_in_no_domain_and_not_in_the_expected_precision():
    plain = prediction_of(NATIVE, blur=3)
    prediction = with_disorder(plain, TAIL)
    assert format_residues(np.any([domain.residues for domain in find_domains(prediction)], 0)) == "1-205"
    assert prediction.expected_precision == plain.expected_precision_of(np.arange(223) < 205)
    assert prediction.expected_precision != plain.expected_precision
    assert find_domains(with_disorder(plain, slice(None))) == ()


def test_a_tail_that_lies_elsewhere_is_not_suspect():
    structure = map_own_model(as_model(moved_away(TAIL)).as_structure("moved", TRYPSIN.sequence), 223)
    plain = prediction_of(NATIVE)
    assert Validation(TRYPSIN, plain, structure).verdict == "partly suspect"
    validation = Validation(TRYPSIN, with_disorder(plain, TAIL), structure)
    report = validation_report(validation)
    assert report["verdict"] == "supported"
    assert report["disordered"] == [{"chain": "A", "first": 206, "last": 223}]
    assert not report["broken"]
    assert "Residues 206-223 are predicted to be disordered" in " ".join(describe_validation(validation))
    assert Validation(TRYPSIN, with_disorder(plain, slice(None)), structure).verdict == "cannot tell"


def test_a_models_tail_has_little_confidence_and_is_left_out_of_the_mean():
    prediction = with_disorder(prediction_of(NATIVE[:70]), slice(60, 70))
    model = fold(TRYPSIN.sequence[:70], prediction, prediction.local, Job()).models[0]
    assert model.confidence[60:].max() <= 20.001
    assert model.unplaced[60:].all()
    assert model.mean_confidence == pytest.approx(model.confidence[:60].mean())


def test_the_shipped_network_finds_the_tail_of_a_folded_protein(run, tmp_path):
    ubiquitin = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG"
    tail = "SPSEPQPKSGSEEDGPSKPAPQSTEDSGKPEPSSGEQPAKSPEDS"
    fasta = write_lines(tmp_path / "x.fasta", [">x", ubiquitin + tail])
    status, _, message = run("predict", fasta, "--method", "fusion-offline", "--out", tmp_path)
    disorder = np.array(json.loads((tmp_path / "x" / "run.json").read_text())["methods"]["fusion-offline"]["disorder"])
    assert status == 0
    assert "disordered: residues" in message
    assert disorder[5:65].max() < 0.5 < disorder[85:].min()
    np.testing.assert_allclose(
        cs.read(tmp_path / "x").predictions["fusion-offline"].local.disorder, disorder, atol=1e-3
    )
