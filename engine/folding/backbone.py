"""One backbone as the energy terms see it.

The free variables are the main chain, (L, 3, 3): N, CA and C. All else follows from it, which makes every residue an
L-amino acid. Terms read `sites`, (L, 9, 3): the five atoms, the direction from N to its hydrogen, and the three axes of
`geometry.frames`.
"""

from collections.abc import Sequence

import numpy as np

from contactscope.folding.vectors import at, cross, dot, kernel, minus, plus, push, put, through_unit, times, unit
from contactscope.model.geometry import ATOMS, CA, CB, CB_COEFFICIENTS, C, N, O

MAIN_CHAIN_ATOMS = 3
AMIDE = len(ATOMS)
ALONG, UP, ACROSS = AMIDE + 1, AMIDE + 2, AMIDE + 3
SITES = ACROSS + 1

# Ideal geometry, from Engh & Huber (1991).
BONDS = np.array([1.458, 1.525, 1.329])
"""N-CA, CA-C and C-N, in ångströms."""
ANGLES = np.radians([111.2, 116.2, 121.7])
"""At CA, C and N."""
CARBONYL_BOND = 1.231
_CB_COEFFICIENTS = {"G": (0, 0, 0), "P": (-0.6223, 0.4544, -0.5322)}  # proline's ring draws its CB towards N
_NEIGHBOUR_DISTANCE = 11.5  # ångströms between CB atoms


@kernel
def _place_sites(chain: np.ndarray, cb_coefficients: np.ndarray, joins_next: np.ndarray, sites: np.ndarray) -> None:
    for i in range(len(chain)):
        n, ca, c = at(chain, i, N), at(chain, i, CA), at(chain, i, C)
        n_to_ca, ca_to_c = minus(ca, n), minus(c, ca)
        normal = cross(n_to_ca, ca_to_c)
        put(sites, i, N, n)
        put(sites, i, CA, ca)
        put(sites, i, C, c)
        put(sites, i, CB, ca)
        push(sites, i, CB, normal, cb_coefficients[i, 0])
        push(sites, i, CB, n_to_ca, cb_coefficients[i, 1])
        push(sites, i, CB, ca_to_c, cb_coefficients[i, 2])

        # O and H lie on the bisectors at C and N. A chain's last residue has no next N, so its own N-CA stands in.
        next_n_to_c = minus(c, at(chain, i + 1, N)) if joins_next[i] else minus(n, ca)
        put(sites, i, O, plus(c, times(unit(plus(unit(ca_to_c), unit(next_n_to_c))), CARBONYL_BOND)))
        if joins_next[i]:
            next_ca_to_n = minus(at(chain, i + 1, N), at(chain, i + 1, CA))
            put(sites, i + 1, AMIDE, unit(minus(unit(next_ca_to_n), unit(next_n_to_c))))

        in_plane = plus(times(n_to_ca, CB_COEFFICIENTS[1]), times(ca_to_c, CB_COEFFICIENTS[2]))
        side = plus(times(normal, CB_COEFFICIENTS[0]), in_plane)
        along = unit(side)
        across = unit(cross(n_to_ca, side))
        put(sites, i, ALONG, along)
        put(sites, i, UP, cross(across, along))
        put(sites, i, ACROSS, across)


@kernel
def _gather_gradient(
    sites: np.ndarray, gradient: np.ndarray, cb_coefficients: np.ndarray, joins_next: np.ndarray
) -> None:
    """Adds the gradient of every other site to that of N, CA and C: the chain rule through `_place_sites`."""
    for i in range(len(sites)):
        n, ca, c = at(sites, i, N), at(sites, i, CA), at(sites, i, C)
        n_to_ca, ca_to_c = minus(ca, n), minus(c, ca)
        in_plane = plus(times(n_to_ca, CB_COEFFICIENTS[1]), times(ca_to_c, CB_COEFFICIENTS[2]))
        side = plus(times(cross(n_to_ca, ca_to_c), CB_COEFFICIENTS[0]), in_plane)

        d_up, d_cb, d_o = at(gradient, i, UP), at(gradient, i, CB), at(gradient, i, O)
        d_along = plus(at(gradient, i, ALONG), cross(d_up, at(sites, i, ACROSS)))
        d_across = through_unit(cross(n_to_ca, side), plus(at(gradient, i, ACROSS), cross(at(sites, i, ALONG), d_up)))
        d_side = plus(through_unit(side, d_along), cross(d_across, n_to_ca))
        d_normal = plus(times(d_side, CB_COEFFICIENTS[0]), times(d_cb, cb_coefficients[i, 0]))
        d_n_to_ca = plus(times(d_side, CB_COEFFICIENTS[1]), times(d_cb, cb_coefficients[i, 1]))
        d_n_to_ca = plus(d_n_to_ca, plus(cross(side, d_across), cross(ca_to_c, d_normal)))
        d_ca_to_c = plus(times(d_side, CB_COEFFICIENTS[2]), times(d_cb, cb_coefficients[i, 2]))
        d_ca_to_c = plus(d_ca_to_c, cross(d_normal, n_to_ca))

        next_n_to_c = minus(c, at(sites, i + 1, N)) if joins_next[i] else minus(n, ca)
        d_bisector = through_unit(plus(unit(ca_to_c), unit(next_n_to_c)), times(d_o, CARBONYL_BOND))
        d_ca_to_c = plus(d_ca_to_c, through_unit(ca_to_c, d_bisector))
        if joins_next[i]:
            next_ca_to_n = minus(at(sites, i + 1, N), at(sites, i + 1, CA))
            d_amide = through_unit(minus(unit(next_ca_to_n), unit(next_n_to_c)), at(gradient, i + 1, AMIDE))
            d_peptide = through_unit(next_n_to_c, minus(d_bisector, d_amide))
            d_next = through_unit(next_ca_to_n, d_amide)
            push(gradient, i, C, d_peptide, 1.0)
            push(gradient, i + 1, N, minus(d_next, d_peptide), 1.0)
            push(gradient, i + 1, CA, d_next, -1.0)
        else:
            d_n_to_ca = minus(d_n_to_ca, through_unit(next_n_to_c, d_bisector))
        push(gradient, i, N, d_n_to_ca, -1.0)
        push(gradient, i, CA, plus(d_cb, minus(d_n_to_ca, d_ca_to_c)), 1.0)
        push(gradient, i, C, plus(d_o, d_ca_to_c), 1.0)


