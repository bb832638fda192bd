import csv
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contactscope.formats.contacts.reading import read_contacts
from contactscope.formats.contacts.rr import MAX_RR_ROWS, format_matrix, format_rr
from contactscope.formats.kinds import kind_of
from contactscope.formats.sequences.secondary import read_secondary
from contactscope.model.contact_map import ContactMap
from contactscope.model.distogram import BINS, CONTACT_BINS, Distogram
from contactscope.model.record import Record
from contactscope.model.target import Target, safe_name
from contactscope.reports.forms import CONTACT_FORMS
from contactscope.runtime.errors import InputError
from tests.support.samples import CHAIN, SMALL, STRUCTURE, TRYPSIN, damage, random_sequence, true_contacts


def read(folder, text, target=SMALL):
    (folder / "x.rr").write_text(text)
    return read_contacts(folder / "x.rr", target)[0]


@given(st.integers(0, 1000), st.sampled_from([None, 1, 2]))
def test_each_rr_form_follows_the_format_and_reads_back(tmp_path_factory, seed, mode):
    bins = np.random.default_rng(seed).dirichlet(np.full(BINS, 0.2), (56, 56))
    contacts = ContactMap.from_matrix(
        "x", bins[..., :CONTACT_BINS].sum(-1), distogram=Distogram(bins.astype(np.float16), bins)
    )
    lines = format_rr(contacts, SMALL, mode).splitlines()
    start = lines.index("MODEL 1") + 1
    assert (lines[:2], lines[-1]) == (["PFRMAT RR", "TARGET small"], "END")
    assert (
        lines[start - 2] == f"RMODE {mode}"
        if mode
        else lines[start : start + 2] == [SMALL.sequence[:50], SMALL.sequence[50:]]
    )
    rows = np.loadtxt(lines[start + (0 if mode else 2) : -1])
    chances = rows[:, 2 if mode else 4]
    assert rows.shape[1] == {None: 5, 1: 3, 2: 13}[mode]
    assert (rows[:, 1] - rows[:, 0] >= 6).all()
    assert (np.diff(chances) <= 0).all()
    assert chances[0] <= 1
    assert rows.min() >= 0
    if mode == 2:
        np.testing.assert_allclose(rows[:, 3:].sum(1), 1, atol=1e-9)
        np.testing.assert_allclose(rows[:, 3:6].sum(1), chances, atol=1e-9)
    back = read(tmp_path_factory.mktemp("rr"), "\n".join(lines))
    assert np.array_equal(back.pairs, contacts.pairs)
    np.testing.assert_allclose(back.scores, contacts.scores, atol=1e-3 if mode == 2 else 1e-6)


def test_raw_scores_keep_their_order_in_rr_and_in_a_matrix(tmp_path):
    contacts = ContactMap.from_matrix("x", 9 * np.random.default_rng(0).normal(size=(56, 56)))
    for text in (format_rr(contacts, SMALL), format_matrix(contacts)):
        assert np.array_equal(read(tmp_path, text).pairs, contacts.pairs)
        assert kind_of(tmp_path / "x.rr") == "contacts"


def test_a_long_protein_s_file_keeps_2l_long_range_pairs(tmp_path):
    index = np.arange(2500)
    target = Target.single("long", "", random_sequence(2500, 0))
    contacts = ContactMap.from_matrix("x", 1 / (1 + np.abs(index[:, None] - index)))
    back = read(tmp_path, format_rr(contacts, target), target)
    assert len(back.pairs) == MAX_RR_ROWS
    assert len(back.ranks("long")) >= 5000


