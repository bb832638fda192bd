"""A result folder holds the whole result, says truly what made it, and loses nothing unasked."""

import json
import shutil
from unittest.mock import Mock

import numpy as np
import pytest

from contactscope import __version__
from contactscope.formats.contacts.reading import read_contacts
from contactscope.formats.structures.reading import read_structure
from contactscope.pipeline.freshness import out_of_date
from contactscope.pipeline.predict import Predictor
from contactscope.resources import EXAMPLE_DATABASE
from contactscope.storage import result_folder
from contactscope.storage.result_folder import ResultFolder
from tests.support.samples import SAVED, SMALL, family_database, snapshot

OFFLINE = ["--method", "fusion-offline"]


def report(folder):
    return json.loads((folder / "run.json").read_text())


def fold(files, *more):
    return ["fold", *files.predict[1:], "--residues", "1-24", *more]


@pytest.fixture
def computed(monkeypatch):
    """The names of the methods that have been computed."""
    names = []
    real = Predictor._compute
    monkeypatch.setattr(Predictor, "_compute", lambda self, method: names.append(method.name) or real(self, method))
    return names


def test_fold_after_predict_uses_the_stored_distances_and_alignment(run, files, computed):
    run(*files.predict, *OFFLINE)
    assert run("fold", files.fasta, "--out", files.out, "--residues", "1-24", *OFFLINE)[0] == 0
    assert computed == ["fusion-offline"]
    assert report(files.result)["folding"]["protocol"] == "distances"
    assert report(files.result)["alignment"]["rows"] == 300

    before = snapshot(files.result)
    assert "finished" in run(*fold(files, *OFFLINE))[2]
    assert snapshot(files.result) == before
    assert run(*fold(files, *OFFLINE, "--format", "cif"))[0] == 0
    pdb, cif = (read_structure(files.result / f"model_5.{suffix}").chains[0].backbone for suffix in ("pdb", "cif"))
    np.testing.assert_allclose(pdb, cif, atol=2e-3)
    status, _, said = run(*fold(files, *OFFLINE, "--seed", 1))
    assert status == 2
    assert "the models, because the seed has changed" in said


def test_convert_and_evaluate_take_a_folder(run, files, tmp_path):
    folder = SAVED / "folder-2" / "small"
    out = tmp_path / "distances.rr"
    assert run("convert", folder, "--to", "rmode2", "--out", out)[0] == 0
    assert "RMODE 2" in out.read_text()
    assert "TARGET small" in out.read_text()
    assert np.array_equal(read_contacts(out)[0].pairs, read_contacts(folder / "fusion-offline.rr")[0].pairs)

    def judged(path, *more):
        return json.loads(run("evaluate", path, files.native, "--json", *more)[1])

    whole = judged(folder, "--method", "mfdca")
    assert whole["precision"] == judged(folder / "mfdca.rr")["precision"]
    assert whole["models"][0]["tm_score"] == pytest.approx(judged(folder / "model_1.pdb")["tm_score"], abs=1e-3)
    assert "It has: mfdca, fusion-offline" in run("evaluate", folder, files.native, "--method", "x")[2]


def test_convert_keeps_the_target_and_uses_all_that_it_is_given(run, files, tmp_path):
    def converted(*arguments):
        assert run("convert", *arguments, "--out", tmp_path / "x", "--overwrite")[0] == 0
        return (tmp_path / "x").read_text()

    rr = SAVED / "folder-2" / "small" / "mfdca.rr"
    project = SAVED / "project-1-fusion.contactscope"
    assert "TARGET small\n" in converted(rr, "--to", "rr")
    assert "METHOD consensus" in converted(project, rr, "--to", "rr")
    assert "METHOD mfdca," in converted(project, "--method", "mfdca", "--to", "rr")
    model = rr.with_name("model_1.pdb")
    assert "model_1.pdb" in converted(project, "--native", model, "--to", "html")
    files.fasta.write_text("W" + SMALL.sequence)
    assert run("convert", project, "--sequence", files.fasta, "--to", "rr", "--out", tmp_path / "y")[0] == 2


