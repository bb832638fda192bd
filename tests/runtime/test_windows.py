"""What Windows does otherwise: files in use, closed pipes, its old console, and programs with no console."""

import errno
import io
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
import torch

import contactscope as cs
from contactscope.cli.dispatch import run_command
from contactscope.predictors.fusion.esm_weights import load_encoder
from contactscope.runtime import weights
from contactscope.runtime.devices import CPU
from contactscope.runtime.errors import explain
from contactscope.runtime.files import write_text
from contactscope.runtime.job import Job
from lab.data.weight_files import save_weights
from tests.support.samples import ROOT


@pytest.fixture
def held_open(tmp_path, monkeypatch):
    """A function that gives a file which is closed after so many pauses. Elsewhere, Windows' refusal is imitated."""
    path = tmp_path / "scores.csv"
    path.write_text("old")
    replace = Path.replace

    def hold(pauses):
        taken = []

        def pause(seconds):
            taken.append(seconds)
            if len(taken) == pauses:
                file.close()

        monkeypatch.setattr("time.sleep", pause)
        return path

    def replace_unless_open(source, destination):
        if not file.closed:
            error = PermissionError(errno.EACCES, "Access is denied")
            error.winerror = 5
            raise error
        return replace(source, destination)

    if sys.platform != "win32":
        monkeypatch.setattr(Path, "replace", replace_unless_open)
    with open(path) as file:
        yield hold


def test_a_file_that_is_open_for_a_moment_is_replaced_once_it_is_free(held_open):
    path = held_open(pauses=3)
    write_text(path, "new")
    assert path.read_text() == "new"


def test_a_file_that_stays_open_is_kept_and_the_message_says_to_close_it(held_open):
    path = held_open(pauses=100)
    with pytest.raises(OSError, match="scores") as failure:
        write_text(path, "new")
    assert explain(failure.value) == f"{path}: Another program has this file open. Close it there, and try again."
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_weights_that_are_in_use_can_be_written_again(tmp_path, monkeypatch):
    monkeypatch.setattr(weights, "WEIGHTS", tmp_path)
    save_weights("potentials", {"w": torch.ones(3)})
    in_use = weights.load_weights("potentials")
    save_weights("potentials", {"w": in_use["w"] * 2})
    assert in_use["w"].tolist() == [1, 1, 1]
    assert weights.load_weights("potentials")["w"].tolist() == [2, 2, 2]


@pytest.mark.parametrize("precision", [torch.float32, torch.int8], ids=str)
def test_an_encoder_keeps_no_mapping_of_its_checkpoint(esm_folder, tmp_path, precision):
    """Windows charges each mapping to its commit limit, as `ulimit -v` does."""
    for name in ("config.json", "model.safetensors"):
        (tmp_path / name).write_bytes((esm_folder / name).read_bytes())
    encoder = load_encoder(tmp_path, CPU, precision, tmp_path / "store", Job())
    layer = encoder.layer(0)
    if sys.platform == "linux":
        assert str(tmp_path / "model.safetensors") not in [mapping.path for mapping in psutil.Process().memory_maps()]
    (tmp_path / "model.safetensors").write_bytes(b"")  # Windows refuses this for a mapped file
    assert encoder.embedding.any()
    assert layer.attention_out(encoder.embedding).any()


def test_a_reader_that_has_had_enough_gets_no_complaint(files):
    command = [sys.executable, ROOT / "main.py", "evaluate", files.native, files.native]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 1


@pytest.mark.parametrize(("system", "is_silent"), [("win32", True), ("linux", False)])
def test_a_bad_argument_is_a_closed_pipe_on_windows_alone(run, tmp_path, monkeypatch, system, is_silent):
    class Closed(io.FileIO):
        def write(self, _):
            raise OSError(errno.EINVAL, "Invalid argument")

    with monkeypatch.context() as patched, Closed(tmp_path / "pipe", "w") as pipe:
        run("databases", "list")  # so that nothing is imported under the other system's name
        patched.setattr(sys, "platform", system)
        patched.setattr(sys, "stdout", pipe)
        status, _, said = run("databases", "list")
    assert status == 1
    assert (said == "") == is_silent


def test_progress_in_a_terminal_needs_no_escape_codes(files, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setattr("contactscope.tasks.progress._LIVE_SECONDS", -1)
    assert run_command([*map(str, files.predict), "--method", "mfdca"]) == 0
    assert "\r" in terminal.getvalue()
    assert "\x1b" not in terminal.getvalue()


def test_tasks_run_in_a_program_without_a_console(files, monkeypatch):
    for stream in ("stdin", "stdout", "stderr"):
        monkeypatch.setattr(sys, stream, None)
    protein = cs.predict(cs.align(cs.read(files.fasta), alignment=files.a3m), "mi")
    assert list(protein.predictions) == ["mi"]


def test_redirected_output_keeps_the_letters_of_a_path(tmp_path):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONIOENCODING"}
    command = [sys.executable, ROOT / "main.py", "example", tmp_path / "белок 蛋白"]
    output = subprocess.run(command, env=environment, capture_output=True, check=True).stdout
    assert Path(output.decode().splitlines()[0]).is_file()
