import json
import string
import textwrap
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contactscope.formats.alignments import blocks as alignment_blocks
from contactscope.formats.alignments.reading import format_a3m, parse_alignment, read_alignment
from contactscope.formats.kinds import Kind, kind_of
from contactscope.gui.views.alignment.rows import logo_heights
from contactscope.model.alignment import Alignment
from contactscope.runtime.errors import InputError
from contactscope.search.quality import coverage_warnings
from tests.support.samples import SMALL, damage, mutated, planted_alignment, random_sequence

ROWS = [planted_alignment().row(row) for row in range(4)]
GAPPED = [row[:20] + ("WW" if number == 2 else "--") + row[20:] for number, row in enumerate(ROWS)]
INSERTED = [row[:20] + "w" * number + row[20:] for number, row in enumerate(ROWS)]

OTHERS = [random_sequence(70, 0), mutated(random_sequence(70, 0), 0.3, 1)]

LETTERS = string.ascii_uppercase.encode()


def fasta(rows):
    return "".join(
        f">s{number} text\n{textwrap.fill(row, 25, break_on_hyphens=False)}\n" for number, row in enumerate(rows)
    )


def blocks(rows, footer):
    return "\n".join("".join(f"s{n}   {row[at : at + 30]}\n" for n, row in enumerate(rows)) + footer for at in (0, 30))


