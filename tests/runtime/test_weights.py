import hashlib
import os
import shutil
import subprocess
import sys

import pytest
import torch
from safetensors.torch import save_file

from contactscope.runtime import weights
from contactscope.runtime.weights import load_weights, weights_digest
from lab.data.weight_files import TRAINED_ON, current_inputs, recorded_inputs, save_weights
from tests.support.samples import ROOT

SHIPPED = weights.WEIGHTS


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(weights, "WEIGHTS", tmp_path)
    return tmp_path


def test_a_digest_needs_no_torch():
    code = "import sys, contactscope.runtime.weights as w; print(w.weights_digest('fusion'), 'torch' in sys.modules)"
    said = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert said.split() == [weights_digest("fusion"), "False"]


def test_a_digest_covers_the_tensor_data_and_not_the_metadata(folder):
    values = torch.arange(5.0)
    save_file({"x": values}, folder / "plain.safetensors")
    save_file({"x": values}, folder / "labelled.safetensors", metadata={"note": "anything"})
    expected = hashlib.sha256(values.numpy().tobytes()).hexdigest()[:16]
    assert weights_digest("plain") == weights_digest("labelled") == expected


def test_a_digest_follows_a_file_that_is_replaced(folder):
    file = folder / "x.safetensors"
    digests = set()
    for seconds in (1, 2):
        save_file({"x": torch.full([5], seconds)}, file)
        os.utime(file, (seconds, seconds))
        digests.add(weights_digest("x"))
    assert len(digests) == 2


@pytest.mark.parametrize("content", [None, b"", b"abc", b"not a safetensors file", b"\xff" * 20])
def test_an_unreadable_file_has_no_digest(folder, content):
    if content is not None:
        (folder / "fusion.safetensors").write_bytes(content)
    assert weights_digest("fusion") == "missing"


def test_every_shipped_file_declares_its_inputs():
    assert {file.stem for file in SHIPPED.glob("*.safetensors")} == set(TRAINED_ON)


@pytest.mark.parametrize("name", TRAINED_ON)
def test_a_network_ships_with_the_weights_that_it_was_trained_on(name):
    assert recorded_inputs(name) == current_inputs(name), f"an input of {name} has changed: train {name} again"


def test_retraining_an_input_shows_until_its_reader_is_saved_again(folder):
    for name in ("attention-projection", "fusion"):
        shutil.copy(SHIPPED / f"{name}.safetensors", folder)
    projection = load_weights("attention-projection")
    save_weights("attention-projection", {key: values + 1 for key, values in projection.items()})
    assert recorded_inputs("fusion") != current_inputs("fusion")
    save_weights("fusion", load_weights("fusion"))
    assert recorded_inputs("fusion") == {"attention-projection": weights_digest("attention-projection")}
