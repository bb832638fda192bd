"""Support, register errors, and the `validate` command."""

import json

import gemmi
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contactscope.evaluation.mapping import map_own_model
from contactscope.evaluation.support import CANNOT_TELL, SUPPORTED, SUSPECT
from contactscope.formats.alignments.reading import format_a3m
from contactscope.formats.structures.model_files import format_model
from contactscope.model.alignment import Alignment
from contactscope.model.geometry import CA, CB, lddt
from contactscope.pipeline import predict
from contactscope.reports.conformations import unique_contacts
from contactscope.reports.validation import Validation, ranks_of
from contactscope.storage.result_folder import ResultFolder
from tests.support.samples import PDB_LINES, TRYPSIN, mutated, write_lines
from tests.support.validation_samples import (
    NATIVE,
    as_model,
    moved_away,
    out_of_register,
    prediction_of,
    write_structure,
)

SURE, VAGUE = prediction_of(NATIVE), prediction_of(NATIVE, blur=7)


def mapped(backbone):
    return map_own_model(as_model(backbone).as_structure("built", TRYPSIN.sequence), len(TRYPSIN))


def checked(backbone, prediction=SURE):
    return Validation(TRYPSIN, prediction, mapped(backbone))


def test_a_sound_structure_has_no_findings():
    validation = checked(NATIVE)
    assert validation.verdict == "supported"
    assert validation.support.share(SUPPORTED) > 95
    assert not validation.register_errors
    assert not len(validation.broken)


@settings(max_examples=15)
@given(st.integers(10, 195), st.sampled_from([-4, -3, -2, -1, 1, 2, 3, 4]), st.sampled_from([0, 4]))
def test_a_stretch_out_of_register_is_found_with_its_shift(start, shift, loop):
    (error,) = checked(out_of_register(start, shift, loop)).register_errors
    assert error.shift == shift
    assert abs(error.start - start) <= 2
    assert abs(error.stop - start - 14) <= 2


def test_two_errors_are_both_found_even_in_a_ca_trace():
    backbone = out_of_register(150, -1, backbone=out_of_register(30, 2))
    backbone[:, [0, 2, 3]], backbone[:, CB] = np.nan, backbone[:, CA]
    assert [each[:3] for each in checked(backbone).register_errors] == [(30, 44, 2), (150, 164, -1)]


def test_a_displaced_stretch_is_suspect_and_breaks_predictions():
    validation = checked(moved_away(slice(60, 80)))
    assert (validation.support.judgements[63:77] == SUSPECT).all()
    assert validation.verdict == "partly suspect"
    broken = SURE.pairs[validation.broken]
    assert len(broken)
    assert ((broken >= 60) & (broken < 80)).any(1).all()


def test_support_follows_the_true_lddt():
    noise = np.random.default_rng(0).normal(size=(len(NATIVE), 1, 3)) * np.linspace(0, 3, len(NATIVE))[:, None, None]
    support = checked(NATIVE + noise).support.values
    assert np.corrcoef(support, lddt((NATIVE + noise)[:, CB], NATIVE[:, CB]))[0, 1] > 0.95


def test_a_weak_prediction_cannot_tell_a_wrong_structure_from_a_right_one():
    for backbone in (NATIVE, moved_away(slice(60, 80))):
        validation = checked(backbone, VAGUE)
        assert validation.verdict == "cannot tell"
        assert validation.support.share(CANNOT_TELL) > 90


def test_a_perfect_fragment_does_not_outrank_a_good_whole():
    fragment = NATIVE.copy()
    fragment[100:] = np.nan
    assert ranks_of([checked(fragment), checked(NATIVE), checked(moved_away(slice(60, 80)))]) == [3, 1, 2]


def test_whole_structures_are_ranked_as_their_support_is_shown():
    rng = np.random.default_rng(0)
    backbones = [NATIVE + rng.normal(0, 0.3, (len(NATIVE), 1, 3)) for _ in range(8)]
    for lacking, backbone in enumerate(backbones):
        backbone[: 2 * lacking] = np.nan
    checks = [checked(backbone) for backbone in backbones]
    by_rank = [checks[index].support.mean for index in np.argsort(ranks_of(checks))]
    assert by_rank == sorted(by_rank, reverse=True)


def test_contacts_unique_to_a_conformation_leave_out_the_unresolved_and_the_marginal():
    moved = moved_away(slice(60, 80))
    partial = NATIVE.copy()
    partial[60:80] = np.nan
    lost = unique_contacts(mapped(NATIVE), mapped(moved), (0,))
    assert len(lost) > 10
    assert (((lost >= 60) & (lost < 80)).sum(1) == 1).all()
    for other in (partial, NATIVE * 1.1):
        assert not len(unique_contacts(mapped(NATIVE), mapped(other), (0,)))


@pytest.fixture
def validate(run, tmp_path, monkeypatch):
    """Runs the command with the prediction that knows the answer. `calls` counts the predictions made."""
    fasta = write_lines(tmp_path / "t.fasta", [">trypsin", TRYPSIN.sequence])

    def compute(_, method):
        command.calls += 1
        return prediction_of(NATIVE, name=method.name)

    def command(*arguments, sequence=True):
        given = ["--sequence", fasta] * sequence
        return run("validate", *arguments, *given, "--out", tmp_path / "out", "--method", "fusion-offline")

    command.calls = 0
    monkeypatch.setattr(predict.Predictor, "_compute", compute)
    return command


