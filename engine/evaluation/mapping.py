"""Places a structure's residues on the sequence."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise as consecutive

import numpy as np

from engine.model import pairwise
from engine.model.contact_map import ContactMap
from engine.model.geometry import CA, CB, CONTACT_DISTANCE, distance_matrix
from engine.model.structure import Chain, Structure
from engine.runtime.errors import InputError

_BROKEN_CHAIN = 4.3  # ångströms between consecutive CA atoms


@dataclass(frozen=True, eq=False)
class MappedChain:
    """A structure's chain, placed on the target's sequence."""

    structure: Structure
    chain: Chain
    residues: np.ndarray
    """(L,) the chain's residue at each position of the sequence, or -1."""
    mapped_by: str
    """"residue numbers" or "alignment"."""

    @cached_property
    def resolved(self) -> np.ndarray:
        """(L,) the positions at which the chain has a residue."""
        return self.residues >= 0

    @cached_property
    def backbone(self) -> np.ndarray:
        """(L, 5, 3), NaN where unresolved."""
        return np.where(self.resolved[:, None, None], self.chain.backbone[self.residues], np.nan)

    @cached_property
    def distances(self) -> np.ndarray:
        """(L, L) between CB atoms; NaN is unknown."""
        return distance_matrix(self.backbone[:, CB])

    def label(self, position: int) -> str:
        """Returns the structure's own name for a position, such as "A:184A"."""
        return (
            f"{self.chain.id}:{self.chain.label(self.residues[position])}" if self.resolved[position] else "unresolved"
        )


def _by_numbers(chain: Chain, length: int) -> np.ndarray | None:
    if chain.insertions.strip() or len(set(chain.numbers.tolist())) < len(chain.numbers):
        return None
    return np.where((chain.numbers >= 1) & (chain.numbers <= length), chain.numbers - 1, -1)


def _by_alignment(sequence: str, chain: Chain) -> np.ndarray:
    """Letters alone can put a gap one residue off, so each unbroken piece is then placed whole where it fits."""
    positions = pairwise.align(sequence, chain.sequence)
    steps = np.linalg.norm(np.diff(chain.backbone[:, CA], axis=0), axis=1)
    free_from = 0
    for start, stop in consecutive([0, *np.flatnonzero(steps > _BROKEN_CHAIN) + 1, len(positions)]):
        placed = np.flatnonzero(positions[start:stop] >= 0)
        starts, votes = np.unique(positions[start:stop][placed] - placed, return_counts=True)
        nearby = [sequence.find(chain.sequence[start:stop], free_from)] if stop - start >= 3 else []
        following = positions[stop:][positions[stop:] >= 0]
        for first in [*starts[np.argsort(-votes)].tolist(), *nearby]:
            in_order = first >= free_from and (len(following) < 4 or first + stop - start <= following[3])
            if in_order and sequence.startswith(chain.sequence[start:stop], first):
                positions[start:stop] = first + np.arange(stop - start)
                break
        positions[start:stop][positions[start:stop] < free_from] = -1
        free_from = max(free_from, positions[start:stop].max() + 1)
    return positions


def _placed(structure: Structure, chain: Chain, positions: np.ndarray, length: int, mapped_by: str) -> MappedChain:
    residues = np.full(length, -1)
    residues[positions[positions >= 0]] = np.flatnonzero(positions >= 0)
    return MappedChain(structure, chain, residues, mapped_by)


def _chains(structure: Structure, chain_id: str | None) -> list[Chain]:
    chains = [chain for chain in structure.chains if chain_id in (None, chain.id)]
    if not chains:
        names = ", ".join(f"“{chain.id}”" for chain in structure.chains)
        raise InputError(f"{structure.name} has no protein chain “{chain_id}”. It has {names}.")
    return chains


def matching_chains(structure: Structure, sequence: str, chain_id: str | None = None) -> list[MappedChain]:
    """Returns every chain that is this protein, the most complete first."""
    found = []
    for chain in _chains(structure, chain_id):
        ways = {"residue numbers": _by_numbers(chain, len(sequence)), "alignment": _by_alignment(sequence, chain)}
        fits = [
            (pairwise.agreement(sequence, chain.sequence, positions)[0], way, positions)
            for way, positions in ways.items()
            if positions is not None and pairwise.same_protein(sequence, chain.sequence, positions)
        ]
        if fits:
            same, way, positions = max(fits, key=lambda fit: fit[0])
            found.append((same, _placed(structure, chain, positions, len(sequence), way)))
    return [native for _, native in sorted(found, key=lambda entry: -entry[0])]


def map_structure(structure: Structure, sequence: str, chain_id: str | None = None) -> MappedChain:
    """Returns the chosen chain, or the one that matches best, placed on the sequence. Refuses another protein."""
    chain_id = next(iter(structure.mapped_chains), None) if chain_id is None else chain_id
    found = matching_chains(structure, sequence, chain_id)
    if not found:
        which = "no chain matches" if chain_id is None else f"chain {chain_id} does not match"
        raise InputError(f"{structure.name} is a structure of another protein: {which} the sequence. Check the file.")
    return found[0]


def map_own_model(model: Structure, length: int) -> MappedChain:
    """Returns one of a record's own models, placed on its sequence of this length."""
    (chain,) = model.chains
    return _placed(model, chain, chain.numbers - 1, length, "residue numbers")


def _fits_better_shifted(native: MappedChain, pairs: np.ndarray) -> bool:
    """Whether the best predictions are clearly contacts of the structure once all its numbers are moved."""
    length, pairs = len(native.residues), pairs[: native.resolved.sum()]
    contact = np.pad(native.distances < CONTACT_DISTANCE, (0, 1))
    moved = (pairs.T[:, None] + np.arange(-length, length)[:, None]).clip(-1, length)
    hits = contact[*moved].sum(1)
    return bool(hits.max() > max(1.2 * hits[length] + 3, 0.3 * len(pairs)))


def map_by_numbers(structure: Structure, prediction: ContactMap, chain_id: str | None = None) -> MappedChain:
    """For a prediction that names no sequence. Refuses numbering that does not look like the prediction's."""
    first, *others = _chains(structure, chain_id)
    if any(
        not pairwise.same_protein(first.sequence, each.sequence, _by_alignment(first.sequence, each)) for each in others
    ):
        raise InputError(
            f"{structure.name} has different proteins, and the prediction names no sequence. Give --sequence."
        )
    length = max(prediction.length, int(first.numbers.max()))
    positions = _by_numbers(first, length)
    if positions is not None and (positions >= 0).all() and length <= 1.25 * prediction.length + 3:
        native = _placed(structure, first, positions, length, "residue numbers")
        if not _fits_better_shifted(native, prediction.pairs[prediction.ranks("all")]):
            return native
    raise InputError(
        f"The prediction names no sequence, and the numbering of {structure.name} "
        f"({first.label(0)} to {first.label(-1)}) does not look like its own. Give --sequence."
    )