def test_models_from_an_unfinished_prediction_are_folded_again_with_it(run, files):
    assert run(*fold(files, "--method", "ccmpred", "--time-limit", 1e-6))[0] == 0
    before = snapshot(files.result)
    assert run(*files.predict, "--method", "ccmpred")[0] == 0
    folding = report(files.result)["folding"]
    assert not folding["complete"]
    assert folding["out_of_date"] == "ccmpred has changed"
    assert run(*fold(files, "--method", "ccmpred"))[0] == 0
    after = snapshot(files.result)
    folding = report(files.result)["folding"]
    assert folding["complete"]
    assert "out_of_date" not in folding
    assert all(after[name] != before[name] for name in ("ccmpred.rr", "model_1.pdb"))


def test_models_that_finish_from_an_unfinished_prediction_are_not_called_complete(run, files, monkeypatch):
    monkeypatch.setattr("contactscope.runtime.job.Job.out_of_time", property(lambda job: job.name == "ccmpred"))
    assert run(*fold(files, "--method", "ccmpred"))[0] == 0
    folding = report(files.result)["folding"]
    assert not folding["complete"]
    assert "ccmpred had at the time limit" in " ".join(folding["notes"])


def test_a_search_that_was_cut_short_is_finished_with_what_was_made_from_it(run, files):
    database = family_database(files.folder / "db", SMALL.sequence, [0.02 * step for step in range(30)])
    command = ["predict", files.fasta, "--database", database, "--out", files.out, *OFFLINE]
    rows = []
    for limit, complete in ((1e-6, False), (600, True)):
        assert run(*command, "--time-limit", limit)[0] == 0
        method = report(files.result)["methods"]["fusion-offline"]
        assert method["complete"] == complete
        rows.append(method["parameters"]["rows"])
    assert rows[0] < rows[1]


@pytest.mark.parametrize("bad", ["alignment", "too few rows", "residues", "contacts", "no download"])
@pytest.mark.parametrize("sequence", [SMALL.sequence, "W" + SMALL.sequence], ids=["same", "other"])
def test_overwrite_keeps_everything_if_nothing_new_comes_of_it(run, files, no_language_model, bad, sequence):
    shutil.copytree(SAVED / "folder-2", files.out)
    before = snapshot(files.result)
    files.fasta.write_text(f">small\n{sequence}")
    files.a3m.write_text("not rows" if bad == "alignment" else f">a\n{sequence}\n>b\n{sequence[::-1]}")
    (files.folder / "far.rr").write_text("30 50 0 8 1")
    command = {
        "residues": [*OFFLINE, "--residues", "1-3"],
        "too few rows": ["--method", "mi"],
        "contacts": ["--contacts", files.folder / "far.rr"],
    }.get(bad, [])
    assert run(*fold(files, "--overwrite", *command))[0] != 0
    assert snapshot(files.result) == before


@pytest.mark.parametrize("name", ["mfdca.rr", "alignment.a3m", "model_2.pdb"])
@pytest.mark.parametrize("saved", ["folder-2", "folder-1.1.0"])
def test_an_edited_file_is_replaced_only_when_asked(run, files, saved, name):
    shutil.copytree(SAVED / saved, files.out)
    file = files.result / name
    command = ["fold", files.fasta, "--out", files.out, "--method=mfdca", "--residues=1-20"]
    file.write_text(edited := "".join(file.read_text().splitlines(True)[:-8]))
    status, _, said = run(*command)
    assert status == 2
    assert f"{name} was edited" in said
    assert file.read_text() == edited
    if name != "alignment.a3m":
        assert run("predict", files.fasta, "--database", EXAMPLE_DATABASE, "--method=mi", "--out", files.out)[0] == 0
        assert file.read_text() == edited
        assert run(*command)[0] == 2
    assert run(*command, "--database", EXAMPLE_DATABASE, "--overwrite")[0] == 0
    assert file.read_text() != edited
    assert set(out_of_date(ResultFolder(files.result).record)) <= {"fusion", "fusion-offline"}