@pytest.mark.parametrize(
    "text",
    [
        "3 40 0 8 24.4\n30 9 0 8 7.5\n9 30 0 8 1",
        "9 {8} 30 {29} 0.9 7.5\n3 {2} 40 {39} 0.1 24.4".format(*SMALL.sequence),
        "i j d1 d2 p\n3\t40\t0\t8\t24,4\n\n9\t30\t0\t8\t7,5\nEND",
        "i,j,p\n3,40,24.4\n9,30,7.5",
        "MODEL  1\n3    40   0   8   24.4\n9    30   0   8   7.5\nENDMDL\nMODEL  2\n1 20 0 8 50\nENDMDL\nEND",
    ],
)
def test_other_programs_lists(tmp_path, text):
    contacts = read(tmp_path, text)
    assert contacts.pairs.tolist() == [[2, 39], [8, 29]]
    assert contacts.scores.tolist() == pytest.approx([24.4, 7.5])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no contacts"),
        ("-1 9 0 8 1", "outside"),
        ("1 57 0 8 1", "outside"),
        ("1 9 0 8 nan", "line 1"),
        ("MKVLWMKVLW\n1 9 1", "another"),
    ],
)
def test_unusable_predictions(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


def test_a_damaged_file_gives_its_undamaged_rows_or_a_message(tmp_path):
    clean = ContactMap.from_matrix("x", np.triu(np.random.default_rng(0).random((56, 56)), 50))
    clean = replace(clean, pairs=clean.pairs[:21], scores=clean.scores[:21])
    outcomes = Counter()

    @settings(max_examples=150)
    @given(st.sampled_from([None, 1]), damage(["1", "9", " ", "0.5", "-", "A", "1e99", "\n", ",", ""]))
    def check(mode, damaged):
        try:
            contacts = read(tmp_path, damaged(format_rr(clean, SMALL, mode)))
        except InputError as error:
            outcomes["refused"] += 1
            assert "x.rr" in str(error)
        else:
            outcomes["read"] += 1
            assert (contacts.separation > 0).all()
            assert contacts.pairs.min() >= 0
            assert contacts.pairs.max() < 56
            assert np.isfinite(contacts.scores).all()
            assert (np.diff(contacts.scores) <= 0).all()
            is_moved = any("variant of the sequence" in note for note in contacts.notes)
            assert is_moved or len({*map(tuple, clean.pairs.tolist())} - {*map(tuple, contacts.pairs.tolist())}) <= 2

    check()
    assert min(outcomes["read"], outcomes["refused"]) >= 15


def test_secondary_structure_files(tmp_path):
    states = "C" * 6 + "H" * 20 + "E" * 30
    columns = "".join(
        f"{n:4} {a} {s}   0.1 0.1 0.8\n" for n, (a, s) in enumerate(zip(SMALL.sequence, states, strict=True), 1)
    )
    horizontal = f"Conf: {'9' * 56}\nPred: {states}\n  AA: {SMALL.sequence}\n     10   20\n"
    for text in (
        f"# PSIPRED VFORMAT\n\n{columns}",
        horizontal,
        f">x\n{SMALL.sequence}\n>ss\n{states.replace('C', '-')}",
        states,
    ):
        (tmp_path / "x").write_text(text)
        assert read_secondary(tmp_path / "x", SMALL) == states
    with pytest.raises(InputError, match="has 56 residues"):
        read_secondary(tmp_path / "x", TRYPSIN)


@pytest.mark.parametrize("header", ["<b>x</b>", "../x", "=1+1", "x; import os"])
def test_a_header_stays_text_in_every_export(header):
    contacts = true_contacts(CHAIN.backbone)
    record = Record(replace(TRYPSIN, id=safe_name(header), header=header)).with_prediction(contacts)
    record = record.with_native(STRUCTURE)
    texts = {
        form: CONTACT_FORMS[form].format(record, contacts, "up") for form in ("csv", "pymol", "chimerax", "html", "rr")
    }
    first = list(csv.reader(texts["csv"].splitlines()))[1]
    assert first[0] == ("'=1+1" if header == "=1+1" else header)
    assert first[-1] == "contact"
    assert "<b>" not in texts["html"]
    assert header.replace("<", "&lt;").replace(">", "&gt;") in texts["html"]
    assert not any(header in texts[form] for form in ("pymol", "chimerax", "rr"))
    i, j = (CHAIN.label(each) for each in contacts.pairs[0])
    assert re.search(rf"pbond #1/A:{i}@C. #1/A:{j}@C. name correct", texts["chimerax"])
    assert texts["pymol"].count("\ndistance contacts_correct") == 223
