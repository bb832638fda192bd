"""A GPU, or a library's integer product, is compared with float32 on the CPU before it is used."""

import os
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from contactscope.pipeline import device_check, device_choice
from contactscope.predictors.fusion import esm_weights, integer_products
from contactscope.runtime import self_checks
from contactscope.runtime.devices import CPU
from contactscope.runtime.job import Job
from tests.support import pretend_gpu
from tests.support.samples import SMALL


class LosesWritesToSlices(pretend_gpu.PretendGpu):
    """As Apple's GPUs do with torch 2.13 on macOS 14."""

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        if operation.overloadpacket.__name__ == "addmm_" and arguments[0].is_meta and not arguments[0].is_contiguous():
            return arguments[0]
        return super().__torch_dispatch__(operation, types, arguments, options)


@pytest.fixture
def choose(monkeypatch):
    """A function that chooses a device as a new process would, with the stand-in present. It returns the notes too."""
    monkeypatch.setattr(device_choice, "_present_gpus", lambda: [str(pretend_gpu.DEVICE)])
    monkeypatch.setattr(device_choice, "_fault", device_choice._fault.__wrapped__)

    def chosen():
        notes = []
        return device_choice.choose_device("auto", notes.append), notes

    return chosen


def test_nothing_is_written_to_a_slice_that_a_macs_gpu_would_lose(choose):
    with LosesWritesToSlices() as gpu:
        assert choose() == (pretend_gpu.DEVICE, [])
    assert "addmm_" in gpu.used


def test_a_gpu_with_silently_wrong_results_is_refused_and_that_is_remembered(choose, monkeypatch):
    def into_a_slice(first, second):
        return first.new_zeros(len(first), len(second) + 1)[:, 1:].addmm_(first, second.T)

    monkeypatch.setattr("contactscope.coevolution.inverse.row_products", into_a_slice)
    with LosesWritesToSlices():
        device, (note,) = choose()
        assert device == CPU
        assert "in a test, the alignment's covariance was wrong by" in note
        monkeypatch.setattr(device_check, "first_disagreement", lambda _: "")
        assert choose() == (CPU, [note])
        monkeypatch.setattr("platform.release", lambda: "after an update")
        assert choose() == (pretend_gpu.DEVICE, [])


def test_a_check_that_raises_or_whose_record_is_damaged_runs_again(own_home):
    def busy():
        raise RuntimeError("out of memory.\nTry less.")

    assert self_checks.remembered_fault("it", busy) == "out of memory"
    assert self_checks.remembered_fault("it", lambda: "") == ""
    assert self_checks.remembered_fault("it", busy) == ""
    (record,) = own_home.rglob("*.json")
    record.write_text("")
    assert self_checks.remembered_fault("it", lambda: "wrong") == "wrong"


def test_a_result_that_is_not_a_number_never_agrees():
    assert "not a number" in self_checks.disagreement("it", np.array([np.nan]), np.ones(1), tolerance=1)


def gone(*_):
    raise AttributeError("onednn has no qlinear_prepack")


def off_by_a_fifth(weight, scale):
    return lambda levels: levels.float() @ weight.float().T * scale * 0.8


@pytest.mark.parametrize(("product", "cause"), [(gone, "no qlinear_prepack"), (off_by_a_fifth, "was wrong by")])
def test_an_integer_product_that_fails_gives_float32_and_a_note(esm_folder, tmp_path, monkeypatch, product, cause):
    monkeypatch.setattr("contactscope.predictors.fusion.dense.integer_product", product)
    monkeypatch.setattr(esm_weights, "encoder_precision", lambda _: torch.int8)
    notes = []
    encoder = esm_weights.quickest_encoder(esm_folder, CPU, tmp_path, replace(Job(), on_note=notes.append))
    exact = esm_weights.load_encoder(esm_folder, CPU, torch.float32, tmp_path, Job())
    found, expected = (model.run([SMALL.sequence], lambda *_: None, Job())[0] for model in (encoder, exact))
    assert found.equal(expected)
    assert cause in notes[0]


@pytest.mark.parametrize("is_arm", [True, integer_products.is_arm()], ids=["ARM's", "this computer's"])
def test_a_sound_integer_product_is_used(esm_folder, tmp_path, monkeypatch, is_arm):
    monkeypatch.setattr(integer_products, "is_arm", lambda: is_arm)
    monkeypatch.setattr(esm_weights, "encoder_precision", lambda _: torch.int8)
    notes = []
    esm_weights.quickest_encoder(esm_folder, CPU, tmp_path, replace(Job(), on_note=notes.append))
    assert not notes
    assert list(tmp_path.glob("int8-*"))


def test_onnx_runtime_is_told_to_send_nothing_before_it_starts(monkeypatch):
    def options():
        raise SystemExit(os.environ["ORT_DISABLE_TELEMETRY"])

    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "0")
    monkeypatch.setitem(sys.modules, "onnxruntime", SimpleNamespace(SessionOptions=options))
    with pytest.raises(SystemExit, match="1"):
        integer_products._onnx_session.__wrapped__()
