import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from contactscope.formats.domain_table import read_domain_table
from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job
from tests.support.samples import damage, write_lines

ROWS = [
    ("Target", "Domain", "Residues", "Group"),
    ("T1", "T1-D1", "5-40,61-90", "FM"),
    ("T1", "T1-D2", "41-60", "FM/TBM"),
]
EXPECTED = [("T1-D1", "T1", "5-40,61-90", "FM"), ("T1-D2", "T1", "41-60", "FM/TBM")]


def read(path, notes=None):
    subjects = read_domain_table(path, Job(on_note=[].append if notes is None else notes.append))
    return [(subject.name, subject.target_name, subject.residues, subject.group) for subject in subjects]


def as_text(separator=",", ending="\n", quoting=csv.QUOTE_MINIMAL, order=range(4), padding=()):
    writer = csv.writer(text := io.StringIO(), delimiter=separator, lineterminator=ending, quoting=quoting)
    writer.writerows([*(row[column] for column in order), *padding] for row in ROWS)
    return text.getvalue()


@given(
    separator=st.sampled_from(",;\t"),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    order=st.permutations(range(4)),
    padding=st.sampled_from([(), ("", "")]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_a_table_as_spreadsheets_save_it_reads_alike(tmp_path_factory, encoding, **form):
    path = tmp_path_factory.mktemp("table") / "domains.csv"
    path.write_bytes(as_text(**form).encode(encoding))
    assert read(path) == EXPECTED


@pytest.mark.parametrize(
    "lines",
    [
        ["domain range class", "T1-D1  5-40,61-90  FM", "# a remark", "T1-D2 41-60 FM/TBM"],
        ["target,domain,start,end,group", "T1,1,5,40,FM", "T1,D2,41,60,FM/TBM", "T1,1,61,90,FM"],
        ["target,domain,residues,group", "T1,T1-D1,5-40; 61-90,FM", "T1,T1-D2,41-60,FM/TBM"],
        ["CASP domains", "", "target;domain;start;end;group", "T1;1;5.0;40.0;FM", "T1;1;61;90;fm", "T1;2;41;60;FM/TBM"],
    ],
    ids=["spaces", "starts and ends", "semicolons", "a heading"],
)
def test_other_ways_to_write_it(tmp_path, lines):
    assert read(write_lines(tmp_path / "d.txt", lines)) == EXPECTED


def test_ranges_without_names_stay_apart(tmp_path):
    rows = read(write_lines(tmp_path / "d.csv", ["target,residues", "T1,1-40", "T1,41-90", "T2,3-50"]))
    assert [name for name, *_ in rows] == ["T1 1-40", "T1 41-90", "T2"]


def test_a_range_under_an_unknown_title_gets_a_note(tmp_path):
    notes = []
    read(write_lines(tmp_path / "d.csv", ["target,boundaries", "T1,1-40"]), notes)
    assert "whole chains are scored. Not used: “boundaries”" in notes[0]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["T1,1-40,FM"], "no column “target”"),
        (["target,residues", "T1,5-40,61-90"], "line 2 has more cells"),
        (["target,residues,group", "T1,5-40,61-90"], "line 2 has the group “61-90”"),
        (["target,start", "T1,5"], "only one of"),
        (["target,group", ",FM"], "line 2 names no target"),
        (["target,group"], "no domains"),
        ([], "no column “target”"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, lines, cause):
    with pytest.raises(InputError, match=cause):
        read(write_lines(tmp_path / "d.csv", lines))


@given(damage(['"', ",", "\n", "\0", "", ";", "\t"]))
def test_damage_gives_a_table_or_a_message(tmp_path_factory, damaging):
    path = tmp_path_factory.mktemp("table") / "domains.csv"
    path.write_text(damaging(as_text()))
    try:
        assert all(name and target for name, target, *_ in read(path))
    except InputError as error:
        assert str(path) in str(error)
