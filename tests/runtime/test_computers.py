"""What differs between computers: their CPUs and GPUs, their memory limits and their consoles."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import torch

import contactscope as cs
from contactscope.formats.contacts.scripts import Atom, Link, format_chimerax, format_pymol
from contactscope.pipeline import device_choice
from contactscope.reports.status import out_of_date
from contactscope.runtime import devices, memory
from tests.support.samples import CHAIN
from tests.support.validation_samples import write_structure


@pytest.mark.parametrize("options", [[], ["--device", "cuda:99"]])
def test_a_gpu_that_does_not_work_means_the_cpu_and_a_note(run, files, monkeypatch, options):
    monkeypatch.setattr(device_choice, "_present_gpus", lambda: ["cuda:99"])
    status, _, said = run(*files.predict, "--method", "mfdca", *options)
    assert status == 0
    assert said.count("(cuda:99) cannot be used") == 1
    assert (files.result / "mfdca.rr").exists()
    assert device_choice.available_devices() == ["cpu"]


def test_a_working_gpu_is_taken_past_a_broken_one(monkeypatch):
    monkeypatch.setattr(device_choice, "_present_gpus", lambda: ["cuda:0", "cuda:1"])
    monkeypatch.setattr(device_choice, "_fault", lambda name: "too old" * (name == "cuda:0"))
    notes = []
    assert device_choice.choose_device("auto", notes.append) == torch.device("cuda:1")
    assert device_choice.choose_device("cpu", notes.append) == devices.CPU
    assert not notes


@pytest.mark.parametrize(
    ("own_groups", "limits"),
    [
        ("0::/slurm/job_7/step_0", {"slurm/job_7/memory.max": "1", "slurm/job_7/step_0/memory.max": "max"}),
        ("5:cpu:/other\n4:memory:/slurm/job_7", {"memory/slurm/job_7/memory.limit_in_bytes": "1"}),
        ("0::/", {"memory.max": "1"}),
    ],
)
def test_the_limit_of_the_processs_own_group_or_of_one_above_it_counts(tmp_path, monkeypatch, own_groups, limits):
    (tmp_path / "own").write_text(own_groups + "\n")
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    assert memory.available_memory() > 0
    for name, text in limits.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert memory.available_memory() == 0


@pytest.mark.parametrize(
    ("capability", "has", "limit", "networks", "encoder"),
    [
        ("AVX512", "avx512_bf16", "", torch.bfloat16, torch.int8),
        ("AVX512", "avx512_bf16", "avx512_core_amx", torch.bfloat16, torch.int8),
        ("AVX512", "avx512_bf16", "AVX2", torch.float32, torch.int8),
        ("AVX2", "avx512_bf16", "", torch.float32, torch.int8),
        ("AVX2", "avx_vnni", "", torch.float32, torch.int8),
        ("DEFAULT", "sse2", "", torch.float32, torch.float32),
    ],
)
def test_the_precision_suits_the_instructions_that_are_allowed(monkeypatch, capability, has, limit, networks, encoder):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: capability)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {has: True})
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", limit)
    assert (devices.float_precision(devices.CPU), devices.encoder_precision(devices.CPU)) == (networks, encoder)


@pytest.mark.parametrize("machine", ["arm64", "aarch64"])
def test_an_arm_cpu_encodes_in_integers(monkeypatch, machine):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "DEFAULT")
    monkeypatch.setattr("platform.machine", lambda: machine)
    assert devices.encoder_precision(devices.CPU) == torch.int8
    assert devices.encoder_precision(torch.device("mps")) == torch.float32


@pytest.mark.parametrize("chain", ["A-2", "A_1"])
def test_viewers_are_given_a_chains_whole_name(chain):
    links = [Link(Atom(chain, "5", "CB"), Atom("B", "9", "CB"), "predicted")]
    assert f'chain "{chain}" and resi 5 ' in format_pymol(links, "it")
    assert f'(#1:5@CB & ::chain_id=="{chain}") | #1/B:9@CB' in format_chimerax(links, "it")


def test_a_console_without_our_letters_still_gets_the_scores(tmp_path):
    structure = write_structure(tmp_path / "model.pdb", CHAIN.backbone)
    command = [sys.executable, Path(__file__).parents[2] / "main.py", "evaluate", structure, structure]
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "cp932"}, capture_output=True)
    assert done.returncode == 0
    assert b"TM-score 1.000" in done.stdout


@pytest.mark.parametrize(
    ("device", "release", "is_doubted"), [("mps", "2.2.0", True), ("mps", "2.3.0", False), ("cuda:0", "2.2.0", False)]
)
def test_what_a_macs_gpu_made_unchecked_is_out_of_date(files, device, release, is_doubted):
    protein = cs.predict(cs.align(cs.read(files.fasta), alignment=files.a3m), "mi")
    made = replace(protein.predictions["mi"].fingerprint, device=device, versions={"contactscope": release})
    protein = protein.with_prediction(replace(protein.predictions["mi"], fingerprint=made))
    assert ("mi" in out_of_date(protein)) == is_doubted
