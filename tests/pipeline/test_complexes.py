import csv
import json
import re
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from contactscope.coevolution.scores import apc
from contactscope.evaluation.assemblies import distances_to_copies
from contactscope.evaluation.mapping import map_structure
from contactscope.folding.fold import fold
from contactscope.formats.alignments.complexes import read_complex_alignment
from contactscope.formats.sequences.reading import parse_sequences
from contactscope.formats.structures.reading import read_structure
from contactscope.inputs.entries import read_inputs
from contactscope.model.contact_map import INTERFACE, ContactMap
from contactscope.model.distogram import LocalStructure
from contactscope.model.geometry import CB, C, N, torsions
from contactscope.model.homologs import AlignmentSource, Homologs
from contactscope.model.target import Target, TargetChain
from contactscope.pipeline.homologs import HomologFinder
from contactscope.pipeline.predict import Predictor
from contactscope.predictors.fusion.esm_features import EsmFeatures
from contactscope.predictors.fusion.interface import predict_interface, with_each_chains_esm
from contactscope.predictors.fusion.network import Features
from contactscope.runtime.job import Job
from contactscope.search import colabfold
from contactscope.storage.result_folder import ResultFolder
from tests.support import servers
from tests.support.complex_samples import (
    BACKBONE,
    DISTANCES,
    FIRST,
    PAIR,
    SECOND,
    SEQUENCES,
    START,
    assembly_lines,
    chain_lines,
    coevolving,
    docking_scores,
    write_complex,
)
from tests.support.samples import TRYPSIN, atom_lines, mutated, true_distogram, write_lines

CPU = torch.device("cpu")
PAIRED = replace(coevolving(), chain_starts=PAIR.chain_starts)


@pytest.fixture
def pair(tmp_path):
    return write_complex(tmp_path)


def rows_of(alignment):
    return sorted(alignment.row(row) for row in range(alignment.rows))


def hits(prediction, count):
    return (DISTANCES[*prediction.pairs[prediction.ranks(INTERFACE)[:count]].T] < 8).mean()


@pytest.mark.parametrize(
    "lines",
    [
        [":".join(SEQUENCES)],
        [f"{SEQUENCES[0]}:", SEQUENCES[1]],
        [f"{SEQUENCES[0]}:{SEQUENCES[1][:9]}", SEQUENCES[1][9:]],
    ],
)
def test_chains_are_joined_by_a_colon(lines):
    assert parse_sequences([">pair", *lines], "text") == [PAIR]


@pytest.mark.parametrize(
    ("chains", "cause"),
    [
        ([SEQUENCES[0]] * 7, "7 chains"),
        ([TRYPSIN.sequence * 6] * 2, "2,676 residues in all"),
        ([SEQUENCES[0], "MK"], "chain 2 has 2 residues"),
    ],
    ids=range(3),
)
def test_a_complex_past_the_limits_is_refused(chains, cause):
    assert cause in parse_sequences([">x", ":".join(chains)], "text")[0].problem


def test_every_way_of_giving_the_alignment_pairs_the_same_rows(pair):
    swapped = [line for row in rows_of(PAIRED) for line in (">row", row[START:] + row[:START])]
    keyed = [
        ["key,sequence", *(f"{row or -1},{PAIRED.row(row)[span]}" for row in range(500))] for span in PAIR.chain_spans
    ]
    mnemonic = ">sp|P{chain}{row}|C{chain}_S{row}X"
    ways = [
        [pair.paired],
        [pair.first, pair.second],
        [pair.second, pair.first],
        [write_lines(pair.folder / "swapped.fasta", swapped)],
        [write_lines(pair.folder / "both.a3m", chain_lines(0) + chain_lines(1))],
        [write_lines(pair.folder / f"{n}.csv", lines) for n, lines in enumerate(keyed)],
        [write_lines(pair.folder / f"{n}.a3m", chain_lines(n, header=mnemonic)) for n in (0, 1)],
    ]
    for paths in ways:
        assert rows_of(read_complex_alignment(paths, PAIR)) == rows_of(PAIRED), paths


