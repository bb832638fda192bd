import json
import re
import shutil
import subprocess

import numpy as np
import pytest

from contactscope.evaluation.models import score_model
from contactscope.folding.backbone import build_chains
from contactscope.folding.fold import fold
from contactscope.folding.secondary import pair_strands
from contactscope.formats.structures.model_files import format_backbone
from contactscope.formats.structures.reading import read_structure
from contactscope.model import geometry
from contactscope.model.contact_map import ContactMap
from contactscope.model.distogram import CENTRES, Distogram, LocalStructure
from contactscope.model.geometry import CA, CB, C, N, O
from contactscope.model.secondary_structure import observed_states
from contactscope.model.side_chains import disulfides
from contactscope.model.structure import Model
from contactscope.runtime.job import Job
from lab.benchmark.atoms import allowed_torsions, overlaps
from tests.support.samples import CHAIN, SMALL, TRYPSIN, true_contacts
from tests.support.validation_samples import prediction_of, two_domains

SEQUENCE, NATIVE = TRYPSIN.sequence[112:], CHAIN.backbone[112:]  # the second barrel, and the last helix


def vague_local():
    """The native's torsions, weakly held."""
    angles = geometry.torsions(NATIVE)
    states = np.array([[state == each for each in "HEC"] for state in observed_states(NATIVE, SEQUENCE)], float)
    return LocalStructure(
        states, np.zeros(len(NATIVE)), np.nan_to_num(0.7 * np.stack([np.cos(angles), np.sin(angles)], -1))
    )


def native_contacts(with_distances):
    distance = geometry.distance_matrix(NATIVE[:, CB])
    if not with_distances:
        return ContactMap.from_matrix("true", np.where(distance < 8, 1.0, np.nan))
    bins = np.exp(-((distance.clip(max=22)[..., None] - CENTRES) ** 2) / 2)
    distogram = Distogram(
        (bins / bins.sum(-1, keepdims=True)).astype(np.float16), np.zeros((*distance.shape, 3), np.float16)
    )
    return ContactMap.from_matrix("true", true_contacts(NATIVE).matrix(), distogram=distogram)


def assert_sound(backbone, sequence):
    n, ca, c, o, cb = backbone.transpose(1, 0, 2)
    for first, second, length in ((n, ca, 1.458), (ca, c, 1.525), (c[:-1], n[1:], 1.329), (c, o, 1.231)):
        np.testing.assert_allclose(np.linalg.norm(first - second, axis=1), length, atol=0.05)
    for atoms, degrees in (((n, ca, c), 111.2), ((ca[:-1], c[:-1], n[1:]), 116.2), ((c[:-1], n[1:], ca[1:]), 121.7)):
        np.testing.assert_allclose(np.degrees(geometry.angle(*atoms)), degrees, atol=6)
    omegas = np.abs(np.degrees(geometry.dihedral(ca[:-1], c[:-1], n[1:], ca[1:])))
    assert ((omegas > 155) | ((omegas < 25) & (np.array(list(sequence[1:])) == "P"))).all()
    chiral = np.array(list(sequence)) != "G"
    assert (np.einsum("ij,ij->i", np.cross(n - ca, c - ca), cb - ca)[chiral] > 2).all()  # as in the native: L
    residue = np.arange(len(backbone)).repeat(5)
    assert geometry.distance_matrix(backbone.reshape(-1, 3))[np.abs(residue[:, None] - residue) > 1].min() > 2.4


@pytest.mark.parametrize("protocol", ["distances", "CONFOLD"])
def test_a_known_fold_is_recovered_in_the_right_hand_with_sound_geometry(protocol):
    folding = fold(SEQUENCE, native_contacts(protocol == "distances"), vague_local(), Job())
    assert (folding.parameters["protocol"], len(folding.models), folding.notes) == (protocol, 5, ())
    best = folding.models[0].backbone
    assert score_model(best, NATIVE).tm_score > (0.85 if protocol == "distances" else 0.8)
    helix = best[-11:-2, CA]
    np.testing.assert_allclose(
        np.degrees(geometry.dihedral(helix[:-3], helix[1:-2], helix[2:-1], helix[3:])), 50, atol=25
    )
    for model in folding.models:
        assert_sound(model.backbone, SEQUENCE)
        assert overlaps(model.atoms, SEQUENCE) == 0
        assert allowed_torsions(model.backbone, SEQUENCE).mean() > 0.95
    first = folding.models[0]
    assert first.expected_tm_score > 0.75
    assert first.confidence.mean() > 70
    assert not first.unplaced[:90].any()
    native_bonds = disulfides(CHAIN.atoms[112:], SEQUENCE).tolist()
    assert any(bond in native_bonds for bond in disulfides(first.atoms, SEQUENCE).tolist())


