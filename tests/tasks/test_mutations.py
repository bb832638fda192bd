"""The scores of mutations, through the command and the library."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

import contactscope as cs
from contactscope.model.alphabet import AMINO_ACIDS, encode
from contactscope.model.homologs import AlignmentSource
from contactscope.model.mutants import Change, mutant_name, parse_mutant
from contactscope.model.target import Target, TargetChain
from contactscope.tasks.example import example_record
from tests.support.samples import BENCH, SMALL, TRYPSIN, damage, needs_benchmark, write_lines

NUMBERED = TRYPSIN.renumbered([*map(str, range(-2, 10)), "9A", *map(str, range(10, 220))])
PAIR = Target.joined("pair", "", [TargetChain("A", SMALL.sequence), TargetChain("B", TRYPSIN.sequence)])


def rows_of(path):
    return list(csv.DictReader(path.read_text("ascii").splitlines()))


@pytest.fixture(scope="module")
def trypsin():
    return cs.predict(example_record(AlignmentSource()), "fusion-offline", job=cs.Job())


@given(
    st.sampled_from([TRYPSIN, NUMBERED, PAIR]),
    st.dictionaries(st.integers(0, 222), st.integers(0, 19), min_size=1, max_size=3),
)
def test_a_mutant_is_read_back_from_its_name(target, changes):
    mutant = tuple(Change(*change) for change in changes.items())
    name = mutant_name(mutant, target)
    assert parse_mutant(name, target) == mutant
    assert target.is_complex or parse_mutant(name.lower().replace(",", ":"), target) == mutant


@pytest.mark.parametrize(
    ("text", "cause"),
    [("D1N", "Residue 1 is I1, not D"), ("I999A", "no residue 999"), ("I1A,I1G", "twice"), ("I1", "no substitution")],
)
def test_a_wrong_mutant_is_refused(text, cause):
    with pytest.raises(cs.InputError, match=cause):
        parse_mutant(text, TRYPSIN)


@pytest.mark.parametrize(
    "lines",
    [
        [
            "mutant,mutated_sequence,DMS_score,DMS_score_bin",
            "I1A,AV,0.5,1",
            "V2G:G3A,IG,-1,0",
            "I1*,x,-3,0",
            "WT,x,0,1",
        ],
        ["position;Mutation;ddG", "1;I1A;0,5", "2;V2G G3A;-1"],
        ["hgvs_pro\tscore", "p.Ile1Ala\t0.5", "p.Val2Gly;p.Gly3Ala\t-1", "p.Ile1=\t0", "p.Ile1Ter\t-3"],
    ],
)
def test_scans_as_people_save_them(tmp_path, lines):
    scan = cs.read_mutants(write_lines(tmp_path / "scan.csv", lines), cs.Record(TRYPSIN), job=cs.Job())
    assert [mutant_name(mutant, TRYPSIN) for mutant in scan.mutants] == ["I1A", "V2G,G3A"]
    assert scan.values.tolist() == [0.5, -1]


@given(damage(["", ",", "\n", "9", "*", '"', "x", "1e999"]))
def test_a_damaged_scan_is_read_or_refused(tmp_path_factory, damaged):
    path = write_lines(tmp_path_factory.mktemp("scan") / "scan.csv", [damaged("mutant,score\nI1A,0.5\nV2G,1\nG3A,2")])
    try:
        assert 1 <= len(cs.read_mutants(path, cs.Record(TRYPSIN), job=cs.Job()).mutants) <= 3
    except cs.InputError as error:
        assert "scan.csv" in str(error)


def test_the_scores_know_trypsin(trypsin):
    effects = cs.mutations(trypsin)
    assert (effects.method, effects.scores.shape) == ("fusion-offline", (223, 20))
    assert not effects.scores[np.arange(223), encode(TRYPSIN.sequence)].any()
    triad, surface = [39, 83, 176], [42, 68, 124]
    assert "".join(TRYPSIN.sequence[position] for position in [*triad, *surface]) == "HDSKKK"
    assert effects.means[triad].max() < np.median(effects.means) < effects.means[surface].min()
    assert effects.score("V35I") > effects.score("V35D")
    assert effects.score("V35I,K43R") == pytest.approx(effects.score("V35I") + effects.score("K43R"))
    line = effects.describe(parse_mutant("C25W", TRYPSIN))
    assert all(words in line for words in ("less well tolerated than", "conserved", "buried", "C41"))


def test_the_command_writes_the_table_and_scores_a_list(run, files):
    files.fasta.write_text(f">small/11-66\n{SMALL.sequence}\n", "utf-8")
    command = ["mutations", *files.predict[1:], "--method", "fusion-offline"]
    status, _, message = run(*command, "--mutants", "A11G")
    assert (status, files.out.exists()) == (2, False)
    assert "Residue 11 is T11, not A" in message

    singles = [f"T11{letter}" for letter in "ACDEFG"]
    scan = write_lines(files.folder / "scan.csv", ["mutant,score", *(f"{name},{k}" for k, name in enumerate(singles))])
    status, _, message = run(*command, "--mutants", "T11A,V12G", scan)
    (folder,) = files.out.iterdir()
    scores = {row["mutant"]: float(row["score"]) for row in rows_of(folder / "mutations.csv")}
    assert (status, len(scores)) == (0, 19 * len(SMALL))
    assert float(rows_of(folder / "mutants.csv")[0]["score"]) == pytest.approx(
        scores["T11A"] + scores["V12G"], abs=0.002
    )
    assert f"correlation is {spearmanr([scores[name] for name in singles], range(6)).statistic:.2f}" in message
    assert "not for clinical use" in message

    assert run(*command, "--max-rows", 20, "--overwrite")[0] == 0
    assert not (folder / "mutants.csv").exists()
    assert {row["mutant"]: float(row["score"]) for row in rows_of(folder / "mutations.csv")} != scores


def test_an_earlier_releases_result_gets_its_scores_without_overwrite(trypsin):
    old = trypsin.with_prediction(replace(trypsin.predictions["fusion-offline"], mutations=None))
    np.testing.assert_allclose(cs.mutations(old, job=cs.Job()).scores, cs.mutations(trypsin).scores, atol=1e-3)


def test_copies_share_their_scores_and_an_unknown_residue_has_none():
    protein = cs.from_sequence(f"{SMALL.sequence}:{SMALL.sequence}:MKXLAAGIVALLE")
    effects = cs.mutations(protein, "fusion-offline", job=cs.Job())
    np.testing.assert_array_equal(effects.scores[: len(SMALL)], effects.scores[len(SMALL) : 2 * len(SMALL)])
    assert len(effects.table()["mutant"]) == (len(AMINO_ACIDS) - 1) * (len(protein.target) - 1)
    assert "C:M1A" in effects.table()["mutant"]


@needs_benchmark
def test_a_measured_scan_is_predicted():
    folder = BENCH / "mutations" / "RPC1_BP434_Tsuboyama_2023_1R69"
    protein = cs.align(cs.read(folder / "target.fasta"), alignment=folder / "alignment.aln.gz", job=cs.Job())
    effects = cs.mutations(protein, "fusion-offline", job=cs.Job())
    assert effects.correlation(cs.read_mutants(folder / "scores.csv.gz", protein)) > 0.6


def test_the_tables_stay_until_their_prediction_is_another(run, files, tmp_path):
    arguments = files.fasta, "--alignment", files.a3m, "--method", "fusion-offline", "--out", tmp_path
    assert run("mutations", *arguments)[0] == 0
    table = tmp_path / SMALL.id / "mutations.csv"
    cs.save(cs.predict(cs.align(cs.read(files.fasta), alignment=files.a3m), "fusion-offline"), tmp_path)
    assert table.exists()
    assert run("predict", *arguments, "--max-rows", 5, "--overwrite")[0] == 0
    assert not table.exists()