def test_paralogs_pair_by_rank_and_the_rest_stay_unpaired(tmp_path):
    near, far = ([mutated(sequence, share, 1) for sequence in SEQUENCES] for share in (0.1, 0.5))
    first = [">q", SEQUENCES[0], ">a1 OX=9", far[0], ">a2 OX=9", near[0], ">a3 OX=8", far[0], ">a4 OX=2", far[0]]
    second = [">q", SEQUENCES[1], ">b1 TaxID=9", near[1], ">b2 TaxID=9", far[1], ">b3 TaxID=2", near[1]]
    source = AlignmentSource().with_alignments(
        [str(write_lines(tmp_path / name, lines)) for name, lines in (("a", first), ("b", second))]
    )
    found = HomologFinder().find(PAIR, source, Job())
    assert [found.alignment.row(row) for row in found.alignment.paired_rows] == [
        PAIR.sequence,
        "".join(near),
        "".join(far),
    ]
    assert found.alignment.has_chain.sum(0).tolist() == [5, 4]


def test_a_colabfold_complex_has_an_m_eff_for_each_chain_and_for_the_pairs(run, pair):
    padded = [PAIRED.row(row)[:START] + "-" * len(SECOND) for row in (0, *range(20, 300))]
    rows = [*(PAIRED.row(row) for row in range(20)), *padded, "-" * START + SEQUENCES[1]]
    names = ["101\t102", *(f"r{n}" for n in range(len(rows) - 1))]
    lines = [
        f"#{START},{len(SECOND)}\t1,1",
        *(line for name, row in zip(names, rows, strict=True) for line in (f">{name}", row)),
    ]
    status, _, message = run("align", write_lines(pair.folder / "job.a3m", lines), "--out", pair.out)
    assert status == 0
    assert "Paired rows: 20, M_eff 20" in message
    assert re.search("Chain A: 20 paired and 280 unpaired rows, M_eff (29.|300)", message)
    assert "Chain B: 20 paired and 0" in message
    (again,) = read_inputs([pair.out / "job" / "alignment.a3m"], Job())
    assert again.target.has_same_residues(PAIR)


def test_a_database_search_is_paired_by_species(run, pair):
    lines = [
        line
        for chain in (0, 1)
        for n in range(12)
        for line in (f">p{chain}x{n} Name OX={n + 10}", mutated(SEQUENCES[chain], 0.15, 20 * chain + n))
    ]
    assert (
        run("align", pair.fasta, "--database", write_lines(pair.folder / "db.fasta", lines), "--out", pair.out)[0] == 0
    )
    names = ResultFolder(pair.result).record.homologs.alignment.names[1:]
    assert len(names) == 12
    assert all(name.count(name.split()[1]) == 2 for name in names)


def test_the_server_pairs(run, pair, monkeypatch):
    monkeypatch.setattr(colabfold, "POLL_SECONDS", 0.001)
    blocks = [f">{101 + n}\n" + "\n".join(chain_lines(n, range(1, 9))[1:]) + "\n" for n in (0, 1)]

    def answer(request):
        if request.path.startswith("/ticket/"):
            job = "pair" if request.path.endswith("pair") else int(SEQUENCES[1].encode() in request.body)
            return 200, {"id": f"job{job}", "status": "COMPLETE"}
        own = {f"job{n}": {"uniref.a3m": "\n".join(chain_lines(n, range(20, 25 + n)))} for n in (0, 1)}
        return 200, servers.tar_gz(
            (own | {"jobpair": {"pair.a3m": "\0".join(blocks) + "\0"}})[request.path.split("/")[-1]]
        )

    with servers.serving(answer) as (url, seen):
        assert run("align", pair.fasta, "--server", url, "--out", pair.out)[0] == 0
    alignment = ResultFolder(pair.result).record.homologs.alignment
    assert np.array_equal(alignment.letters[:9], PAIRED.letters[:9])
    assert alignment.has_chain.sum(0).tolist() == [14, 15]
    assert [b"mode=pairgreedy" in each.body for each in seen if each.path == "/ticket/pair"] == [True]


def test_bad_input_gets_one_message_that_names_the_cause(run, pair):
    other = write_lines(pair.folder / "other.a3m", [">other", TRYPSIN.sequence[120:180]])
    for options, cause in (
        (["--alignment", pair.first, "--alignment", other], "No row of .*other.a3m matches a chain"),
        (["--alignment", pair.paired, "--method", "epsilon"], "epsilon is for one chain"),
        (["--method", "mi", "--name", "alone"], "needs paired homologs"),
    ):
        status, _, message = run("predict", pair.fasta, *options, "--out", pair.out)
        assert status == 2
        assert message.count("contactscope:") == 1
        assert re.search(cause, message)