def test_the_command_gives_shifts_in_the_structure_s_numbers_and_reuses_its_prediction(validate, tmp_path):
    faulty = write_structure(tmp_path / "faulty.pdb", out_of_register(84, 3), first=101)
    status, printed, _ = validate(faulty, "--json")
    (shift,) = json.loads(printed)["shifts"]
    assert status == 0
    assert (shift["first"], shift["last"], shift["shift"]) == (185, 198, 3)

    status, printed, _ = validate(faulty, write_structure(tmp_path / "sound.pdb", NATIVE))
    assert status == 0
    assert validate.calls == 1
    assert printed.startswith("1. sound.pdb")
    assert "register error    185-198" in printed


def test_every_copy_is_checked_and_every_atom_gets_its_residue_s_support(validate, tmp_path):
    faulty = write_structure(tmp_path / "faulty.pdb", out_of_register(30, -2) + 70).read_text().splitlines()
    second = [f"{line[:21]}B{line[22:]}" for line in faulty if line.startswith("ATOM")]
    status, printed, _ = validate(write_lines(tmp_path / "dimer.pdb", [*PDB_LINES, "TER", *second]), "--json")
    report = json.loads(printed)
    assert status == 0
    assert [(each["chain"], each["shift"]) for each in report["shifts"]] == [("B", -2)]

    written = gemmi.read_structure(str(tmp_path / "out" / "trypsin" / "validation" / "dimer.pdb"))[0]
    assert written.count_atom_sites() == len(PDB_LINES) + len(second)
    for structure in report["structures"]:
        for residue, entry in zip(written[structure["chain"]], structure["residues"], strict=True):
            assert [atom.b_iso for atom in residue] == pytest.approx([entry["support"]] * len(residue), abs=0.06)


def test_each_model_of_an_ensemble_is_judged(validate, tmp_path):
    models = [
        write_structure(tmp_path / "x", each).read_text().splitlines() for each in (NATIVE, out_of_register(84, 3))
    ]
    lines = [
        line for model in models for line in ("MODEL", *filter(lambda each: each.startswith("ATOM"), model), "ENDMDL")
    ]
    status, printed, message = validate(write_lines(tmp_path / "two.pdb", lines), "--json", sequence=False)
    verdicts = {each["structure"]: each["verdict"] for each in json.loads(printed)["structures"]}
    assert (status, verdicts) == (0, {"two.pdb, model 1": "supported", "two.pdb, model 2": "partly suspect"})
    assert "first is used" not in message
    assert sorted(file.name for file in tmp_path.glob("out/*/validation/*.pdb")) == [
        "two_model_1.pdb",
        "two_model_2.pdb",
    ]


def test_the_alignment_s_query_supplies_the_residues_that_are_not_built(validate, tmp_path):
    lines = write_structure(tmp_path / "m.pdb", out_of_register(84, 3)).read_text().splitlines()
    bare = write_lines(tmp_path / "m.pdb", [line for line in lines if line.startswith("ATOM")])
    rows = Alignment.from_rows([mutated(TRYPSIN.sequence, 0.1 * n, n) for n in range(3)])
    a3m = write_lines(tmp_path / "m.a3m", format_a3m(rows).splitlines())
    status, printed, _ = validate(bare, "--alignment", a3m, "--json", sequence=False)
    assert status == 0
    assert json.loads(printed)["shifts"][0]["shift"] == 3
    assert json.loads((tmp_path / "out" / "m" / "run.json").read_text())["sequence"] == TRYPSIN.sequence


def test_an_edited_table_is_not_overwritten_and_another_protein_is_refused(validate, tmp_path):
    sound = write_structure(tmp_path / "sound.pdb", NATIVE)
    table = tmp_path / "out/trypsin/validation/sound.csv"
    assert validate(sound)[0] == 0
    table.write_text("my notes")
    status, _, message = validate(sound)
    assert status == 2
    assert "was edited" in message
    assert table.read_text() == "my notes"
    assert validate(sound, "--overwrite")[0] == 0
    assert "support" in table.read_text()

    stranger = write_lines(tmp_path / "other.pdb", [f"{line[:17]}TRP{line[20:]}" for line in PDB_LINES])
    status, _, message = validate(stranger)
    assert status == 2
    assert "another protein" in message


def test_a_rebuilt_file_replaces_its_earlier_version_and_our_own_model_ranks_last(validate, tmp_path):
    assert validate(write_structure(tmp_path / "built.pdb", out_of_register(84, 1)))[0] == 0
    own = write_lines(tmp_path / "own.cif", format_model(as_model(NATIVE), TRYPSIN, True).splitlines())
    status, printed, _ = validate(own, write_structure(tmp_path / "built.pdb", moved_away(slice(60, 80))))
    assert status == 0
    assert printed.startswith("1. built.pdb")
    assert printed.count("no proof") == 1
    record = ResultFolder(tmp_path / "out" / "trypsin").record
    assert [(each.name, each.is_folded_here) for each in record.structures] == [("built.pdb", False), ("own.cif", True)]
    assert sum(len(chain.sequence) for chain in record.structures[0].chains) == len(TRYPSIN)
