import numpy as np
import pytest

from contactscope.folding.backbone import Conformation, build_chains, main_chain
from contactscope.folding.metal_sites import metal_cysteines
from contactscope.folding.packing import Packing, build_atoms, pack
from contactscope.folding.relaxation import AllAtoms, add_side_chains
from contactscope.model.alphabet import AMINO_ACIDS, encode
from contactscope.model.geometry import CA, CB, C, N, angle, dihedral
from contactscope.model.side_chains import SG, atom_names, chi_angles, disulfides
from contactscope.runtime.job import Job
from lab.benchmark.atoms import allowed_torsions, overlaps
from tests.support.samples import CHAIN

CODES = encode(CHAIN.sequence)


def placed(sequence, chain):
    model = Conformation(sequence)
    model.place(main_chain(chain))
    return model


@pytest.mark.parametrize("seed", range(3))
def test_side_chains_have_the_angles_asked_for_and_every_named_atom(seed):
    rng = np.random.default_rng(seed)
    sequence = AMINO_ACIDS + "X"
    chis = rng.uniform(-3, 3, (21, 4))
    backbone = placed(sequence, build_chains(rng.uniform(-3, 3, (1, 21, 2)))[0]).sites
    atoms = build_atoms(backbone, encode(sequence), chis)
    measured = chi_angles(atoms, encode(sequence))
    assert np.isfinite(measured).sum() == 39
    np.testing.assert_allclose(measured[np.isfinite(measured)], chis[np.isfinite(measured)], atol=1e-4)
    assert np.isfinite(atoms[..., 0]).sum(1).tolist() == [max(5, len(atom_names(letter))) for letter in sequence]


def test_a_crystals_side_chains_are_rebuilt_from_their_angles():
    rebuilt = build_atoms(CHAIN.backbone, CODES, chi_angles(CHAIN.atoms, CODES))
    errors = np.linalg.norm(rebuilt - CHAIN.atoms, axis=-1)[:, SG:]
    assert np.isfinite(errors).sum() > 500
    assert np.nanmean(errors) < 0.12


def test_trypsins_side_chains_and_disulfides_are_found_from_its_backbone():
    atoms = add_side_chains(CHAIN.backbone, CHAIN.sequence, (0,), Job())
    errors = (chi_angles(atoms, CODES) - chi_angles(CHAIN.atoms, CODES))[:, 0]
    assert (np.cos(errors[np.isfinite(errors)]) > np.cos(np.radians(40))).mean() > 0.8
    assert np.linalg.norm(atoms[:, CA] - CHAIN.backbone[:, CA], axis=1).mean() < 0.3
    bonds = disulfides(atoms, CHAIN.sequence)
    assert len(bonds) == 6
    assert bonds.tolist() == disulfides(CHAIN.atoms, CHAIN.sequence).tolist()
    first, second = atoms[bonds.T]
    np.testing.assert_allclose(np.linalg.norm(first[:, SG] - second[:, SG], axis=1), 2.04, atol=0.08)
    np.testing.assert_allclose(np.degrees(angle(first[:, CB], first[:, SG], second[:, SG])), 104, atol=10)
    prolines = atoms[np.array(list(CHAIN.sequence)) == "P"]
    np.testing.assert_allclose(np.linalg.norm(prolines[:, N] - prolines[:, 6], axis=1), 1.47, atol=0.06)
    assert overlaps(atoms, CHAIN.sequence) == 0


def test_the_checks_of_overlaps_and_torsions_can_fail():
    rng = np.random.default_rng(0)
    assert overlaps(CHAIN.atoms, CHAIN.sequence) == 0
    assert overlaps(build_atoms(CHAIN.backbone, CODES, rng.uniform(-3, 3, (223, 4))), CHAIN.sequence) > 50
    assert allowed_torsions(CHAIN.backbone, CHAIN.sequence).mean() > 0.99
    assert allowed_torsions(build_chains(rng.uniform(-3.1, 3.1, (1, 223, 2)))[0], CHAIN.sequence).mean() < 0.6


