"""A model of a complex gets one score, however its chains and the native's are named, ordered, joined or stated."""

from itertools import permutations, product

import gemmi
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from contactscope.evaluation.complexes import map_target
from contactscope.evaluation.dockq import DockingJudge
from contactscope.evaluation.matching import match_structures
from contactscope.formats.structures.reading import read_members, read_structure
from contactscope.model.geometry import CA, CB
from contactscope.model.side_chains import atom_names
from tests.support.complex_samples import (
    BACKBONE,
    DISTANCES,
    FIRST,
    NATIVE_LINES,
    PAIR,
    SECOND,
    SEQUENCES,
    START,
    assembly_lines,
    docking_scores,
)
from tests.support.samples import CHAIN, as_mmcif, atom_lines, write_lines

THIRD = range(104, 150)
STILL = np.eye(3, 4)


def full_lines(stretch, chain="A", first=1, operator=STILL, mutated=()):
    """PDB lines with every heavy atom of a stretch of trypsin. The `mutated` positions become alanine."""
    lines = []
    atoms = CHAIN.atoms @ operator[:, :3].T + operator[:, 3]
    for number, position in enumerate(stretch, first):
        letter = "A" if position in mutated else CHAIN.sequence[position]
        residue = gemmi.expand_one_letter(letter, gemmi.ResidueKind.AA)
        for atom, (x, y, z) in zip(atom_names(letter), atoms[position], strict=False):
            if np.isfinite(x):
                lines.append(f"ATOM      1  {atom:<3} {residue}{chain:>2}{number:4}    {x:8.3f}{y:8.3f}{z:8.3f}  1.00")
    return lines


def shift(x=0.0, y=0.0, z=0.0):
    return np.column_stack([np.eye(3), [x, y, z]])


def ring(copies, wobble=0.0, seed=0):
    """The operators of a ring of `FIRST`, whose neighbours touch. `wobble` moves each copy by so many ångströms."""
    centre = CHAIN.backbone[FIRST, CA].mean(0)
    rng = np.random.default_rng(seed)
    radius = 11.5 / np.sin(np.pi / copies)
    turns = Rotation.from_euler("z", np.arange(copies)[:, None] * 2 * np.pi / copies).as_matrix()
    return [np.column_stack([turn, turn @ ([radius, 0, 0] - centre) + rng.normal(0, wobble, 3)]) for turn in turns]


def ring_lines(operators, names=None):
    names = names or [f"{first}{second}" for first in "ABCDEFGH" for second in "ABCDEFGH"]
    return [
        line for operator, name in zip(operators, names, strict=False) for line in full_lines(FIRST, name, 1, operator)
    ]


def as_models(*models):
    return [line for number, model in enumerate(models, 1) for line in (f"MODEL     {number:4}", *model, "ENDMDL")]


def test_dockq_is_the_published_one_by_a_count_over_heavy_atoms(judge):
    moved = shift(z=3)
    report = judge(
        [*full_lines(FIRST), *full_lines(SECOND, "B", 1, moved)], [*full_lines(FIRST), *full_lines(SECOND, "B")]
    )

    def least(offset):
        one = CHAIN.atoms[FIRST]
        other = CHAIN.atoms[SECOND] + offset
        return np.nanmin(np.linalg.norm(one[:, None, :, None] - other[None, :, None], axis=-1), (2, 3))

    fnat = (least(moved[:, 3])[least(0) < 5] < 5).mean()
    is_near = least(0) < 10
    native = np.concatenate([CHAIN.backbone[FIRST][is_near.any(1), :CB], CHAIN.backbone[SECOND][is_near.any(0), :CB]])
    model = native + np.where(np.arange(len(native))[:, None, None] < is_near.any(1).sum(), 0, moved[:, 3])
    native, model = (each.reshape(-1, 3) - each.mean((0, 1)) for each in (native, model))
    irmsd = Rotation.align_vectors(native, model)[1] / np.sqrt(len(native))
    assert 0.2 < fnat < 0.9
    assert (report["fnat"], report["irmsd"], report["lrmsd"]) == pytest.approx((fnat, irmsd, 3), abs=2e-3)
    assert report["dockq"] == pytest.approx(
        (fnat + 1 / (1 + (irmsd / 1.5) ** 2) + 1 / (1 + (3 / 8.5) ** 2)) / 3, abs=1e-3
    )


def test_without_side_chains_contacts_are_between_cb_atoms():
    moved = BACKBONE.copy()
    moved[START:] += [0, 0, 4]
    scores = docking_scores(moved @ Rotation.random(rng=0).as_matrix() + 9)
    kept = np.linalg.norm(moved[:START, None, CB] - moved[START:, CB], axis=-1)[DISTANCES[:START, START:] < 8] < 8
    assert (scores.lrmsd, scores.fnat) == pytest.approx((4, kept.mean()))


