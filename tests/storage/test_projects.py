"""A project saved in each format version opens whole."""

import os
from dataclasses import fields, is_dataclass, replace

import numpy as np
import pytest

import contactscope as cs
from contactscope.model.contact_map import BETWEEN_CHAINS, ContactMap
from contactscope.model.project import Project
from contactscope.model.record import Record
from contactscope.model.structure import Role
from contactscope.model.target import Target, TargetChain
from contactscope.pipeline.freshness import out_of_date
from contactscope.reports.scores import evaluator_of, score, score_own_models
from contactscope.resources import EXAMPLE_NATIVE
from contactscope.storage.project_file import read_project, write_project
from contactscope.storage.record_schema import FORMAT_VERSION
from contactscope.storage.result_folder import ResultFolder
from tests.support.samples import PLANTED, SAVED, SMALL, STRUCTURE, planted_alignment, planted_errors


def same(first, second):
    if isinstance(first, np.ndarray):
        return first.dtype == second.dtype and np.array_equal(first, second, equal_nan=True)
    if is_dataclass(first):
        return type(first) is type(second) and all(
            same(getattr(first, each.name), getattr(second, each.name)) for each in fields(first)
        )
    if isinstance(first, dict):
        return list(first) == list(second) and all(map(same, first.values(), second.values()))
    if isinstance(first, tuple | list):
        return len(first) == len(second) and all(map(same, first, second))
    return first == second


@pytest.mark.parametrize("name", [*(f"project-{n}" for n in range(1, FORMAT_VERSION + 1)), "project-1-fusion"])
def test_a_project_of_every_version_keeps_its_coevolution_current_and_saves_again_unchanged(name, tmp_path):
    project = read_project(SAVED / f"{name}.contactscope")
    write_project(tmp_path / "again", project)
    assert same(read_project(tmp_path / "again"), project)
    record = project.records[0]
    assert {name for name in record.predictions if name not in out_of_date(record)} - {"mfdca-2"} == {"mfdca"}
    assert "folding" in out_of_date(record)


def test_version_1_opens_whole():
    project = read_project(SAVED / "project-1.contactscope")
    (record, unstarted) = project.records
    settings = project.settings
    assert (record.target, record.native.mapped_chains, record.domain) == (SMALL, ("A",), "1-20,31-56")
    assert (settings.methods, settings.seed, settings.source.ladder) == (("fusion-offline", "mfdca"), 7, "full")
    assert np.array_equal(record.homologs.alignment.letters, planted_alignment().letters)
    assert record.homologs.rungs[0].rows == 300
    assert unstarted.homologs is None
    assert set(map(tuple, record.predictions["mfdca"].pairs[:5].tolist())) == PLANTED
    network = record.predictions["fusion-offline"]
    assert network.calibrated
    assert network.distogram.probabilities.shape == (56, 56, 22)
    assert len(network.local.states) == 56
    assert len(record.folding.models) == 5
    assert record.folding.models[0].backbone.shape == (56, 5, 3)
    assert record.native.chains[0].label(-1) == "245"
    assert "psicov" in record.failures


def test_a_project_of_release_1_1_scores_as_it_did_there():
    (record,) = read_project(SAVED / "project-1-fusion.contactscope").records
    evaluator = evaluator_of(record)
    precision = {name: round(score(evaluator, each).long_range["L"], 1) for name, each in record.predictions.items()}
    assert precision == {"fusion": 48.1, "mfdca": 15.4, "mfdca-2": 15.4, "consensus": 30.8}
    assert score_own_models(evaluator, record)[0].summary()["tm_score"] == pytest.approx(0.7532, abs=2e-4)
    assert (record.source.database, record.homologs.alignment.rows) == ("database.fasta.gz", 647)
    assert record.predictions["fusion"].distogram
    assert record.folding.parameters["seed"] == 3
    realigned = replace(record.homologs, fingerprint=replace(record.homologs.fingerprint, digest="other rows"))
    assert set(out_of_date(replace(record, homologs=realigned))) == {"fusion", "mfdca", "consensus", "folding"}


def test_version_2_opens_with_its_structures_and_its_view():
    project = read_project(SAVED / "project-2.contactscope")
    (record,) = project.records
    view = project.view
    assert [each.name for each in record.structures] == ["1F0T_A.pdb.gz", "model_1.pdb"]
    assert list(record.predictions) == ["fusion-offline", "mfdca"]
    assert len(record.models) == 5
    assert (view.display.top, view.display.model, view.display.colouring) == (0.5, 2, "confidence")
    assert view.selected_pairs == ((2, 30),)
    assert view.viewpoint.map_region == (5, 40, 10, 45)