@kernel
def _neighbours(sites: np.ndarray) -> np.ndarray:
    found = [0 for _ in range(0)]
    for i in range(len(sites)):
        for j in range(i + 1, len(sites)):
            between = minus(at(sites, j, CB), at(sites, i, CB))
            if dot(between, between) < _NEIGHBOUR_DISTANCE**2:
                found.append(i)
                found.append(j)
    return np.array(found).reshape(-1, 2)


class Conformation:
    """One model's sites, and the energy's gradient with respect to them, to which each term adds its own."""

    def __init__(self, sequence: str, chain_starts: Sequence[int] = (0,)) -> None:
        self.sites, self.gradient = np.zeros((2, len(sequence), SITES, 3))
        self.joins_next = ~np.isin(np.arange(1, len(sequence) + 1), [*chain_starts, len(sequence)])
        """(L,) False for the last residue of each chain."""
        self.neighbours = np.zeros((0, 2), np.int64)
        """(count, 2) the pairs of residues, i < j, that were near each other at the last `find_neighbours`."""
        self._cb_coefficients = np.array([_CB_COEFFICIENTS.get(letter, CB_COEFFICIENTS) for letter in sequence], float)

    @property
    def backbone(self) -> np.ndarray:
        """(L, 5, 3), a copy of the atoms."""
        return self.sites[:, :AMIDE].astype(np.float32)

    def place(self, chain: np.ndarray) -> None:
        """Builds the sites on an (L, 3, 3) main chain, and clears the gradient."""
        _place_sites(chain, self._cb_coefficients, self.joins_next, self.sites)
        self.gradient.fill(0)

    def find_neighbours(self) -> None:
        """Renews `neighbours`."""
        self.neighbours = _neighbours(self.sites)

    def chain_gradient(self) -> np.ndarray:
        """Returns (L, 3, 3) the gradient with respect to the main chain. Call it once, after the last term."""
        _gather_gradient(self.sites, self.gradient, self._cb_coefficients, self.joins_next)
        return self.gradient[:, :MAIN_CHAIN_ATOMS]


def main_chain(backbone: np.ndarray) -> np.ndarray:
    """Returns (L, 3, 3) a copy of N, CA and C, as the kernels take them."""
    return np.array(backbone[:, :MAIN_CHAIN_ATOMS], float, order="C")


def build_chains(torsions: np.ndarray) -> np.ndarray:
    """Returns ideal main chains, (models, L, 3, 3), with trans peptides and (models, L, 2) phi and psi in radians."""
    models, length, _ = torsions.shape
    omega = np.full((models, length, 1), np.pi)
    dihedrals = np.concatenate([torsions, omega], -1).reshape(models, -1)
    frame = np.tile(np.eye(3), (models, 1, 1))
    points = [np.zeros((models, 3))]
    for bond in range(MAIN_CHAIN_ATOMS * length - 1):
        forward, up, side = frame.transpose(1, 0, 2)
        points.append(points[-1] + BONDS[bond % MAIN_CHAIN_ATOMS] * forward)
        up, side = _rotated(up, side, dihedrals[:, bond, None])
        forward, up = _rotated(forward, up, np.pi - ANGLES[bond % MAIN_CHAIN_ATOMS])
        frame = np.stack([forward, up, side], 1)
    return np.stack(points, 1).reshape(models, length, MAIN_CHAIN_ATOMS, 3)


def _rotated(first: np.ndarray, second: np.ndarray, angle: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns two perpendicular axes turned in their plane, from the first towards the second."""
    cos, sin = np.cos(angle), np.sin(angle)
    return cos * first + sin * second, cos * second - sin * first
