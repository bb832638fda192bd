"""Rows that do not belong under the query are dropped, with a note. Real homologs stay, however remote."""

import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contactscope.model.homologs import AlignmentSource
from contactscope.pipeline import freshness
from contactscope.pipeline import homologs as finder_module
from contactscope.pipeline.homologs import HomologFinder
from contactscope.runtime.job import Job
from tests.support.complex_samples import PAIR, SEQUENCES, START
from tests.support.samples import TRYPSIN, mutated, random_sequence, write_lines

QUERY = TRYPSIN.sequence


def family(founder, rows, share=0.5, seed=0):
    return [mutated(founder, share, 1000 * seed + row) for row in range(rows)]


def shifted(rows, shift):
    return [("-" * shift + row + "-" * -shift)[max(-shift, 0) :][: len(row)] for row in rows]


def find(folder, rows, target=TRYPSIN):
    file = write_lines(folder / "x.aln", [target.sequence, *rows])
    found = HomologFinder().find(target, AlignmentSource(alignment=str(file)), Job())
    return [found.alignment.row(row) for row in range(1, found.alignment.rows)], " ".join(found.notes)


def test_another_family_is_dropped_and_the_query_s_own_is_kept(tmp_path):
    seen = Counter()

    @settings(max_examples=14)
    @given(st.integers(1, 999), st.sampled_from([0, 5, 60, 2000]), st.sampled_from([100, 400]))
    def check(seed, own_rows, foreign_rows):
        own = family(QUERY, own_rows, seed=seed)
        foreign = family(random_sequence(223, seed), foreign_rows, seed=seed + 5)
        rows, notes = find(tmp_path, [*own, *foreign])
        assert rows == own
        assert f"{foreign_rows} of the {own_rows + foreign_rows:,} aligned sequences are of another family" in notes
        seen[own_rows] += 1

    check()
    assert len(seen) == 4


@pytest.mark.parametrize("shift", [1, 2, 3, 4, 5, -1, -4])
@pytest.mark.parametrize("own_rows", [0, 40])
def test_rows_out_of_register_are_dropped_and_their_shift_is_named(tmp_path, shift, own_rows):
    own = family(QUERY, own_rows)
    rows, notes = find(tmp_path, [*own, *shifted(family(QUERY, 40, seed=1), shift)])
    assert rows == own
    assert f"lie {abs(shift)} column" in notes


def test_a_stretch_out_of_register_is_blanked(tmp_path):
    own = family(QUERY, 50)
    rows, notes = find(tmp_path, [row[:140] + row[142:] + "--" for row in own])
    assert [row[:135] for row in rows] == [row[:135] for row in own]
    assert {row[145:218] for row in rows} == {"-" * 73}
    assert "out of register" in notes


def test_homologs_too_remote_to_recognise_one_by_one_are_kept(tmp_path):
    remote = family(QUERY, 300, share=0.95)
    assert find(tmp_path, remote) == (remote, "")
    assert find(tmp_path, [*remote, *family(random_sequence(223, 1), 100, seed=2)])[0] == remote


def test_remote_homologs_of_one_domain_are_kept_beside_close_ones_of_another(tmp_path):
    close = [row[:110].ljust(223, "-") for row in family(QUERY, 200)]
    remote = [row[110:].rjust(223, "-") for row in family(QUERY, 200, share=0.92)]
    assert find(tmp_path, [*close, *remote])[0] == [*close, *remote]


def test_each_chain_of_a_complex_is_judged_alone(tmp_path):
    own = family(SEQUENCES[0], 50, 0.4)
    foreign = family(random_sequence(len(SEQUENCES[1]), 3), 50, 0.4)
    rows, notes = find(tmp_path, list(map(str.__add__, own, foreign)), PAIR)
    assert rows == [row.ljust(len(PAIR), "-") for row in own]
    assert notes.startswith("Chain B: 50 of the 50 aligned")
    assert len(own[0]) == START


def test_an_alignment_that_an_earlier_release_let_through_is_not_reused(run, files, monkeypatch):
    lines = files.a3m.read_text().splitlines()
    foreign = [line for row in family(random_sequence(56, 5), 100, 0.3) for line in (">x", row)]
    write_lines(files.a3m, [*lines, *foreign])
    command = ["align", files.fasta, "--alignment", files.a3m, "--out", files.out]
    with monkeypatch.context() as earlier:
        earlier.setattr(finder_module, "without_misfits", lambda homologs, _: homologs)
        earlier.setattr("contactscope.pipeline.fingerprints.ALIGNMENT_REVISION", freshness.ALIGNMENT_REVISION - 1)
        assert run(*command)[0] == 0
    status, _, message = run(*command)
    assert status == 2
    assert "the alignment has changed" in message
    assert run(*command, "--overwrite")[0] == 0
    assert json.loads((files.result / "run.json").read_text())["alignment"]["rows"] == 300