@pytest.mark.parametrize(("degrees", "stays_cis"), [(130, True), (50, False)])
def test_relaxing_flattens_a_peptide_without_turning_it_over(degrees, stays_cis):
    sequence = "AAAPAA"
    (chain,) = build_chains(np.radians([[[-80, 150]] * 6]))
    axis = (chain[3, N] - chain[2, C]) / np.linalg.norm(chain[3, N] - chain[2, C])
    arms = chain[3:] - chain[3, N]
    turn = np.radians(degrees)
    along = (arms @ axis)[..., None] * axis
    chain[3:] = chain[3, N] + along + np.cos(turn) * (arms - along) + np.sin(turn) * np.cross(axis, arms)
    backbone = placed(sequence, chain).backbone
    for _ in range(3):
        backbone = add_side_chains(backbone, sequence, (0,), Job())[:, :SG]
    omega = np.degrees(abs(dihedral(backbone[2, CA], backbone[2, C], backbone[3, N], backbone[3, CA])))
    assert omega < 15 if stays_cis else omega > 165


def test_the_gradient_of_all_atoms_agrees_with_finite_differences():
    rng = np.random.default_rng(0)
    sequence = "WCRYLKFCME"
    chain = main_chain(build_chains(np.radians([[[-60, -45]] * 10]))[0])
    model = placed(sequence, chain)
    term = AllAtoms(sequence, (0,), Packing(rng.uniform(-3, 3, (10, 4)), np.array([[1, 7]])))
    term.stiffness = 5.0
    term.chis[..., 0] += 0.1
    term.find_neighbours(model)
    term(model)
    gradients = model.chain_gradient().copy(), term.chi_gradient.copy()
    for variables, gradient in zip((chain, term.chis), gradients, strict=True):
        for _ in range(10):
            step = 1e-6 * rng.normal(size=variables.shape)
            energies = []
            for move in (step, -2 * step, step):
                variables += move
                model.place(chain)
                energies.append(term(model))
            assert (energies[0] - energies[1]) / 2e-6 == pytest.approx((gradient * step).sum() / 1e-6, rel=1e-3)


def site(ligands, radius):
    """A sequence with these letters by position, and a backbone whose other CB atoms are far from their tetrahedron."""
    backbone = 30.0 + np.arange(60)[:, None, None] * np.full((5, 3), 10.0)
    corners = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]) / np.sqrt(3)
    backbone[list(ligands), CB] = corners * radius
    return backbone, encode("".join(ligands.get(position, "A") for position in range(60)))


@pytest.mark.parametrize(
    ("ligands", "radius", "holds_metal"),
    [
        ({5: "C", 8: "C", 38: "C", 41: "C"}, 3.3, True),
        ({5: "C", 10: "C", 23: "H", 27: "H"}, 3.8, True),
        ({5: "C", 8: "C", 13: "H", 18: "C"}, 3.4, True),
        ({7: "C", 10: "C", 13: "C", 44: "C"}, 4.8, True),
        ({5: "C", 19: "C", 33: "C", 50: "C"}, 3.3, False),
        ({13: "C", 15: "H", 30: "C", 32: "C"}, 3.4, False),
        ({5: "C", 8: "C", 38: "C", 41: "C"}, 9.0, False),
    ],
    ids=["rubredoxin", "zinc finger", "zinc knuckle", "Fe4S4", "stacked disulfides", "EGF", "two thioredoxins"],
)
def test_a_metal_s_cysteines_are_told_from_disulfides(ligands, radius, holds_metal):
    cysteines = [position for position, letter in ligands.items() if letter == "C"]
    assert np.flatnonzero(metal_cysteines(*site(ligands, radius))).tolist() == cysteines * holds_metal


def test_cysteines_that_hold_a_metal_are_not_bonded(monkeypatch):
    codes = encode(CHAIN.sequence)
    (first, *others) = disulfides(CHAIN.atoms, CHAIN.sequence).tolist()
    monkeypatch.setattr(
        "contactscope.folding.packing.metal_cysteines", lambda *_: np.isin(np.arange(len(codes)), first)
    )
    assert sorted(pack(CHAIN.backbone, codes).disulfides.tolist()) == others