@given(st.integers(0, 99), st.integers(3, 9))
def test_the_correction_removes_each_block_s_own_product(seed, start):
    rng = np.random.default_rng(seed)
    one, other = rng.random(12) + 0.5, rng.random(12) + 0.5
    scores = np.outer(one, one)
    scores[:start, start:] = np.outer(other[:start], other[start:])
    scores[start:, :start] = scores[:start, start:].T
    corrected = apc(scores, (0, start))
    np.testing.assert_allclose(corrected[:start, start:], 0, atol=1e-12)
    np.testing.assert_allclose(corrected[start:, start:], apc(scores[start:, start:]))


@pytest.mark.parametrize(
    "method", ["mi", "mi-apc", "mfdca", "gaussdca", "ccmpred", "gremlin", "psicov", "fusion-offline"]
)
def test_every_method_finds_the_interface(method):
    prediction = Predictor(Homologs(PAIRED, 500, ""), Job()).required(method)
    assert prediction.chain_starts == (0, START)
    assert hits(prediction, 10) >= 0.8
    assert len(prediction.ranks(INTERFACE)) == START * len(SECOND)


def test_long_chains_are_read_in_stretches():
    interface = predict_interface(PAIRED, None, (None, None), CPU, Job(), most_residues=60)
    np.testing.assert_allclose(interface.distance.sum(-1), 1, atol=1e-2)
    best = np.argsort(-interface.distance[..., :9].sum(-1), axis=None)[:10]
    assert (DISTANCES[:START, START:].ravel()[best] < 8).mean() >= 0.8


def test_each_chain_keeps_its_own_attention_and_there_is_none_between_them():
    first, second = (EsmFeatures(torch.full((size, 1), size), torch.full((size, size, 2), size / 1)) for size in (2, 3))
    joined = with_each_chains_esm(Features(torch.arange(5), torch.zeros(5, 1), torch.zeros(5, 5, 1)), first, second)
    assert joined.embedding.flatten().tolist() == [2, 2, 3, 3, 3]
    assert joined.attention[:2, :2].equal(first.compressed_attention())
    assert joined.attention[2:, 2:].equal(second.compressed_attention())
    assert joined.has_attention.equal(torch.block_diag(torch.ones(2, 2), torch.ones(3, 3)).bool())


def test_shuffled_rows_show_no_evidence_and_the_chains_are_not_docked(run, pair):
    rows = [PAIRED.row(row)[:START] + PAIRED.row(-row)[START:] for row in range(500)]
    command = [
        "fold",
        pair.fasta,
        "--alignment",
        write_lines(pair.folder / "x.aln", rows),
        "--method",
        "fusion-offline",
    ]
    status, _, message = run(*command, "--out", pair.out)
    assert status == 0
    assert "no evidence of an interface between A and B" in message
    assert "side by side" in message
    assert (
        json.loads((pair.result / "run.json").read_text())["methods"]["fusion-offline"]["interface"]["evidence"]
        is False
    )
    assert json.loads(run("evaluate", pair.result, pair.native, "--json")[1])["models"][0]["fnat"] == 0


def test_a_complex_from_its_sequences_to_its_scores_and_exports(run, pair):
    options = ["--alignment", pair.folder / "own", "--method", "fusion-offline", "--out", pair.out]
    status, _, message = run("fold", pair.native, "--chain", "A:B", "--name", "pair", *options)
    assert status == 0
    assert "between the chains" in message
    assert "no evidence" not in message
    lines = (pair.result / "fusion-offline.rr").read_text().splitlines()
    assert f"REMARK Chain B begins at residue {START + 1}" in lines
    reports = [
        json.loads(run("evaluate", each, pair.native, "--json")[1])
        for each in (pair.result, pair.result / "fusion-offline.rr", pair.result / "model_1.pdb")
    ]
    assert reports[0]["precision"] == reports[1]["precision"]
    assert reports[0]["precision"][INTERFACE]["10"] >= 80
    assert reports[0]["native"][INTERFACE] == (DISTANCES[:START, START:] < 8).sum()
    assert reports[2]["dockq"] == pytest.approx(reports[0]["models"][0]["dockq"], abs=1e-3)
    assert [(each.id, each.numbers[0]) for each in read_structure(pair.result / "model_1.pdb").chains] == [
        ("A", 1),
        ("B", 101),
    ]

    for form in ("csv", "pymol", "html"):
        assert run("convert", pair.result, "--to", form, "--out", pair.folder / form)[0] == 0
    best = next(csv.DictReader((pair.folder / "csv").read_text("utf-8-sig").splitlines()))
    assert (best["chain_i"], best["chain_j"], best["structure_j"]) == ("A", "B", f"B:{best['j']}")
    assert f'chain "B" and resi {best["j"]} ' in (pair.folder / "pymol").read_text()
    assert f"B:{best['residue_j']}{best['j']}" in (pair.folder / "html").read_text()


