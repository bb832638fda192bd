"""The GPU's paths against the CPU's: on a stand-in everywhere, and on each real GPU that there is."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from contactscope.coevolution import gpu_weights
from contactscope.coevolution.statistics import Statistics
from contactscope.model.methods import COEVOLUTION, METHODS
from contactscope.pipeline.device_choice import _present_gpus
from contactscope.predictors.fusion import esm_weights
from contactscope.predictors.fusion.predict import predict
from contactscope.runtime.devices import CPU, with_cpu_fallback
from contactscope.runtime.job import Job
from tests.support import pretend_gpu
from tests.support.samples import planted_alignment
from tests.support.small_models import small_fusion_model


@pytest.fixture(params=["stand-in", *_present_gpus()])
def gpu(request):
    if request.param != "stand-in":
        yield torch.device(request.param)
        return
    with pretend_gpu.PretendGpu() as stand_in:
        yield pretend_gpu.DEVICE
    assert stand_in.used & {"mm", "addmm", "_embedding_bag", "_embedding_bag_forward_only"}


def test_the_stand_in_refuses_what_a_gpu_would():
    with pretend_gpu.PretendGpu():
        there = torch.ones(3, device=pretend_gpu.DEVICE)
        assert (there + there).cpu().tolist() == [2, 2, 2]
        for mistake in (lambda: there + torch.ones(3), there.numpy):
            with pytest.raises((RuntimeError, TypeError)):
                mistake()


def test_sequence_weights_agree(gpu, monkeypatch):
    monkeypatch.setattr(gpu_weights, "_MOST_BLOCK_ROWS", 70)
    codes = np.random.default_rng(0).choice(np.array([0, 0, 0, 1, 20], np.uint8), (200, 12))
    here, there = (gpu_weights.weights_on(device, codes, [3, 6], Job()) for device in (CPU, gpu))
    assert len(np.unique(here)) > 20
    np.testing.assert_allclose(there, here, rtol=1e-6)


@pytest.mark.parametrize("name", [name for name, method in METHODS.items() if method.group == COEVOLUTION])
def test_coevolution_agrees(name, gpu):
    statistics = Statistics.of(planted_alignment().codes, Job())
    here, there = (METHODS[name].load()(statistics, device, Job()).matrix for device in (CPU, gpu))
    np.testing.assert_allclose(there, here, atol=0.02 * np.nanmax(here))


@pytest.mark.parametrize("chain_starts", [(0,), (0, 30)])
def test_fusion_agrees_and_reads_each_layer_once(esm_folder, gpu, monkeypatch, chain_starts):
    alignment = replace(planted_alignment(), chain_starts=chain_starts)
    read = esm_weights.folded_weights
    reads = []
    here = predict(alignment, small_fusion_model(esm_folder), CPU, Job())
    monkeypatch.setattr(esm_weights, "folded_weights", lambda *what: reads.append(what) or read(*what))
    model = small_fusion_model(esm_folder, device=gpu, precision=torch.bfloat16)
    for _ in range(2):
        there = predict(alignment, model, gpu, Job())
        assert np.linalg.norm(there.matrix() - here.matrix()) < 0.15 * np.linalg.norm(here.matrix())
    assert len(reads) == model.encoder.layers


def test_a_gpu_out_of_memory_falls_back_and_says_so():
    def compute(device):
        if device.type == "cuda":
            raise torch.OutOfMemoryError("CUDA out of memory")
        return device

    notes = []
    assert with_cpu_fallback(compute, torch.device("cuda"), replace(Job(), on_note=notes.append)) == CPU
    assert "ran on the CPU" in notes[0]