def test_a_tail_without_restraints_is_marked_as_unplaced_and_does_not_spoil_the_fold():
    pairs = native_contacts(False).pairs
    contacts = ContactMap("true", len(SEQUENCE) + 60, pairs, np.ones(len(pairs), np.float32))
    local = vague_local()
    longer = LocalStructure(
        np.concatenate([local.secondary, np.tile([0, 0, 1], (60, 1))]),
        np.zeros(contacts.length),
        np.concatenate([local.torsions, np.zeros((60, 2, 2))]),
    )
    model = fold(SEQUENCE + "GSEKQ" * 12, contacts, longer, Job()).models[0]
    assert score_model(model.backbone[:-60], NATIVE).tm_score > 0.8
    assert model.unplaced[-45:].all()
    assert not model.unplaced[:90].any()
    assert model.confidence[-45:].mean() < model.confidence[:-60].mean() - 20


@pytest.mark.parametrize("inserted_at", [None, 55])
def test_two_domains_each_get_the_right_hand_and_are_not_placed_against_each_other(inserted_at):
    native = two_domains(slice(112, 223), inserted_at)
    at = inserted_at or 111
    angles = np.nan_to_num(geometry.torsions(native))
    local = LocalStructure(np.eye(3)[[2] * 222], np.zeros(222), 0.7 * np.stack([np.cos(angles), np.sin(angles)], -1))
    model = fold(SEQUENCE[:at] + SEQUENCE + SEQUENCE[at:], prediction_of(native), local, Job()).models[0]
    inner = (np.arange(222) >= at) & (np.arange(222) < at + 111)
    for domain in (inner, ~inner):
        assert score_model(model.backbone[domain], native[domain]).tm_score > 0.8
    errors = model.aligned_error.astype(float)
    assert errors[np.ix_(inner, ~inner)].mean() > 2.5 * errors[np.ix_(inner, inner)].mean()


def test_the_models_do_not_depend_on_the_number_of_threads(monkeypatch):
    models = []
    for threads in ("1", "3"):
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        models.append(fold(SEQUENCE, native_contacts(True), vague_local(), Job(), residues=slice(60, 100)).models[4])
    np.testing.assert_array_equal(models[0].atoms, models[1].atoms)


def test_a_seed_repeats_a_run_and_a_time_limit_still_leaves_sound_models():
    runs = [
        fold(SEQUENCE, native_contacts(True), vague_local(), Job(deadline=0), residues=slice(70, 100), seed=seed)
        for seed in (1, 1, 2)
    ]
    first, again, other = (each.models[0].backbone for each in runs)
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert "time limit" in runs[0].notes[0]
    assert np.abs(np.linalg.norm(first[:-1, C] - first[1:, N], axis=1) - 1.329).max() < 0.1


def test_chains_are_built_with_the_torsions_asked_for():
    angles = np.random.default_rng(0).uniform(-3, 3, (1, 12, 2))
    np.testing.assert_allclose(geometry.torsions(build_chains(angles)[0])[1:-1], angles[0, 1:-1], atol=1e-6)


def test_strands_are_paired_as_they_are_in_a_real_sheet():
    marked, bonds = pair_strands("".join(CHAIN.secondary), CHAIN.backbone)
    atoms = CHAIN.backbone
    assert "A" in marked
    assert len(bonds) >= 12
    assert {(bond.first[1], bond.second[1]) for bond in bonds} == {(N, O)}
    assert np.median([np.linalg.norm(atoms[bond.first] - atoms[bond.second]) for bond in bonds]) < 3.2


