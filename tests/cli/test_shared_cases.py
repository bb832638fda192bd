"""Real files that were once misread, where they lie beside the checkout."""

import json
import shlex

import numpy as np
import pytest

from contactscope.inputs.entries import read_inputs
from contactscope.runtime.job import Job
from tests.support.samples import BENCH

CASES = BENCH.parents[1] / "cases"
pytestmark = pytest.mark.skipif(not CASES.exists(), reason="the cases are not beside the checkout")
WITH_NATIVE = "native.pdb --sequence q.fasta"
PERFECT = {"dockq": 1}


@pytest.mark.parametrize(
    ("case", "arguments", "expected"),
    [
        ("named-chains-fix-copy-order", "model.pdb.gz native.pdb.gz --chain A:B:C", PERFECT),
        ("named-chains-ignore-assembly", "model.pdb native.pdb --chain A:B", PERFECT),
        ("same-chain-named-twice", "model.pdb native.pdb --chain A:A", PERFECT),
        ("same-chain-named-twice", "model.pdb native.pdb --chain A:A*2", PERFECT),
        ("merged-chain-first-molecule-only", "model.pdb.gz native.pdb.gz --chain A:B", {"L": 352, "dockq": 0.242}),
        ("complex-as-one-numbered-chain", "model.pdb native.pdb.gz --chain A:B", {"L": 116, "dockq": 1}),
        ("unknown-model-folders", "chai native.pdb.gz", {"tm_score": 1}),
        ("unknown-model-folders", "massivefold native.pdb.gz", {"tm_score": 1}),
        ("counts-as-residues", f"list.txt {WITH_NATIVE}", {"top 5": 100}),
        ("short-distances", f"bonds.csv {WITH_NATIVE}", {"top 5": 100}),
    ],
)
def test_scores(run, monkeypatch, case, arguments, expected):
    monkeypatch.chdir(CASES / case)
    report = json.loads(run("evaluate", *shlex.split(arguments), "--json")[1])
    report["top 5"] = report["precision"]["all"]["5"]
    assert {name: report[name] for name in expected} == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("case", "arguments", "expected"),
    [
        ("foreign-alignment", "q.fasta --alignment otherfam.a3m", {"rows": 1}),
        ("near-copy", "colabfold_style.a3m", {"paired_rows": 1, "chain_rows": [600, 600]}),
        ("joined-a3m", "seq.fasta --alignment two.a3m", {"rows": 301}),
        ("copy-numbers", "dimer.a3m", {"chain_starts": [0, 76]}),
        ("unnamed-species-lumped", "complex.fasta --alignment a.a3m --alignment b.a3m", {"paired_rows": 11}),
        *(
            ("paired-files-refused", arguments, {"paired_rows": 31})
            for arguments in (
                "complex.fasta --alignment protenix_a.a3m --alignment protenix_b.a3m",
                "complex.fasta --alignment named_a.fasta --alignment named_b.fasta",
                "complex.fasta --alignment pair.a3m",
                "complex.fasta --alignment colon.fasta",
                "alphafold3",
            )
        ),
        *(("paired-search-ignored", folder, {"paired_rows": 31}) for folder in ("alphafold2", "alphafold3", "server")),
        ("no-paired-rows-refused", "boltz_results_j", {"paired_rows": 1, "chain_rows": [31, 31]}),
        ("one-chain-without-alignment", "job", {"chain_rows": [31, 1]}),
        ("top-model-read-twice", "job --alignment protein.a3m", {"rows": 31}),
        ("ligand-record-as-protein", "input.fasta --database database.fasta", {"rows": 31}),
    ],
)
def test_alignments(run, monkeypatch, tmp_path, case, arguments, expected):
    monkeypatch.chdir(CASES / case)
    assert run("align", *shlex.split(arguments), "--out", tmp_path)[0] == 0
    (folder,) = tmp_path.iterdir()
    alignment = json.loads((folder / "run.json").read_text())["alignment"]
    assert {name: alignment[name] for name in expected} == expected


def test_refusals(run, tmp_path):
    assert "cut short" in run("align", CASES / "cut-stockholm" / "cut.sto", "--out", tmp_path)[2]
    folder = CASES / "pae-npy"
    assert "PAE" in run("evaluate", folder / "pae.npy", folder / "native.pdb", "--sequence", folder / "q.fasta")[2]


def test_alphafold_db_s_first_pae():
    (record,) = read_inputs([CASES / "old-pae-layout-unread" / "entry"], Job())
    errors = record.structures[0].aligned_error.astype(np.float32)
    assert (errors.shape, errors.mean()) == ((72, 72), pytest.approx(6.85, abs=0.01))