FORMS = {
    "a3m": fasta(INSERTED),
    "a3m with pseudo-records": f"#A3M#\n>ss_pred\n{'C' * 56}\n>ss_conf\n{'9' * 56}\n"
    f">s_consensus\n{'x' * 56}\n{fasta(INSERTED)}",
    "colabfold": f"#56\t1\n{fasta(INSERTED)}\0>s0 text\n{ROWS[0]}\n\0",
    "gapped query": fasta(GAPPED),
    "lower case": fasta(GAPPED).lower(),
    "a2m": fasta([row[:20] + ("w" if number else ".") + row[20:] for number, row in enumerate(ROWS)]),
    "query last": fasta(GAPPED[1:] + GAPPED[:1]),
    "stockholm": "# STOCKHOLM 1.0\n#=GS s0 DE text\n\n"
    + blocks([row.replace("-", ".") for row in GAPPED], "#=GC RF xx\n")
    + "//\n",
    "clustal": "CLUSTAL W (1.83) multiple sequence alignment\n\n" + blocks(GAPPED, "     *: .*\n"),
    "one row a line": "\n".join(ROWS),
    "named rows": blocks(GAPPED, ""),
    "msf": "PileUp\n\n MSF: 58 Type: P Check: 0 ..\n\n"
    + "".join(f" Name: s{n} Len: 58\n" for n in range(4))
    + "//\n\n        1      30\n"
    + blocks([row.replace("-", "~") for row in GAPPED], "").replace("WW", "W W"),
    "phylip": " 4 58\n" + "".join(f"a_long_name_{n} {row}\n" for n, row in enumerate(GAPPED)),
    "phylip, interleaved": " 4 58\n"
    + "".join(f"sequence_{n}{row[:30]}\n" for n, row in enumerate(GAPPED))
    + "".join(f"\n{row[30:]}" for row in GAPPED),
    "phylip, sequential": " 4 58\n" + "".join(f"s{n:<9}{row[:30]}\n{row[30:]}\n" for n, row in enumerate(GAPPED)),
    "paml": " 4 58\n" + "".join(f"a_long_name_{n}\n{row[:30]}\n{row[30:]}\n" for n, row in enumerate(GAPPED)),
    "clustal in groups": "CLUSTALW\n\n" + "".join(f"s{n} 1 {row[:30]} {row[30:]} 58\n" for n, row in enumerate(GAPPED)),
    "dots for the first row's residues": fasta(
        [ROWS[0], *("".join("." if a == b else a for a, b in zip(row, ROWS[0], strict=True)) for row in ROWS[1:])]
    ),
    "a consensus as the query": fasta(INSERTED).replace("s0", "family_consensus"),
    "after a query with no hits": fasta(OTHERS[:1]) + fasta(INSERTED),
    "after as wide rows and a # line": f"#56\t1\n{fasta([row[:56] for row in OTHERS])}#56\t1\n{fasta(INSERTED)}",
    "pir": "C; a comment\n" + "".join(f">P1;s{n}\nsequence:s{n}::::\n{row}*\n" for n, row in enumerate(GAPPED)),
    "boltz": "key,sequence\n" + "".join(f"-1,{row}\n" for row in INSERTED),
    "alphafold 3": json.dumps({"sequences": [{"ligand": {}}, {"protein": {"unpairedMsa": fasta(INSERTED)}}]}, indent=1),
    "a stop in the last column": fasta([row + ("*" if n == 1 else "-") for n, row in enumerate(GAPPED)]),
    "a stop after some rows": fasta([row + "*" * (n % 2) for n, row in enumerate(GAPPED)]),
    "a stop inside": fasta([row.replace("--", "*-") if n else row for n, row in enumerate(GAPPED)]),
    "after another query's rows": fasta(OTHERS) + fasta(INSERTED),
    "after as wide rows and a NUL": fasta([row[:56] for row in OTHERS]) + "\0" + fasta(INSERTED),
    "second of two stockholms": "".join(
        f"# STOCKHOLM 1.0\n{blocks(rows, '')}//\n" for rows in ([row[:60] for row in OTHERS], GAPPED)
    ),
    "colabfold's complex": "#70,56\t1,1\n"
    + fasta([OTHERS[0] + ROWS[0], OTHERS[1] + "-" * 56, *("-" * 70 + row for row in INSERTED[1:])]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_rows_whatever_its_name(tmp_path, form):
    (tmp_path / "x.pdb").write_bytes(FORMS[form].replace("\n", "\r\n").encode("utf-8-sig"))
    alignment = read_alignment(tmp_path / "x.pdb", SMALL)
    assert [alignment.row(row) for row in range(alignment.rows)] == ROWS
    assert kind_of(tmp_path / "x.pdb") == Kind.ALIGNMENT


def test_an_alignment_of_a_tagged_part_is_laid_on_the_target():
    alignment = parse_alignment(fasta(["HHHHHH" + row[5:] for row in ROWS]).splitlines(), SMALL, "x")
    assert alignment.query == SMALL.sequence
    assert alignment.row(2)[5:] == ROWS[2][5:]


def test_the_query_may_be_a_domain_in_any_row():
    alignment = parse_alignment(fasta([row[8:50] for row in ROWS[::-1]]).splitlines(), SMALL, "x")
    assert [alignment.row(row) for row in (1, 2, 3)] == ["-" * 8 + row[8:50] + "-" * 6 for row in ROWS[:0:-1]]


def test_the_query_s_insertions_are_columns_that_no_other_row_fills():
    own = ROWS[0][:20] + ROWS[0][20:23].lower() + ROWS[0][23:]
    alignment = parse_alignment(fasta([ROWS[1][:20] + ROWS[1][23:], own]).splitlines(), SMALL, "x")
    assert (alignment.rows, alignment.row(1)) == (2, ROWS[1][:20] + "---" + ROWS[1][23:])


def test_conservation_and_the_logo_weigh_occupancy():
    alignment = Alignment.from_rows(["WAC", "WAD", *["-AC", "-AC", "-AD"] * 30])
    assert alignment.conservation == pytest.approx([2 / 92, 1, 61 / 92])
    thin, conserved, mixed = logo_heights(alignment).sum(1)
    assert thin < 0.03 < mixed < 0.99 < conserved


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no sequences"),
        (fasta([random_sequence(56, 1)] * 2), "another protein"),
        (fasta(ROWS)[:-9], "cut short"),
        ("{}", "is a JSON document"),
        (FORMS["phylip"][:-20], "PHYLIP, but lacks"),
        (FORMS["msf"][:-20], "cut short"),
        (FORMS["stockholm"].partition("#=GC")[0], "Stockholm alignment that is cut short"),
    ],
    ids=["empty", "other", "cut", "json", "phylip", "msf", "stockholm"],
)
def test_unusable_alignments(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_alignment(text.splitlines(), SMALL, "x")


def test_rows_past_the_limit_are_refused(monkeypatch):
    monkeypatch.setattr(alignment_blocks, "MAX_ROWS", 3)
    with pytest.raises(InputError, match="over 3 rows"):
        parse_alignment(ROWS, SMALL, "x")


@given(st.lists(st.text("ACDWX-", min_size=56, max_size=56).filter(lambda row: row.strip("-")), max_size=5))
def test_a3m_reads_back(rows):
    written = Alignment.from_rows([SMALL.sequence, *rows])
    assert (parse_alignment(format_a3m(written).splitlines(), SMALL, "x").letters == written.letters).all()


def test_a_damaged_alignment_gives_the_target_or_a_message():
    outcomes = Counter()

    @settings(max_examples=300)
    @given(st.sampled_from(sorted(FORMS)), damage([*"\n> #/-aA1é", ""]))
    def check(form, damaged):
        try:
            alignment = parse_alignment(damaged(FORMS[form]).splitlines(), SMALL, "x")
        except InputError as error:
            outcomes["refused"] += 1
            assert str(error).startswith("x")
        else:
            outcomes["read"] += 1
            assert alignment.query == SMALL.sequence
            assert set(alignment.letters.tobytes()) <= set(b"-" + LETTERS)

    check()
    assert min(outcomes["read"], outcomes["refused"]) >= 30


def test_filters_and_the_warning_about_a_thin_region():
    alignment = Alignment.from_rows([SMALL.sequence, "W" * 56, *["-" * 20 + SMALL.sequence[20:]] * 60])
    assert (alignment.filtered(0.7, 0).rows, alignment.filtered(0, 0.5).rows) == (2, 61)
    assert "1-20 are poorly covered" in coverage_warnings(alignment)[0]
    assert not coverage_warnings(planted_alignment())
