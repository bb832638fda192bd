import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from contactscope.formats.track_table import read_tracks
from contactscope.model.target import Target, TargetChain
from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job
from tests.support.samples import SMALL, write_lines

NUMBERED = SMALL.renumbered([str(number) for number in range(-2, len(SMALL) - 2)])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    values=st.dictionaries(st.integers(0, len(SMALL) - 1), st.integers(-9999, 9999), min_size=1),
    separator=st.sampled_from([",", ";", "\t"]),
    titles=st.sampled_from([("position", "aa"), ("Number", "Residue"), ("resi", "wt")]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_values_land_on_their_residues_however_the_table_was_saved(tmp_path, values, separator, titles, encoding):
    rows = [[*titles, "ΔΔG"]]
    for position, value in values.items():
        number = str(value / 100).replace(".", "," if separator == ";" else ".")
        rows.append([NUMBERED.numbering[position], SMALL.sequence[position], number])
    (tmp_path / "t.csv").write_text("\r\n".join(map(separator.join, rows)), encoding, newline="")
    (track,) = read_tracks(tmp_path / "t.csv", NUMBERED, Job())
    assert track.name == "ΔΔG"
    np.testing.assert_array_equal(track.values, [values.get(place, np.nan) / 100 for place in range(len(SMALL))])


def test_classes_ranges_chains_and_residues_that_the_protein_lacks(tmp_path):
    pair = Target.joined("p", "p", [TargetChain("A", SMALL.sequence[:30]), TargetChain("B", SMALL.sequence[30:])])
    lines = ["chain,residue,role,score", "A,3-5,loop,NA", "B,2,site,1.5", "B,400,site,2"]
    notes = []
    role, score = read_tracks(write_lines(tmp_path / "t.csv", lines), pair, Job(on_note=notes.append))
    assert {place: role.text_at(place) for place in range(56) if role.text_at(place)} == {
        2: "loop",
        3: "loop",
        4: "loop",
        31: "site",
    }
    assert np.flatnonzero(np.isfinite(score.values)).tolist() == [31]
    assert notes == ["1 of the lines in t.csv are for residues that p lacks."]
    with pytest.raises(InputError, match="Add a column “chain”"):
        read_tracks(write_lines(tmp_path / "t.csv", ["position,x", "2,1"]), pair, Job())


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["a,b", "1,2"], "needs a column with the title “position”"),
        (["residue,x", "W1,2"], "line 2: Residue 1 is"),
        (["position,x", "1,2", "1,3"], "several values of “x”"),
        (["position,x", "1,0,5"], "more cells"),
        (["position,x", "900,1"], "has no residue of small"),
        (["position,x", "1,2", "2,3", "3,#DIV/0!"], "“#DIV/0!” among the numbers of “x”"),
        (["position,x", "1,"], "no column of numbers"),
    ],
)
def test_a_table_that_would_be_misread_is_refused(tmp_path, lines, cause):
    with pytest.raises(InputError, match=cause):
        read_tracks(write_lines(tmp_path / "t.csv", lines), SMALL, Job())
