"""Every format of restraints gives the same list, however it was saved."""

import gemmi
import pytest
from hypothesis import given
from hypothesis import strategies as st

from contactscope.formats.kinds import Kind, kind_of
from contactscope.formats.restraints.reading import RestraintChoices, RestraintFile
from contactscope.model.hydrogens import atoms_named
from contactscope.model.restraints import Copies
from contactscope.model.target import Target, TargetChain
from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job
from tests.support.evidence import LINKS, write_links
from tests.support.samples import TRYPSIN, damage, random_sequence, write_lines


def name(number):
    return gemmi.expand_one_letter(TRYPSIN.sequence[number - 1], gemmi.ResidueKind.AA)


def upl(limits):
    return ["# limits", *(f"{i:4} {name(i)} HA {j:4} {name(j)} N {upper:6.2f} #peak 1" for i, j, upper in limits)]


def tbl(limits):
    return [f"ASSI (resid {i} and name HA) ! note\n (name N and resi {j}) {upper - 1} 9 1" for i, j, upper in limits]


def star(category, tags, limits):
    rows = [f"{k} A {i} {name(i)} HA A {j} {name(j)} N {upper} $list" for k, (i, j, upper) in enumerate(limits)]
    kind = "_nef_distance_restraint_list.sf_category" if "nef" in category else "_Entry.Sf_category"
    return [
        "data_x",
        "save_list",
        f"{kind} x",
        "loop_",
        *(f"{category}.{tag}" for tag in tags),
        *rows,
        "stop_",
        "save_",
    ]


def nef(limits):
    ends = [f"{tag}_{end}" for end in "12" for tag in ("chain_code", "sequence_code", "residue_name", "atom_name")]
    return star("_nef_distance_restraint", ["restraint_id", *ends, "upper_limit", "note"], limits)


def nmr_star(limits):
    ends = [f"{tag}_ID_{end}" for end in "12" for tag in ("Auth_asym", "Auth_seq", "Comp", "Atom")]
    return star("_Gen_dist_constraint", ["ID", *ends, "Distance_upper_bound_val", "Details"], limits)


def placed(path, target=TRYPSIN, notes=None, **choices):
    job = Job() if notes is None else Job(on_note=notes.append)
    return RestraintFile(path).placed_on(target, RestraintChoices(**choices), job)


def numbers(restraints):
    return [[(own.first + 1, own.second + 1) for own in restraint.assignments] for restraint in restraints.restraints]


RESIDUES = st.sampled_from([number for number, letter in enumerate(TRYPSIN.sequence, 1) if letter != "G"])
LIMITS = st.lists(st.tuples(RESIDUES, RESIDUES, st.sampled_from([2.5, 4.0, 5.75])), min_size=1, max_size=6)
WRITERS = st.sampled_from([upl, tbl, nef, nmr_star])


@given(LIMITS, WRITERS, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.sampled_from(["\n", "\r\n", "\r"]))
def test_nmr_formats_agree(tmp_path_factory, limits, writer, encoding, newline):
    path = tmp_path_factory.mktemp("nmr") / "limits.txt"
    path.write_text("\n".join(writer(limits)), encoding, newline=newline)
    assert kind_of(path) == Kind.RESTRAINTS
    restraints = placed(path)
    assert numbers(restraints) == [[(i, j)] for i, j, _ in limits]
    assert [restraint.upper for restraint in restraints.restraints] == [upper for *_, upper in limits]


@given(WRITERS, damage(["", "(", ")", " or ", "\n", "-", "x", "1e99", "nan", "'", "{", ","]))
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, writer, damaged):
    path = tmp_path_factory.mktemp("nmr") / "limits.txt"
    path.write_text(damaged("\n".join(writer([(1, 30, 4.0), (9, 60, 5.0), (13, 90, 5.0)]))), "utf-8")
    try:
        assert 1 <= len(placed(path).restraints) <= 3
    except InputError as error:
        assert "limits.txt" in str(error)


def test_scored_pairs_between_chains_named_like_atoms_are_no_limits(tmp_path):
    assert (
        kind_of(write_lines(tmp_path / "pairs.txt", ["1 ILE C 30 ALA H 0.93", "2 VAL C 9 ALA H 0.5"])) == Kind.CONTACTS
    )