def test_a_deleted_file_comes_back_and_a_folder_without_its_arrays_still_opens(run, files, computed):
    run(*files.predict, *OFFLINE)
    before = snapshot(files.result)
    (files.result / "fusion-offline.rr").unlink()
    assert run(*files.predict, *OFFLINE)[0] == 0
    assert snapshot(files.result) == before
    assert len(computed) == 1
    shutil.rmtree(files.result / "data")
    record = ResultFolder(files.result).record
    assert record.homologs.alignment.rows == 300
    assert record.predictions["fusion-offline"].abridged


def test_a_crash_between_a_file_and_run_json_leaves_the_old_record_and_no_edit(run, files, monkeypatch):
    run(*files.predict, "--method", "mi")
    old = ResultFolder(files.result).record
    real = result_folder.write_run_json

    def write_only_announcements(folder, document):
        if "writing" not in document:
            raise KeyboardInterrupt
        real(folder, document)

    with monkeypatch.context() as patch:
        patch.setattr(result_folder, "write_run_json", write_only_announcements)
        assert run(*files.predict, "--method", "mi", "--min-identity", 40, "--overwrite")[0] == 1
    assert np.array_equal(ResultFolder(files.result).record.predictions["mi"].scores, old.predictions["mi"].scores)
    assert run(*files.predict, "--method", "mi")[0] == 0
    assert np.array_equal(read_contacts(files.result / "mi.rr")[0].pairs, old.predictions["mi"].pairs)


@pytest.mark.parametrize("saved", ["folder-1.0.0", "folder-1.1.0", "folder-2"])
def test_a_folder_of_every_release_opens_whole(saved):
    folder = SAVED / saved / "small"
    written = report(folder)
    record = ResultFolder(folder).record
    assert record.target == SMALL
    assert record.homologs.alignment.rows == 647
    assert len(record.homologs.rungs) == 3
    assert list(record.predictions) == list(written["methods"])
    assert record.seconds == written["seconds"]
    for name, entry in written["methods"].items():
        prediction = record.predictions[name]
        assert np.array_equal(prediction.pairs, read_contacts(folder / f"{name}.rr")[0].pairs)
        assert prediction.expected_precision == entry.get("expected_precision", {})
        assert (prediction.local and prediction.local.states) == entry.get("secondary")
    confidences = [float(model.confidence.mean()) for model in record.folding.models]
    assert confidences == pytest.approx([model["confidence"] for model in written["folding"]["models"]], abs=0.06)
    assert set(out_of_date(record)) == {"folding", *record.predictions} - {"mfdca"}


@pytest.mark.parametrize("version", ["1.0.0", "1.1.0"])
def test_resuming_an_older_folder_leaves_its_results_their_version(run, files, version, no_language_model):
    shutil.copytree(SAVED / f"folder-{version}", files.out)
    before = snapshot(files.result)
    inputs = [files.fasta, "--database", EXAMPLE_DATABASE, "--out", files.out]
    assert run("predict", *inputs, "--method", "mfdca", "--method", "mi")[0] == 0
    written = report(files.result)
    kept = [written, written["alignment"], written["methods"]["mfdca"], written["folding"]]
    assert {entry["versions"]["contactscope"] for entry in kept} == {version}
    assert written["methods"]["mi"]["versions"]["contactscope"] == __version__
    status, _, said = run("fold", *inputs)
    assert status == 2
    assert "--overwrite" in said
    assert all(snapshot(files.result)[name] == content for name, content in before.items() if name != "run.json")


def test_a_folder_without_its_arrays_is_folded_from_distances_without_touching_its_rr_file(run, files):
    run(*files.predict, *OFFLINE)
    shutil.rmtree(files.result / "data")
    before = (files.result / "fusion-offline.rr").read_bytes()
    assert run("fold", files.fasta, "--out", files.out, "--residues", "1-24", *OFFLINE)[0] == 0
    assert report(files.result)["folding"]["protocol"] == "distances"
    assert (files.result / "fusion-offline.rr").read_bytes() == before


