import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from contactscope.evaluation.mapping import map_structure
from contactscope.formats.structures.reading import read_structure
from contactscope.model.numbering import numbered_like
from contactscope.model.residue_search import describe_residues, find_residues
from contactscope.model.target import Target, TargetChain
from contactscope.runtime.errors import InputError
from tests.support.samples import CHAIN, SMALL, atom_lines, write_lines

NUMBERS = ("-2", "-1", "0", "1", "2", "5", "5A", "6", "9", "10", "11", "12")
ONE = Target.single("one", "", "MKRGDSGGKRSG", NUMBERS)
PAIR = Target.joined("pair", "", [ONE.chains[0], TargetChain("B", "GDKRAAAA")])


@pytest.mark.parametrize(
    ("text", "positions"),
    [
        ("R0", [2]),
        ("arg 0", [2]),
        ("R0H", [2]),
        ("Arg0His", [2]),
        ("5A", [6]),
        ("G5A", [6]),
        ("-2--1", [0, 1]),
        ("2 - 6", [4, 5, 6, 7]),
        ("D2–G6", [4, 5, 6, 7]),
        ("3-8", [5, 6, 7]),
        ("gdsgg", [3, 4, 5, 6, 7]),
        ("[KR]xG, 12", [1, 2, 3, 9, 10, 11]),
        ("5A-8", [6, 7]),
        ("A:SG", [5, 6, 10, 11]),
        ("", []),
    ],
)
def test_residues_ranges_and_motifs(text, positions):
    assert np.flatnonzero(find_residues(text, ONE)).tolist() == positions


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("W0", "is R0, not W"),
        ("3", "-2-12"),
        ("1-400", "-2-12"),
        ("9-1", "-2-12"),
        ("WW", "no WW"),
        ("(a", "no residue"),
    ],
)
def test_what_is_not_there_is_named(text, cause):
    with pytest.raises(InputError, match=cause):
        find_residues(text, ONE)


def test_in_a_complex_a_chain_or_a_letter_chooses_and_no_motif_spans_two_chains():
    found = {text: np.flatnonzero(find_residues(text, PAIR)).tolist() for text in ("6", "B:6", "A6", "B:2-B:3")}
    assert found == {"6": [7, 17], "B:6": [17], "A6": [17], "B:2-B:3": [13, 14]}
    for text in ("SGGD", "A:2-B:6"):
        with pytest.raises(InputError):
            find_residues(text, PAIR)
    assert find_residues("B:1-99", PAIR, clips=True).sum() == 8


def test_a_numbering_that_closes_up_a_gap_gives_no_number_twice(tmp_path):
    closed_up = write_lines(tmp_path / "c.pdb", atom_lines([*range(10, 40), *range(43, 66)], first=1))
    numbering = numbered_like(SMALL, map_structure(read_structure(closed_up), SMALL.sequence)).numbering
    assert numbering[29:34] == ("30", "30A", "30B", "30C", "31")


@given(st.lists(st.booleans(), min_size=len(PAIR), max_size=len(PAIR)))
def test_what_is_described_is_found_again(chosen):
    assert find_residues(describe_residues(np.array(chosen), PAIR), PAIR).tolist() == chosen


@given(st.text("RKGx0159-–:,A[]. ²", max_size=8))
def test_any_text_is_found_or_refused(text):
    try:
        assert find_residues(text, PAIR).shape == (len(PAIR),)
    except InputError as refusal:
        assert str(refusal)


def test_convert_counts_from_1_unless_asked_for_another_numbering(run, files):
    fasta = write_lines(files.folder / "own.fasta", [">p/31-86", SMALL.sequence])
    assert run("predict", fasta, "--alignment", files.a3m, "--method", "mi", "--out", files.out)[0] == 0
    numbers = []
    for options in ([], ["--numbering", "own"], ["--numbering", "native", "--native", files.native]):
        table = files.folder / f"{len(options)}.csv"
        assert run("convert", files.out, "--to", "csv", "--out", table, *options)[0] == 0
        numbers.append(next(csv.DictReader(table.read_text("utf-8-sig").splitlines()))["i"])
    assert numbers[1:] == [str(int(numbers[0]) + 30), CHAIN.label(int(numbers[0]) + 9)]