def test_the_rr_file_keeps_500_pairs_between_chains_however_weak(run, pair):
    target = Target.joined("x", "x", [TargetChain("", TRYPSIN.sequence * 2), TargetChain("", SEQUENCES[0])])
    scores = np.random.default_rng(0).random((490, 490)) * np.where(np.arange(490) < 446, 1, 1e-3)
    np.save(pair.folder / "x.npy", scores)
    fasta = write_lines(pair.folder / "x.fasta", [">x", ":".join(chain.sequence for chain in target.chains)])
    command = ["convert", pair.folder / "x.npy", "--sequence", fasta, "--triangle", "upper", "--values", "scores"]
    assert run(*command, "--to", "rr", "--out", pair.folder / "x.rr")[0] == 0
    pairs = np.array(
        [line.split()[:2] for line in (pair.folder / "x.rr").read_text().splitlines() if line[0].isdigit()], int
    )
    assert len(pairs) == 50_000
    assert ((pairs[:, 0] <= 446) & (pairs[:, 1] > 446)).sum() == 500


@pytest.mark.parametrize("protocol", ["distances", "contacts"])
def test_true_restraints_fold_the_complex_with_its_chains_unbonded(protocol):
    contacts = ContactMap.from_matrix("x", np.where(DISTANCES < 8, 1 - DISTANCES / 100, np.nan), PAIR.chain_starts)
    angles = np.nan_to_num(torsions(BACKBONE))
    local = LocalStructure(
        np.tile([0, 0, 1], (len(PAIR), 1)), np.zeros(len(PAIR)), 0.9 * np.stack([np.cos(angles), np.sin(angles)], -1)
    )
    distogram = true_distogram(BACKBONE) if protocol == "distances" else None
    model = fold(PAIR.sequence, replace(contacts, distogram=distogram), local, Job()).models[0].backbone
    assert docking_scores(model).dockq > (0.7 if distogram else 0.23)
    bonds = np.linalg.norm(model[1:, N] - model[:-1, C], axis=1)
    assert bonds[START - 1] > 3
    assert np.abs(np.delete(bonds, START - 1) - 1.33).max() < 0.05


def test_contacts_between_copies_come_from_the_assembly(tmp_path):
    lines = atom_lines(FIRST, "A", 1)
    alone, dimer = (
        map_structure(read_structure(write_lines(tmp_path / "x", [*each, *lines])), SEQUENCES[0])
        for each in ([], assembly_lines("A", [0, 14]))
    )
    points = BACKBONE[:START, CB]
    expected = np.linalg.norm(points[:, None] - points - [14, 0, 0], axis=-1) < 8
    assert not (distances_to_copies(alone, SEQUENCES[0]) < 8).any()
    assert expected.any()
    assert np.array_equal(distances_to_copies(dimer, SEQUENCES[0]) < 8, expected | expected.T)


def test_copies_of_a_chain_share_its_prediction_and_touch_only_their_own_kind(run, pair):
    fasta = write_lines(pair.folder / "x.fasta", [">pair", ":".join([*SEQUENCES, *SEQUENCES])])
    status, _, message = run(
        "predict", fasta, "--alignment", pair.paired, "--method", "fusion-offline", "--out", pair.out
    )
    scores = ResultFolder(pair.result).record.predictions["fusion-offline"].matrix()
    length = len(PAIR)
    assert status == 0
    assert message.count("copies of itself") == 2
    assert "no evidence" not in message
    assert np.array_equal(scores[:length, :length], scores[length:, length:])
    assert scores[:START, length : length + START].any()
    assert not scores[:START, length + START :].any()
    assert scores[:START, START:length].max() > 0.5