@pytest.mark.parametrize("copies", [2, 3, 7, 12, 30])
def test_any_number_of_copies_is_matched_in_any_order(judge, copies):
    operators = ring(copies)
    shuffled = [operators[index] for index in np.random.default_rng(1).permutation(copies)]
    report = judge(ring_lines(shuffled), ring_lines(operators))
    assert (report["L"], report["dockq"], report["tm_score"], report["lddt"]) == (copies * START, 1, 1, 1)


@settings(max_examples=6)
@given(st.integers(0, 100), st.sampled_from([1.0, 3.0, 8.0]))
def test_the_assignment_is_the_best_of_all(tmp_path_factory, seed, wobble):
    folder = tmp_path_factory.mktemp("ring")
    model = read_structure(write_lines(folder / "model.pdb", ring_lines(ring(4, wobble, seed)[::-1])))
    native = read_structure(write_lines(folder / "native.pdb", ring_lines(ring(4, 0.3, seed + 1))))
    match = match_structures(model, native, None, keeps_numbers=False)
    judge = DockingJudge(match.model, match.model.chain_starts)
    every = [judge.scores(order).dockq for order in permutations(match.native.parts)]
    assert every[0] == pytest.approx(max(every), abs=1e-3)
    assert min(every) < every[0] - 0.01


TRIMER = ring(3)
FIRST_COPY = full_lines(FIRST, "A", 1, TRIMER[0])
TURNS = [np.column_stack([operator[:, :3], np.zeros(3)]) for operator in TRIMER]
NATIVE_TRIMERS = {
    "three chains": ring_lines(TRIMER, "ABC"),
    "operators": [*assembly_lines("A", TURNS), *FIRST_COPY],
    "operators, in mmCIF": as_mmcif([*assembly_lines("A", TURNS), *FIRST_COPY]),
    "operators that have been applied already": [*assembly_lines("A, B, C", TURNS), *ring_lines(TRIMER, "ABC")],
    "models": as_models(*(full_lines(FIRST, "A", 1, each) for each in TRIMER)),
    "models, in mmCIF": as_mmcif(as_models(*(full_lines(FIRST, "A", 1, each) for each in TRIMER))),
    "ids of two letters, one of them like a histidine's name": ring_lines(TRIMER, ["AA", "AB", "HA"]),
    "a second assembly in the crystal": [
        *assembly_lines("A, B, C", [0]),
        *ring_lines(TRIMER, "ABC"),
        *full_lines(FIRST, "D", 1, shift(z=15) @ np.vstack([TRIMER[0], [0, 0, 0, 1]])),
    ],
}


@pytest.mark.parametrize("form", NATIVE_TRIMERS)
def test_the_native_s_assembly_is_used_however_it_is_stated(judge, tmp_path, form):
    model = ring_lines([TRIMER[0], TRIMER[2], TRIMER[1]], "XYZ")
    native = NATIVE_TRIMERS[form]
    fasta = write_lines(tmp_path / "trimer.fasta", [">trimer", ":".join([SEQUENCES[0]] * 3)])
    for options in ((), ("--sequence", fasta)):
        report = judge(model, native, *options)
        assert (report["L"], report["dockq"], report["tm_score"]) == (3 * START, 1, 1)


@pytest.mark.parametrize(
    ("form", "chains", "length"),
    [
        ("three chains", "A:B:C", 3),
        ("three chains", "C:A", 2),
        ("operators", "A:A:A", 3),
        ("operators", "A:A*3", 2),
        ("models", "A:A", 2),
        ("models", "A*2:A*3", 2),
        ("ids of two letters, one of them like a histidine's name", "HA:AB", 2),
    ],
)
def test_named_chains_are_taken_from_the_assembly_in_the_best_order(judge, form, chains, length):
    report = judge(ring_lines(TRIMER[::-1], "XYZ"), NATIVE_TRIMERS[form], "--chain", chains)
    assert (report["L"], report["dockq"]) == (length * START, 1)
    if form != "operators" and len(set(chains.split(":"))) == length:
        assert sorted(report["chain"].split(":")) == sorted(chains.split(":"))


@pytest.mark.parametrize("form", [list, as_mmcif])
def test_a_chain_that_the_assembly_moves_is_moved(judge, tmp_path, form):
    header = [*assembly_lines("A", [0]), *assembly_lines("B", [0, -70], opening=False)]
    lines = form([*header, *atom_lines(FIRST, "A", 1), "TER", *atom_lines(SECOND, "B", 1, moved=70)])
    native = map_target(read_structure(write_lines(tmp_path / "x", lines)), PAIR)
    assert native.chain.id == "A:B*2"
    np.testing.assert_allclose(native.distances, DISTANCES, atol=1e-2)
    assert judge(NATIVE_LINES, lines, "--chain", "A:B")["dockq"] == 1
    assert judge(lines, lines)["dockq"] == 1


