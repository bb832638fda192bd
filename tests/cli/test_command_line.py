import json

import pytest

from contactscope.formats.contacts.reading import read_contacts
from contactscope.runtime import memory
from tests.support.samples import PLANTED, SMALL, random_sequence


def test_predict_then_evaluate_then_convert(run, files):
    status, printed, _ = run(*files.predict, "--method", "mfdca", "--method", "fusion-offline", "--device", "cpu")
    assert (status, printed) == (0, "")
    report = json.loads((files.result / "run.json").read_text())
    assert report["alignment"]["rows"] == 300
    assert set(report["seconds"]) == {"alignment", "mfdca", "fusion-offline"}
    assert set(report["methods"]["fusion-offline"]["expected_precision"]) == {"L/5", "L"}
    assert set(map(tuple, read_contacts(files.result / "mfdca.rr")[0].pairs[:5].tolist())) == PLANTED

    judged = json.loads(
        run("evaluate", files.result / "mfdca.rr", files.native, "--residues", "1-20,31-56", "--json")[1]
    )
    assert judged["L"] == 46
    assert {"L/10", "L/5", "L/2", "L"} <= set(judged["precision"]["long"])
    both = [files.result / "mfdca.rr", files.result / "fusion-offline.rr"]
    out = files.folder / "both.rr"
    assert run("convert", *both, "--to", "rmode1", "--out", out)[0] == 0
    assert "METHOD consensus" in out.read_text()
    assert run("convert", *both, "--to", "rr", "--out", out)[0] == 2


def test_a_batch_goes_on_past_a_bad_record_resumes_and_shards(run, files):
    files.fasta.write_text(
        "".join(f">{name}\n{random_sequence(size, size)}\n" for name, size in (("a", 30), ("b", 2), ("../c", 31)))
    )
    command = ["predict", files.fasta, "--method", "fusion-offline", "--out", files.out]
    assert run(*command, "--shard", "3/3")[0] == 0
    assert [each.name for each in files.out.iterdir()] == ["c"]
    written = (files.out / "c" / "fusion-offline.rr").stat().st_mtime_ns
    status, _, said = run(*command)
    assert status == 2
    assert "“b” has 2 residues" in said
    assert (files.out / "a" / "fusion-offline.rr").exists()
    assert (files.out / "c" / "fusion-offline.rr").stat().st_mtime_ns == written


def test_a_method_that_fails_leaves_the_others(run, files):
    status, _, said = run(
        "predict", files.fasta, "--method", "psicov", "--method", "fusion-offline", "--out", files.out
    )
    assert status == 2
    assert "too few rows to mean anything" in said
    assert [each.name for each in files.result.glob("*.rr")] == ["fusion-offline.rr"]
    assert "error" in json.loads((files.result / "run.json").read_text())["methods"]["psicov"]


def test_a_result_at_the_time_limit_is_marked_and_later_finished(run, files):
    for limit, complete in ((1e-6, False), (600, True)):
        assert run(*files.predict, "--method", "ccmpred", "--time-limit", limit)[0] == 0
        assert json.loads((files.result / "run.json").read_text())["methods"]["ccmpred"]["complete"] == complete
        assert ("REMARK Best result" in (files.result / "ccmpred.rr").read_text()) != complete


def test_a_job_that_cannot_fit_is_refused_with_the_size_that_would(run, files, monkeypatch):
    monkeypatch.setattr(memory, "available_memory", lambda: 12.5e6)
    status, _, said = run(*files.predict, "--method", "ccmpred")
    assert status == 2
    assert "enough for 40 residues" in said


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        (["--method", "x"], "invalid choice"),
        (["--device", "tpu"], "no device"),
        (["--time-limit", "-1"], "between"),
        (["--shard", "0/2"], "I/N"),
    ],
)
def test_bad_usage_gets_one_message_before_any_work(run, files, extra, cause):
    status, _, said = run(*files.predict, *extra)
    assert status == 2
    assert cause in said
    assert said.count("\n") == 1
    assert not files.out.exists()


def test_a_sequence_past_the_limit_is_refused_before_any_download(run, files, no_language_model):
    files.fasta.write_text(SMALL.sequence * 625)
    status, _, said = run("predict", files.fasta, "--out", files.out)
    assert status == 2
    assert "35,000 residues" in said
    assert "download" not in said


def test_example_and_doctor(run, tmp_path):
    assert len(run("example", tmp_path / "demo")[1].splitlines()) == 3
    status, printed, _ = run("doctor")
    assert status == 0
    assert "all readable" in printed
    assert "cpu" in printed
