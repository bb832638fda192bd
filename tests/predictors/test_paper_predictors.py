import json

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from contactscope.model.alignment import Alignment
from contactscope.model.contact_map import ContactMap
from contactscope.predictors.consensus import cluster, consensus
from contactscope.predictors.decoys import decoys
from contactscope.predictors.fusion.predict import predict
from contactscope.predictors.pair_table import Layout, PairTable
from contactscope.runtime.devices import CPU
from contactscope.runtime.job import Job
from tests.support.samples import PLANTED, SMALL

PAPERS = ["novel", "construct", "cluster", "epsilon", "decoys"]
A, B, C, D, E, SHORT = (0, 30), (1, 31), (2, 32), (3, 33), (4, 34), (5, 15)


def ranked(name, *pairs):
    return ContactMap(name, 40, np.array(pairs), np.linspace(0.9, 0.1, len(pairs)))


PARTS = {"construct": ranked("construct", SHORT, A, B, C, D), "novel": ranked("novel", E, C, SHORT, A, B)}


def test_cluster_is_construct_from_50_sequences_up():
    result = cluster(Alignment.from_rows(["A" * 40] * 50), PARTS, None, Job())
    assert result.method == "cluster"
    assert np.array_equal(result.pairs, PARTS["construct"].pairs)


def test_cluster_sums_ranks_below_50_sequences():
    # Common and long-range: A, B, C. Ranks from 5L = 200: construct 200, 199, 198; novel 199, 198, 200.
    result = cluster(Alignment.from_rows(["A" * 40] * 49), PARTS, None, Job())
    assert result.pairs.tolist() == [list(A), list(C), list(B)]
    np.testing.assert_allclose(result.scores, 0.501 + 0.499 * np.array([399, 398, 397]) / 400, rtol=1e-6)


def test_a_consensus_puts_exactly_the_top_l_above_one_half():
    rng = np.random.default_rng(0)
    shared = rng.random((80, 80))
    result = consensus([ContactMap.from_matrix("x", shared + 0.2 * rng.random((80, 80))) for _ in range(3)], "all")
    assert (result.scores > 0.5).sum() == 80 < len(result.scores) <= 400
    assert (np.diff(result.scores) <= 0).all()
    assert result.separation.min() >= 24


def best(folder, name, count):
    rows = [line.split() for line in (folder / f"{name}.rr").read_text().splitlines() if line[0].isdigit()]
    return {(int(row[0]) - 1, int(row[1]) - 1) for row in rows[:count]}


def test_the_predictors_share_their_inputs_and_only_novel_ignores_coevolution(run, files, monkeypatch):
    from contactscope.coevolution import psicov

    calls = []
    real = psicov.psicov
    monkeypatch.setattr(psicov, "psicov", lambda *arguments: calls.append(1) or real(*arguments))
    assert run(*files.predict, *(f"--method={name}" for name in PAPERS))[0] == 0
    assert len(calls) == 1
    found = {name: len(best(files.result, name, 56) & PLANTED) for name in PAPERS}
    assert min(found["construct"], found["cluster"], found["epsilon"]) >= 4 > found["novel"]


def test_decoys_follow_their_guide_and_fold_without_one():
    alignment = Alignment.from_rows([SMALL.sequence])
    parts = {"fusion-offline": predict(alignment, None, CPU, Job())}
    hairpin = np.fliplr(np.eye(len(SMALL)))
    guided, free = (
        decoys(alignment, parts | guide, CPU, Job()).matrix()[np.triu(hairpin, 24) > 0].mean()
        for guide in ({"gremlin": ContactMap.from_matrix("gremlin", hairpin)}, {})
    )
    assert guided > 0.5 > 2 * free


@given(st.integers(7, 40), st.sampled_from([1, 5, 11]))
def test_a_row_holds_the_windows_and_the_square_around_its_pair(length, size):
    generator = torch.Generator().manual_seed(length)
    residues = torch.rand(length + 18, 27, generator=generator)
    values = torch.rand(length, length, 2, generator=generator)
    i = length % 3 * (length > 8)
    j = length - 1
    table = PairTable(residues, torch.zeros(3), {"map": values})
    (row,) = table.rows(torch.tensor([[i, j]]), Layout(size, 0, True, ("map",), size))
    offsets = range(-(size // 2), size // 2 + 1)
    windows = [residues[9 + centre + offset] for centre in (i, j) for offset in offsets]
    square = [
        values[i + a, j + b] if 0 <= i + a < length and 0 <= j + b < length else torch.zeros(2)
        for a in offsets
        for b in offsets
    ]
    expected = torch.cat(windows + square)
    assert row[-len(expected) :].equal(expected)


@pytest.mark.parametrize(
    ("hardship", "note"), [("no alignment", "went without psicov"), ("no time", "psicov had at the time limit")]
)
def test_they_still_answer_and_say_what_was_missing(run, files, hardship, note):
    command = (
        [*files.predict, "--time-limit", 1e-6]
        if hardship == "no time"
        else ["predict", files.fasta, "--out", files.out]
    )
    assert run(*command, *(f"--method={name}" for name in PAPERS))[0] == 0
    methods = json.loads((files.result / "run.json").read_text())["methods"]
    assert all(note in " ".join(methods[name]["notes"]) for name in ("construct", "cluster", "epsilon"))
    assert all(len(best(files.result, name, 280)) >= 112 for name in PAPERS)