def test_of_two_copies_the_one_that_the_model_has_is_taken(judge, tmp_path):
    decoy = atom_lines(SECOND, "C", 1, moved=-6)  # it has more contacts with A than the true partner
    fasta = write_lines(tmp_path / "pair.fasta", [">pair", ":".join(SEQUENCES)])
    for model, chains in ((NATIVE_LINES, "A:B"), ([*atom_lines(FIRST, "A", 1), *decoy], "A:C")):
        for options in ((), ("--sequence", fasta)):
            report = judge(model, [*decoy, "TER", *NATIVE_LINES], *options)
            assert (report["chain"], report["dockq"]) == (chains, 1)


def test_a_mutant_is_not_taken_for_its_wild_type_where_the_native_has_both(judge):
    native = [*full_lines(FIRST, "A", 1, TRIMER[0]), *full_lines(FIRST, "B", 1, TRIMER[1], mutated=[30])]
    swapped = [*full_lines(FIRST, "A", 1, TRIMER[1]), *full_lines(FIRST, "B", 1, TRIMER[0], mutated=[30])]
    assert judge(swapped, native)["dockq"] < 0.2
    assert judge(ring_lines(TRIMER[1::-1], "AB"), native)["dockq"] > 0.9


def test_molecules_under_one_id_are_all_scored_and_dock_as_one(judge):
    def antibody(operator, second_id="A"):
        lines = [*full_lines(FIRST), "TER", *full_lines(SECOND, second_id, 501, operator), "TER"]
        return [*lines, *full_lines(THIRD, "B")]

    def least(one, other):
        return np.nanmin(np.linalg.norm(one[:, None, :, None] - other[None, :, None], axis=-1), (2, 3))

    native = CHAIN.atoms[[*FIRST, *SECOND]]
    moved = np.concatenate([CHAIN.atoms[FIRST], CHAIN.atoms[SECOND] + [15, 0, 0]])
    fnat = (least(moved, CHAIN.atoms[THIRD])[least(native, CHAIN.atoms[THIRD]) < 5] < 5).mean()
    for model, options in product((antibody(shift(15)), antibody(shift(15), "H")), ((), ("--chain", "A:B"))):
        report = judge(model, antibody(STILL), *options)
        assert report["L"] == len(FIRST) + len(SECOND) + len(THIRD)
        assert report["fnat"] == pytest.approx(fnat, abs=1e-3)
        assert report["lrmsd"] > 3


@pytest.mark.parametrize("second_start", [START + 1, START + 201], ids=["numbered on", "a jump of 200"])
@pytest.mark.parametrize("kind", ["two proteins", "two copies"])
def test_a_complex_in_one_numbered_chain_is_taken_apart(judge, second_start, kind):
    stretch, operators = (SECOND, [STILL, STILL]) if kind == "two proteins" else (FIRST, TRIMER)
    apart = [*full_lines(FIRST, "A", 1, operators[0]), *full_lines(stretch, "B", 1, operators[1])]
    joined = [*full_lines(FIRST, "A", 1, operators[0]), *full_lines(stretch, "A", second_start, operators[1])]
    for report in (judge(joined, apart), judge(joined, apart, "--chain", "A:B"), judge(apart, joined)):
        assert (report["L"], report["dockq"]) == (START + len(stretch), 1)


def test_chains_that_only_one_of_the_two_has_are_named_and_left_out(judge):
    three = [*full_lines(FIRST), *full_lines(SECOND, "B"), *full_lines(THIRD, "C")]
    two = [*full_lines(SECOND, "P"), *full_lines(FIRST, "Q")]
    for report in (judge(three, two), judge(two, three)):
        assert (report["L"], report["dockq"]) == (len(PAIR), 1)
        assert "“C”" in report["message"]


def test_named_chains_that_the_model_lacks_are_refused(run, tmp_path):
    model = write_lines(tmp_path / "model.pdb", full_lines(FIRST))
    status, _, message = run("evaluate", model, write_lines(tmp_path / "native.pdb", NATIVE_LINES), "--chain", "A:B")
    assert status == 2
    assert "too few chains" in message


@pytest.mark.parametrize("form", [list, as_mmcif])
def test_models_that_lie_on_one_another_are_an_ensemble(judge, tmp_path, form):
    lines = form(as_models(*(full_lines(FIRST, operator=shift(step)) for step in (0, 1)), full_lines(FIRST[:30])))
    members = list(read_members(write_lines(tmp_path / "x", lines)))
    assert [len(chain.sequence) for each in members for chain in each.structure.chains] == [START, START, 30]
    assert [model["tm_score"] for model in judge(lines, full_lines(FIRST))["models"]] == [1, 1, round(30 / START, 4)]
    assert "has 3 models" in judge(full_lines(FIRST), lines)["message"]
    assert judge(lines, full_lines(FIRST), "--model", "3")["tm_score"] == round(30 / START, 4)
