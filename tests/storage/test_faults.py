"""Nothing saved is lost, no half-written file counts as a result, and the message says what to do."""

import errno
import json
import os
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from contactscope.model.project import Project
from contactscope.model.record import Record
from contactscope.runtime import weights
from contactscope.runtime.errors import InputError
from contactscope.runtime.folders import exclusive
from contactscope.storage.project_file import read_project, write_project
from tests.support.samples import ROOT, SMALL, family_database

KILLED = 9 if os.name == "nt" else -9  # the exit status
SAVED = ROOT / "tests" / "saved" / "project-2.contactscope"

KILL_IN_STAGE = """
import os, sys
from contactscope.cli import console, dispatch
stage = sys.argv.pop(1)
console.Console._progress = lambda self, name, fraction: name == stage and fraction > 0 and os.kill(os.getpid(), 9)
dispatch.run_command(sys.argv[1:])
"""
KILL_IN_SAVE = """
import os, sys, numpy
from pathlib import Path
from contactscope.storage.project_file import read_project, write_project
project = read_project(Path(sys.argv[1]))
numpy.save = lambda *_, **__: os.kill(os.getpid(), 9)
write_project(Path(sys.argv[1]), project)
"""


def python(code, *arguments):
    return subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)],
        cwd=ROOT,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )


def test_a_run_killed_in_each_stage_goes_on_from_there(run, files):
    database = family_database(files.folder / "db.fa", SMALL.sequence, [0.3] * 8)
    command = [
        "fold",
        files.fasta,
        "--database",
        database,
        "--method=fusion-offline",
        "--method=ccmpred",
        "--residues=1-30",
        "--out",
        files.out,
    ]
    finished = {}
    for stage, product in (
        ("alignment", "alignment.a3m"),
        ("fusion-offline", "fusion-offline.rr"),
        ("ccmpred", "ccmpred.rr"),
        ("folding", "model_1.pdb"),
    ):
        assert python(KILL_IN_STAGE, stage, *command).returncode == KILLED
        assert not (files.result / product).exists()
        finished = {file: file.stat().st_mtime_ns for file in files.result.glob("[acf]*")} | finished
    assert run(*command)[0] == 0
    assert len(finished) == 3
    assert (files.result / "model_5.pdb").exists()
    assert all(file.stat().st_mtime_ns == written for file, written in finished.items())


def test_a_kill_during_a_save_leaves_the_old_project(tmp_path):
    (tmp_path / "p").write_bytes(SAVED.read_bytes())
    assert python(KILL_IN_SAVE, tmp_path / "p").returncode == KILLED
    assert (tmp_path / "p").read_bytes() == SAVED.read_bytes()


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_full_or_read_only_disk_keeps_what_was_there(run, files, monkeypatch, code):
    def fail(*_):
        raise OSError(code, os.strerror(code))

    run(*files.predict, "--method", "mi")
    write_project(files.result / "project", Project())
    before = {file: file.read_bytes() for file in files.result.rglob("*") if file.is_file()}
    monkeypatch.setattr(os, "fsync" if code == errno.ENOSPC else "mkdir", fail)
    status, _, said = run(
        *files.predict[:-1], files.out if code == errno.ENOSPC else files.folder / "new", "--method", "mfdca"
    )
    assert status == 1
    assert os.strerror(code) in said
    assert "choose another" in said
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="project"):
        write_project(files.result / "project", Project((Record(SMALL),)))
    assert {file: file.read_bytes() for file in files.result.rglob("*") if file.is_file()} == before


def test_a_result_that_was_cut_short_is_not_taken_for_finished(run, files):
    run(*files.predict, "--method", "mi")
    whole = {name: (files.result / name).read_text() for name in ("mi.rr", "alignment.a3m")}
    for name, text in whole.items():
        (files.result / name).write_text(text[:300])
    assert run(*files.predict, "--method", "mi")[0] == 2
    assert run(*files.predict, "--method", "mi", "--overwrite")[0] == 0
    assert {name: (files.result / name).read_text() for name in whole} == whole


@pytest.mark.parametrize("difference", ["sequence", "alignment", "no run.json"])
def test_a_different_run_overwrites_only_when_asked(run, files, difference):
    run(*files.predict, "--method", "mi", "--method", "mfdca")
    old = (files.result / "mi.rr").read_text()
    command = [*files.predict, "--method", "mi"]
    if difference == "sequence":
        files.fasta.write_text(f">small\nW{SMALL.sequence}")
    else:
        command += ["--min-identity", 40]
    if difference == "no run.json":
        (files.result / "run.json").write_text('{"sequ')
    status, _, said = run(*command)
    assert status == 2
    assert "--overwrite" in said
    assert (files.result / "mi.rr").read_text() == old
    assert run(*command, "--overwrite")[0] == 0
    assert (files.result / "mi.rr").read_text() != old
    assert difference == "no run.json" or not (files.result / "mfdca.rr").exists()


def test_a_second_instance_is_kept_out_of_a_folder_in_use(files):
    with exclusive(files.result):
        done = python("import sys, main; sys.exit(main.main())", *files.predict, "--method", "mi")
    assert done.returncode == 1
    assert "Another ContactScope" in done.stderr
    assert not (files.result / "run.json").exists()


def test_damaged_weights_say_to_install_again(run, files, monkeypatch, tmp_path):
    (tmp_path / "fusion.safetensors").write_bytes((weights.WEIGHTS / "fusion.safetensors").read_bytes()[:-99])
    monkeypatch.setattr(weights, "WEIGHTS", tmp_path)
    status, _, said = run(*files.predict, "--method", "fusion-offline")
    assert status == 1
    assert "Install ContactScope again" in said


def test_a_damaged_project_is_refused_or_reads_as_it_was(tmp_path):
    content = SAVED.read_bytes()
    rng = np.random.default_rng(0)
    scores = read_project(SAVED).records[0].predictions["mfdca"].scores
    for place in rng.integers(len(content), size=30).tolist() + list(range(len(content) - 200, len(content), 5)):
        for damaged in (content[:place], content[:place] + bytes([content[place] ^ 0xFF]) + content[place + 1 :]):
            (tmp_path / "p").write_bytes(damaged)
            try:
                assert np.array_equal(read_project(tmp_path / "p").records[0].predictions["mfdca"].scores, scores)
            except InputError as error:
                assert str(tmp_path / "p") in str(error)


def test_a_project_from_a_later_release_says_so(tmp_path):
    with zipfile.ZipFile(tmp_path / "p", "w") as archive:
        archive.writestr("contactscope.json", json.dumps({"version": 99}))
    with pytest.raises(InputError, match="newer ContactScope"):
        read_project(tmp_path / "p")