def test_ambiguous_assignments_stay_one_restraint(tmp_path):
    cyana = write_lines(tmp_path / "a.upl", ["1 ILE QD1 2 VAL QQG 5.0", "1 ILE QD1 5 TYR QD 0.00", "2 VAL H 5 TYR H 4"])
    xplor = write_lines(
        tmp_path / "a.tbl",
        [
            "assign (resid 1 and name HD1#) ((resid 2 and name HG*) or (resid 5 and name HD#)) 4 2 1",
            "assign (resid 1 and name C) (resid 2 and name N) (resid 2 and name CA) (resid 2 and name C) 1 -60 20 2",
            'assign {7} (segid "  " and resid 2 and name HN) (resid 5 and name HN) 3 1 1 peak 7',
        ],
    )
    assert numbers(placed(cyana)) == numbers(placed(xplor)) == [[(1, 2), (1, 5)], [(2, 5)]]


@pytest.mark.parametrize(
    ("letter", "names", "atoms"),
    [
        ("L", ["QQD", "HD*", "HD%", "HDx%"], "HD11 HD12 HD13 HD21 HD22 HD23"),
        ("L", ["QD1", "MD1", "HD1#", "HD1%"], "HD11 HD12 HD13"),
        ("S", ["QB", "HB#", "HBx"], "HB2 HB3"),
        ("S", ["HB1", "HB3"], "HB3"),
        ("F", ["QR"], "HD1 HD2 HE1 HE2 HZ"),
        ("P", ["HN", "H"], ""),
    ],
)
def test_each_program_names_the_same_hydrogens(letter, names, atoms):
    assert {" ".join(atoms_named(letter, name)) for name in names} == {atoms}


def test_tables_of_cross_links(tmp_path):
    lines = [
        "Protein1;PepPos1;LinkPos1;Protein2;PepPos2;LinkPos2;Decoy 1;Crosslinker",
        "t;40;4;t;60;10;false;DSG",
        "t;60;10;t;40;4;false;DSG",  # the same again
        "t;40;4;;;;false;DSG",  # a mono-link
        "t;85;5;;;7;false;DSG",  # a loop
        "t;40;4;t;120;6;true;DSG",
        '"t;t";"40;120";4;t;200;1;false;DSG',
    ]
    restraints = placed(write_lines(tmp_path / "links.csv", lines))
    assert numbers(restraints) == [[(69, 43)], [(89, 91)], [(43, 200), (123, 200)]]
    assert {restraint.upper for restraint in restraints.restraints} == {26}
    assert {restraint.upper for restraint in placed(tmp_path / "links.csv", bound=12).restraints} == {12}


def test_lysines_tell_the_chain_and_the_numbering(tmp_path):
    target = Target.joined("pair", "", [TargetChain("A", random_sequence(230, 1)), TargetChain("B", TRYPSIN.sequence)])
    notes = []
    restraints = placed(write_links(tmp_path / "links.csv", offset=23), target, notes, bound=30)
    assert numbers(restraints) == [[(i + 230, j + 230)] for i, j in LINKS]
    assert "taken as chain B" in notes[0]
    assert "-23" in notes[1]

    few = write_links(tmp_path / "few.csv", [(1, 9)])
    with pytest.raises(InputError, match="No chain of pair was recognised as sp"):
        placed(few, target)
    assert numbers(placed(few, target, chains={"P00760": "B"})) == [[(231, 239)]]


def test_another_proteins_restraints_are_refused(tmp_path):
    path = write_lines(tmp_path / "a.upl", upl([(1, 30, 4.0), (9, 60, 5.0), (13, 90, 5.0)]))
    with pytest.raises(InputError, match=r"does not fit other: it has I1 in the place of"):
        placed(path, Target.single("other", "", random_sequence(100, 0)))


def test_segments_that_are_copies_of_one_chain(tmp_path):
    ends = [("A", "A"), ("A", "B")]
    lines = [f"assign (segid {a} and resid 1 and name CA) (segid {b} and resid 9 and name CA) 5 1 1" for a, b in ends]
    lines += [
        f"assign (segid B and resid {n} and name CZ) (segid B and resid 1 and name CD1) 5 1 1" for n in (5, 14, 22)
    ]
    restraints = placed(write_lines(tmp_path / "dimer.tbl", lines), chains={"B": "A"}).restraints
    assert [restraint.assignments[0].copies for restraint in restraints[:2]] == [Copies.AS_PLACED, Copies.DIFFERENT]
