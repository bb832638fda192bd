import gemmi
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from contactscope.evaluation.mapping import map_structure
from contactscope.evaluation.register import map_by_numbers
from contactscope.formats.structures.reading import read_structure
from contactscope.model.structure import Chain, Structure
from contactscope.runtime.errors import InputError
from tests.support.samples import CHAIN, PDB_LINES, STRUCTURE, TRYPSIN, mutated, random_sequence, true_contacts


def shifted(line, by):
    return f"{line[:30]}{float(line[30:38]) + by:8.3f}{line[38:]}"


def renamed(line):
    name = {"MET": "MSE", "HIS": "HID", "CYS": "CYX", "ASP": "ASH"}.get(line[17:20], line[17:20])
    return ("HETATM" if name == "MSE" else line[:6]) + line[6:17] + name + line[20:]


FORMS = {
    "text in columns 73-80": [f"{line[:72]:<72}1F0T{number:4}" for number, line in enumerate(PDB_LINES)],
    "other residue names": [renamed(line) for line in PDB_LINES],
    "alternate locations": [
        f"{shifted(line, by)[:16]}{alt}{shifted(line, by)[17:]}"
        for line in PDB_LINES
        for alt, by in (("A", 0), ("B", 3))
    ],
    "two models": [
        "MODEL        1",
        *PDB_LINES,
        "ENDMDL",
        "MODEL        2",
        *(shifted(line, 5) for line in PDB_LINES),
        "ENDMDL",
    ],
    "another chain first": [*(line[:17] + "ALA Z" + line[22:] for line in PDB_LINES[:400]), "TER", *PDB_LINES],
    "no-break spaces": [line.replace(" ", "\xa0") for line in PDB_LINES],
    "calcium": [*PDB_LINES, "HETATM 9999 CA    CA A 480      10.000  10.000  10.000  1.00 20.00          CA"],
    "negative numbers": [f"{line[:22]}{int(line[22:26]) - 40:4}{line[26:]}" for line in PDB_LINES],
    "mmCIF": gemmi.read_pdb_string("\n".join(line[:66] for line in PDB_LINES))
    .make_mmcif_document()
    .as_string()
    .splitlines(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_atoms(tmp_path, form):
    (tmp_path / "x").write_bytes("\r\n".join(FORMS[form]).encode("utf-8-sig"))
    native = map_structure(read_structure(tmp_path / "x"), TRYPSIN.sequence)
    assert native.chain.id == "A"
    np.testing.assert_allclose(native.backbone, CHAIN.backbone, atol=1e-3)


def part_of_chain(kept, numbers):
    sequence = "".join(TRYPSIN.sequence[each] for each in kept)
    return Structure("part", (Chain("A", sequence, numbers, " " * len(kept), CHAIN.backbone[kept]),))


@given(
    st.lists(st.integers(0, 13), unique=True, max_size=5),
    st.integers(1, 9),
    st.sampled_from(["own", "shifted", "counted"]),
)
def test_unresolved_stretches_are_placed_under_any_numbering(holes, width, numbering):
    kept = np.setdiff1d(np.arange(223), [16 * hole + step for hole in holes for step in range(width)])
    numbers = {"own": kept + 1, "shifted": kept + 500, "counted": np.arange(len(kept)) + 1}[numbering]
    native = map_structure(part_of_chain(kept, numbers), TRYPSIN.sequence)
    assert np.array_equal(np.flatnonzero(native.resolved), kept)
    assert (native.mapped_by == "residue numbers") == np.array_equal(numbers, kept + 1)


def test_insertion_codes_tags_and_point_mutations():
    native = map_structure(STRUCTURE, "MHHHHHH" + mutated(TRYPSIN.sequence, 0.03, 0))
    assert np.array_equal(native.residues[7:], np.arange(223))
    assert [native.label(each) for each in (0, 7, 7 + CHAIN.insertions.index("A"))] == ["unresolved", "A:16", "A:184A"]


@pytest.mark.parametrize(
    "sequence", [random_sequence(223, 0), random_sequence(20, 1), mutated(TRYPSIN.sequence, 0.5, 0)], ids=range(3)
)
def test_another_protein_is_refused(sequence):
    with pytest.raises(InputError, match="another protein"):
        map_structure(STRUCTURE, sequence)


def test_a_missing_chain_and_a_file_without_atoms(tmp_path):
    with pytest.raises(InputError, match="It has “A”"):
        map_structure(STRUCTURE, TRYPSIN.sequence, "Q")
    (tmp_path / "x.pdb").write_text("<html>Not found</html>")
    with pytest.raises(InputError, match="is a web page"):
        read_structure(tmp_path / "x.pdb")
    (tmp_path / "x.pdb").write_text("HETATM    1  O   HOH A   1      10.000  10.000  10.000  1.00 20.00")
    with pytest.raises(InputError, match="no protein atoms"):
        read_structure(tmp_path / "x.pdb")


def test_without_a_sequence_only_plain_numbering_is_trusted():
    kept = np.arange(5, 100)
    prediction = true_contacts(CHAIN.backbone[:100])
    assert map_by_numbers(part_of_chain(kept, kept + 1), prediction).resolved.sum() == 95
    for structure in (STRUCTURE, *(part_of_chain(kept, kept + shift) for shift in (0, 2, 9, 400))):
        with pytest.raises(InputError, match="`sequence`"):
            map_by_numbers(structure, prediction)