def test_version_2_opens_with_another_program_s_models_and_ranges():
    (record,) = read_project(SAVED / "project-2-loaded.contactscope").records
    assert [each.chains[0].b_factors[0] for each in record.structures] == [90, 60]
    np.testing.assert_allclose(record.structures[0].aligned_error, planted_errors(56), atol=0.01)
    assert record.predictions["ranges"].is_contact.tolist() == [False, True]


def test_version_2_opens_with_a_complex_and_a_comparison():
    project = read_project(SAVED / "project-2-complex.contactscope")
    (record,) = project.records
    display = project.view.display
    starts = record.target.chain_starts
    assert len(starts) == 2
    assert record.homologs.alignment.chain_starts == starts
    assert record.predictions["fusion-offline"].has_interface_evidence
    assert len(record.homologs.chain_m_effs) == 2
    assert len(record.models) == 5
    assert (display.upper_structure, display.superposed) == ("model:1", ("model:2",))


def test_both_stores_keep_chains_numbering_and_structures(tmp_path):
    target = Target(
        "pair",
        "pair",
        (TargetChain("H", "MKVLWAAE", ("6", "7", "7A", "8", "9", "10", "11", "12")), TargetChain("L", "GSHMEEK")),
    )
    prediction = ContactMap.from_matrix("theirs", np.ones((15, 15)), target.chain_starts)
    between = prediction.pairs[prediction.separation == BETWEEN_CHAINS].tolist()
    assert len(between) == 8 * 7
    assert [7, 8] in between
    assert len(prediction.ranks("all")) == 3 + 1
    assert target.numbering[1:3] + target.numbering[7:9] == ("7", "7A", "12", "1")

    record = Record(target).with_prediction(prediction).with_native(STRUCTURE)
    record = record.with_native(replace(STRUCTURE, name="other", role=Role.PREDICTED, mapped_chains=("A", "B")))
    write_project(tmp_path / "p", Project((record,)))
    ResultFolder(tmp_path).save(record, {})
    assert same(read_project(tmp_path / "p").records[0], record)
    assert same(ResultFolder(tmp_path).record, record)


def test_saving_keeps_the_file_s_mode_and_a_link_to_it(tmp_path):
    (tmp_path / "store").mkdir()
    path = real = tmp_path / "store" / "real"
    real.touch(0o600)
    mode = real.stat().st_mode
    if os.name == "posix":  # on Windows, a link takes an administrator
        (path := tmp_path / "link").symlink_to(real)
    before = set(tmp_path.rglob("*"))
    write_project(path, Project((Record(SMALL),)))
    assert path.samefile(real)
    assert real.stat().st_mode == mode
    assert read_project(real).records[0].target == SMALL
    assert set(tmp_path.rglob("*")) == before


def test_saved_models_keep_their_side_chains_and_what_to_expect_of_them():
    (record,) = read_project(SAVED / "project-2-atoms.contactscope").records
    model = record.folding.models[0]
    assert np.isfinite(model.side_chains).any()
    assert np.isfinite(record.native.chains[0].side_chains).any()
    assert model.aligned_error.shape == (30, 30)
    assert 0 < model.expected_tm_score < 1
    assert model.unplaced.any()


@pytest.mark.parametrize("name", ["project-2-release-2.1.contactscope", "folder-2.1.0"])
def test_what_release_2_1_saved_opens_whole_and_scores_as_it_did_there(name, tmp_path):
    record = cs.read(SAVED / name)
    assert list(record.predictions) == ["fusion", "mfdca"]
    assert record.predictions["fusion"].distogram.probabilities.shape == (56, 56, 22)
    assert record.homologs.alignment.rows == 647
    assert list(out_of_date(record, check_source=False)) == ["fusion", "folding"]
    evaluation = cs.evaluate(record, EXAMPLE_NATIVE)
    assert evaluation.precision["long"]["L"] == 42.86
    assert evaluation.model_table()[0]["tm_score"] == pytest.approx(0.8725, abs=2e-4)
    assert same(cs.read(cs.save(record, tmp_path / "again.contactscope")), record)


def test_a_project_of_release_2_1_keeps_its_native_its_domain_and_its_filter():
    record = cs.read(SAVED / "project-2-release-2.1.contactscope")
    assert (record.native.name, record.domain, record.source.min_coverage) == ("1F0T_A.pdb.gz", "1-50", 0.5)


def test_what_release_2_4_saved_of_a_users_measurements_opens_whole():
    (record,) = read_project(SAVED / "project-2-measured.contactscope").records
    ambiguous, plain = record.restraints[0].restraints
    assert [(own.first, own.second_atom) for own in ambiguous.assignments] == [(0, "QB"), (0, "QQG")]
    assert (plain.upper, record.native.model_count, record.native.member) == (3, 3, 1)
    assert (list(map(len, record.scans[0].mutants)), record.scans[0].values.tolist()) == ([1, 2], [0.5, -1])
    assert record.tracks[0].values[1] == 0.25
    assert record.predictions["fusion-offline"].mutations.shape == (56, 20)
