import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.formats import alignments
from engine.formats.alignments import format_a3m, parse_alignment, read_alignment
from engine.formats.kinds import kind_of
from engine.model.alignment import Alignment
from engine.runtime.errors import InputError
from engine.search.quality import coverage_warnings
from tests.samples import SMALL, planted_alignment, random_sequence

ROWS = [planted_alignment().row(row) for row in range(4)]
GAPPED = [row[:20] + ("WW" if number == 2 else "--") + row[20:] for number, row in enumerate(ROWS)]
INSERTED = [row[:20] + "w" * number + row[20:] for number, row in enumerate(ROWS)]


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
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_rows_whatever_its_name(tmp_path, form):
    (tmp_path / "x.pdb").write_bytes(FORMS[form].replace("\n", "\r\n").encode("utf-8-sig"))
    alignment = read_alignment(tmp_path / "x.pdb", SMALL)
    assert [alignment.row(row) for row in range(alignment.rows)] == ROWS
    assert kind_of(tmp_path / "x.pdb") == "alignment"


def test_an_alignment_of_a_tagged_part_is_laid_on_the_target():
    alignment = parse_alignment(fasta(["HHHHHH" + row[5:] for row in ROWS]).splitlines(), SMALL, "x")
    assert alignment.query == SMALL.sequence
    assert alignment.row(2)[5:] == ROWS[2][5:]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no sequences"),
        (fasta([random_sequence(56, 1)] * 2), "another protein"),
        (fasta(ROWS)[:-9], "cut short"),
        ("{}", "not an"),
    ],
    ids=["empty", "other", "cut", "json"],
)
def test_unusable_alignments(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_alignment(text.splitlines(), SMALL, "x")


def test_rows_past_the_limit_are_refused(monkeypatch):
    monkeypatch.setattr(alignments, "MAX_ROWS", 3)
    with pytest.raises(InputError, match="over 3 rows"):
        parse_alignment(ROWS, SMALL, "x")


@given(st.lists(st.text("ACDWX-", min_size=56, max_size=56), max_size=5))
def test_a3m_reads_back(rows):
    written = Alignment.from_rows([SMALL.sequence, *rows])
    assert (parse_alignment(format_a3m(written).splitlines(), SMALL, "x").letters == written.letters).all()


@given(st.sampled_from(sorted(FORMS)), st.integers(0, 250), st.text("\n> #/-a1é", max_size=4))
def test_a_damaged_alignment_gives_the_target_or_a_message(form, place, noise):
    try:
        assert (
            parse_alignment((FORMS[form][:place] + noise + FORMS[form][place + 3 :]).splitlines(), SMALL, "x").query
            == SMALL.sequence
        )
    except InputError as error:
        assert str(error).startswith("x")


def test_filters_and_the_warning_about_a_thin_region():
    alignment = Alignment.from_rows([SMALL.sequence, "W" * 56, *["-" * 20 + SMALL.sequence[20:]] * 60])
    assert (alignment.filtered(0.7, 0).rows, alignment.filtered(0, 0.5).rows) == (2, 61)
    assert "1-20 are poorly covered" in coverage_warnings(alignment)[0]
    assert not coverage_warnings(planted_alignment())