@pytest.mark.skipif(not shutil.which("TMscore"), reason="TMscore is not installed")
@pytest.mark.parametrize(("length", "wobble"), [(223, 0.05), (223, 0.25), (120, 0.6), (60, 1.2), (30, 0.3)])
def test_scores_agree_with_the_tmscore_program(tmp_path, length, wobble):
    native = CHAIN.backbone[:length]
    moved = native + np.random.default_rng(length).normal(0, 2 * wobble, (length, 1, 3)).cumsum(0)
    moved[:5] = np.nan
    for name, backbone, start in (("model", moved, 5), ("native", native, 0)):
        model = Model(np.arange(start, length), backbone[start:], np.zeros(length - start), 0)
        (tmp_path / name).write_text(format_backbone(model, TRYPSIN))
    report = subprocess.run(["TMscore", "model", "native"], cwd=tmp_path, capture_output=True, text=True).stdout
    tm_score, gdt, rmsd = (
        float(re.search(rf"{name}\s*=\s*([\d.]+)", report)[1])
        for name in ("TM-score", "GDT-TS-score", "residues(?==\\s+\\d+\\.)")
    )
    own = score_model(moved, native)
    assert (own.tm_score, own.rmsd) == pytest.approx((tm_score, rmsd), abs=0.01)
    assert own.gdt_ts == pytest.approx(gdt, abs=0.025)
    assert 0 < own.lddt < score_model(native, native).lddt == 1


def test_the_fold_command_writes_numbered_models_that_evaluate_reads(run, files):
    command = ["fold", *files.predict[1:], "--method", "fusion-offline", "--residues", "11-40", "--format", "cif"]
    assert run(*command)[0] == 0
    chain = read_structure(files.result / "model_5.cif").chains[0]
    assert (chain.sequence, chain.numbers.tolist()) == (SMALL.sequence[10:40], list(range(11, 41)))
    report = json.loads(run("evaluate", files.result / "model_1.cif", files.result / "model_1.cif", "--json")[1])
    assert (report["L"], report["tm_score"], report["rmsd"]) == (30, 1, 0)
    status, _, said = run(*command, "--seed", 4)
    assert status == 2
    assert "--overwrite" in said


@pytest.mark.parametrize(
    ("rows", "cause"), [("", "no contacts"), ("1 99 0 8 1", "outside"), ("1 3 0 8 1", "no contact to fold")]
)
def test_contacts_that_cannot_be_folded_get_a_message(run, files, rows, cause):
    (files.folder / "x.rr").write_text(rows)
    status, _, said = run("fold", files.fasta, "--contacts", files.folder / "x.rr", "--out", files.out)
    assert status == 2
    assert cause in said
    assert not list(files.out.glob("*/model*"))


def test_contradictory_contacts_give_finite_models_marked_as_poor(run, files):
    pairs = np.random.default_rng(0).permutation(np.argwhere(np.triu(np.ones((56, 56)), 6)) + 1)
    (files.folder / "x.rr").write_text("".join(f"{i} {j} 0 8 1\n" for i, j in pairs))
    (files.folder / "x.ss").write_text("H" * 56)
    inputs = ["--contacts", files.folder / "x.rr", "--secondary", files.folder / "x.ss"]
    status, _, said = run("fold", files.fasta, *inputs, "--out", files.out)
    assert status == 0
    assert "The models are poor" in said
    assert np.isfinite(read_structure(files.result / "model_1.pdb").chains[0].backbone).all()


def test_wide_bounds_restrain_within_and_between_chains_and_copies_share_contacts(run, tmp_path):
    (tmp_path / "x.fasta").write_text(f">x\n{SEQUENCE[:40]}:{SEQUENCE[:40]}\n")
    (tmp_path / "x.rr").write_text("41 80 0 27 1\n45 60 0 8 0.9\n20 70 0 30 0.8\n")
    status, _, said = run("fold", tmp_path / "x.fasta", "--contacts", tmp_path / "x.rr", "--out", tmp_path)
    assert status == 0
    assert "side by side" not in said
    for rank in range(1, 6):
        first, second = (each.backbone[:, CB] for each in read_structure(tmp_path / "x" / f"model_{rank}.pdb").chains)
        for chain in (first, second):
            assert np.linalg.norm(chain[0] - chain[39]) < 28
            assert np.linalg.norm(chain[4] - chain[19]) < 9
        assert np.linalg.norm(first[19] - second[29]) < 31


def test_a_folder_without_its_data_still_knows_what_is_not_placed(run, files):
    (files.folder / "x.rr").write_text("3 14 0 8 1\n")
    assert run("fold", files.fasta, "--contacts", files.folder / "x.rr", "--out", files.out)[0] == 0
    shutil.rmtree(files.result / "data")
    assert run("convert", files.result, "--to", "pdb", "--out", files.folder / "x.pdb")[0] == 0
    written, again = (file.read_text().splitlines() for file in (files.result / "model_1.pdb", files.folder / "x.pdb"))
    assert any("Too poorly restrained" in line for line in again)
    assert [line[54:66] for line in again if line[:4] == "ATOM"] == [
        line[54:66] for line in written if line[:4] == "ATOM"
    ]
