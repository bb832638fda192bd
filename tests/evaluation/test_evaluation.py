import json
import math

import numpy as np
import pytest

from contactscope.evaluation.assemblies import distances_to_copies
from contactscope.evaluation.contacts import Evaluator
from contactscope.evaluation.mapping import map_structure
from contactscope.model.alignment import Alignment
from contactscope.model.contact_map import ContactMap
from contactscope.model.structure import Chain, Structure
from contactscope.model.target import parse_residues
from contactscope.reports.verdicts import VERDICTS, VerdictClassifier
from tests.support.samples import BENCH, CHAIN, STRUCTURE, TRYPSIN, needs_benchmark, true_contacts

T0900 = BENCH / "casp12" / "T0900-D1"


@needs_benchmark
@pytest.mark.parametrize(
    ("peer", "half", "fifth"), [("psicov", 43.1, 50), ("freecontact", 45.1, 50), ("ccmpred", 56.9, 65)]
)
def test_the_multicom_paper_s_figures(run, peer, half, fifth):
    command = ["evaluate", T0900 / "peers" / f"{peer}.rr.gz", T0900 / "native.pdb.gz", "--json"]
    report = json.loads(run(*command)[1])
    assert (report["L"], report["native"]) == (102, {"short": 27, "medium": 31, "long": 194})
    assert round(report["precision"]["long"]["L/2"], 1) == half
    assert json.loads(run(*command, "--rounding", "nearest")[1])["precision"]["long"]["L/5"] == fifth


@needs_benchmark
def test_the_multicom_paper_s_m_eff(run):
    inputs = ["--sequence", T0900 / "target.fasta", "--alignment", T0900 / "alignment.aln.gz"]
    assert "M_eff 1331;" in run("evaluate", T0900 / "peers" / "psicov.rr.gz", T0900 / "native.pdb.gz", *inputs)[1]


def evaluator(residues="", sequence=TRYPSIN.sequence, rounding="up"):
    return Evaluator(map_structure(STRUCTURE, sequence), parse_residues(residues, len(sequence)), rounding)


def test_a_perfect_prediction_reaches_the_ceiling_on_a_discontinuous_domain():
    domain = evaluator("1-40,100-160")
    found = domain.precision(true_contacts(CHAIN.backbone), "long")
    assert domain.length == 101
    assert found["2L"] < 100
    assert found == pytest.approx({top: domain.ceiling("long", top) for top in found})
    assert [evaluator("1-103", rounding=rule).count("L/10") for rule in ("up", "nearest", "down")] == [11, 10, 10]
    assert evaluator("1-105", rounding="nearest").count("L/10") == 11


def test_what_a_short_list_lacks_is_missed_unless_the_range_has_no_more_pairs():
    whole = evaluator()
    contacts = true_contacts(CHAIN.backbone)
    best = contacts.ranks("long")[:3]
    found = whole.precision(ContactMap("x", 223, contacts.pairs[best], contacts.scores[best]), "long")
    assert (found["5"], found["L"]) == pytest.approx((60, 300 / 223))
    small = evaluator("24-25,175-181")  # 14 long-range pairs, fewer than 2L
    expected = 100 * len(small.contacts("long")) / 14
    assert small.precision(contacts, "long")["2L"] == small.ceiling("long", "2L") == expected > 0


def test_unresolved_pairs_are_dropped_before_the_list_is_cut():
    scores = np.pad(true_contacts(CHAIN.backbone).matrix(), (0, 30), constant_values=1)
    tagged = evaluator(sequence=TRYPSIN.sequence + "H" * 30)
    assert (tagged.length, tagged.precision(ContactMap.from_matrix("x", scores), "long")["L"]) == (223, 100)


def test_coneva_s_measures_against_a_count_by_loops():
    domain = evaluator("1-100")
    rng = np.random.default_rng(0)
    prediction = ContactMap.from_matrix(
        "x", true_contacts(CHAIN.backbone).matrix() * 0.5 + rng.random((223, 223)) * 0.52
    )
    rows = [
        (score, i, j)
        for (i, j), score in zip(prediction.pairs.tolist(), prediction.scores, strict=True)
        if j < 100 and j - i >= 24
    ]
    apart = [domain.native.distances[i, j] for _, i, j in rows]
    native = [row[1:] for row, distance in zip(rows, apart, strict=True) if distance < 8]

    def share(distances, k):
        return sum(4 * k - 4 <= each < 4 * k for each in distances) / len(distances)

    expected = {
        "selected": 100,
        "coverage": 100 * sum(each < 8 for each in apart[:100]) / len(native),
        "mean_error": sum(max(0, each - 8) for each in apart[:100]) / 100,
        "xd": sum(100 * (share(apart[:100], k) - share(apart, k)) / k for k in range(1, 16)),
        "spread": np.mean([min(math.dist(pair, row[1:]) for row in rows[:100]) for pair in native]),
        "mcc": np.corrcoef([row[0] >= 0.5 for row in rows], np.less(apart, 8))[0, 1],
    }
    assert domain.measures(prediction, "long", "L") == pytest.approx(expected)
    assert (
        domain.jaccard(prediction, prediction, "long", "L")
        == 1
        > domain.jaccard(prediction, true_contacts(CHAIN.backbone), "long", "L")
    )


def test_each_kind_of_false_positive_is_told_apart():
    distances = evaluator().native.distances
    hit, near, far = (np.argwhere(np.triu((distances > low) & (distances < low + 1), 30))[0] for low in (5, 8.5, 30))
    other = np.argwhere(np.triu(distances > 32, 30))[-1]
    copy = Chain(
        "B",
        CHAIN.sequence,
        CHAIN.numbers,
        CHAIN.insertions,
        CHAIN.backbone + np.subtract(*CHAIN.backbone[other, 4]) + 2,
    )
    sequence = TRYPSIN.sequence + "HH"
    native = map_structure(Structure("dimer", (CHAIN, copy)), sequence)
    pairs = np.array([hit, near, other, far, [5, 224]])
    gappy = Alignment.from_rows([sequence, *["-" * 225] * 3])
    to_copies = distances_to_copies(native, sequence)
    names = [
        [VERDICTS[own] for own in VerdictClassifier(native, to_copies, rows).verdicts(pairs)] for rows in (None, gappy)
    ]
    assert names[0] == ["contact", "near miss", "between copies", "false", "unresolved"]
    assert names[1][3] == "gappy column"