def test_a_folder_from_a_later_release_is_left_alone(run, files):
    files.result.mkdir(parents=True)
    (files.result / "run.json").write_text('{"format": 99}')
    status, _, said = run(*files.predict, "--method", "mi", "--overwrite")
    assert status == 2
    assert "newer ContactScope" in said


def test_predict_uses_the_alignment_that_the_folder_has(run, files):
    assert run("align", *files.predict[1:])[0] == 0
    for more in ([], ["--overwrite"]):
        assert run("predict", files.fasta, "--out", files.out, "--method", "mi", *more)[0] == 0
        assert report(files.result)["alignment"]["rows"] == 300


def test_a_filter_applies_to_the_alignment_that_the_folder_has_and_stays_with_it(run, files):
    run("align", *files.predict[1:])
    command = ["fold", files.fasta, "--out", files.out, "--residues", "1-24", *OFFLINE]
    assert run(*command, "--min-identity", 45)[0] == 2
    status, _, said = run(*command, "--min-identity", 45, "--overwrite")
    kept = report(files.result)["alignment"]["rows"]
    assert (status, 1 < kept < 150) == (0, True)
    assert f"300 rows, {kept} kept" in said
    assert run(*command)[0] == 0
    assert report(files.result)["alignment"]["rows"] == kept
    assert run(*command, "--min-identity", 0, "--overwrite")[0] == 0
    assert report(files.result)["alignment"]["rows"] == 300


@pytest.mark.parametrize("method", ["mfdca", "fusion-offline"])
@pytest.mark.parametrize("is_aligned", [False, True])
def test_a_result_from_estimated_weights_is_marked_and_then_finished(run, files, tmp_path, method, is_aligned):
    command = [*files.predict, "--method", method]
    if is_aligned:
        run("align", *files.predict[1:])
    assert run(*command, "--time-limit", 1e-6)[0] == 0
    assert not report(files.result)["methods"][method]["complete"]
    assert run(*command)[0] == run(*command, "--out", tmp_path)[0] == 0
    finished = report(files.result)
    fresh = report(tmp_path / "small")
    assert finished["methods"][method]["complete"]
    assert finished["alignment"]["m_eff"] == fresh["alignment"]["m_eff"]
    assert (files.result / f"{method}.rr").read_text() == (tmp_path / "small" / f"{method}.rr").read_text()


@pytest.mark.parametrize("damage", ["cut short", "unreadable"])
def test_a_damaged_archive_is_named_and_nothing_is_deleted(run, files, monkeypatch, damage):
    run(*files.predict, "--method", "mi")
    archive = files.result / report(files.result)["alignment"]["arrays"]
    if damage == "cut short":
        archive.write_bytes(archive.read_bytes()[:100])
    else:
        monkeypatch.setattr(result_folder, "read_stored", Mock(side_effect=PermissionError(13, "denied")))
    before = snapshot(files.result)
    status, _, said = run(*files.predict, "--method", "mfdca")
    assert (status, str(archive) in said, snapshot(files.result) == before) == (2, True, True)
    assert str(archive) in run("evaluate", files.result, files.native)[2]
    assert run(*files.predict, "--method", "mfdca", "--overwrite")[0] == 0


def test_an_upgrade_does_not_change_what_convert_exports(run, files, change_weights):
    run(*files.predict, *OFFLINE, "--method", "mfdca")
    command = ["convert", files.result, "--to", "rr", "--out"]
    run(*command, files.folder / "before.rr")
    change_weights()
    assert "Out of date" in run(*command, files.folder / "after.rr")[2]
    assert (files.folder / "after.rr").read_text() == (files.folder / "before.rr").read_text()
    assert "METHOD fusion-offline" in (files.folder / "after.rr").read_text()
