"""The copies of a chain that a structure's biological assembly has."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from contactscope.evaluation.mapping import matching_chains
from contactscope.model.geometry import CA, CB, distances_between
from contactscope.model.mapped_chain import MappedChain
from contactscope.model.structure import Assembly, Chain, Placement, Structure
from contactscope.model.target import spans_of

MOST_COPIES = 24
"""Of a capsid's hundreds, the nearest are taken."""
_SAME_PLACE = 1.0  # ångströms
_TOUCHING = 8.0  # ångströms between CA atoms


def _matrix(placement: Placement) -> np.ndarray:
    return np.vstack([np.reshape(placement.operator, (3, 4)), [0, 0, 0, 1]])


def _moved_points(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def _moved(molecule: MappedChain, matrix: np.ndarray, name: str) -> MappedChain:
    if name == molecule.chain.id:
        return molecule
    chain = molecule.chain.with_atoms(_moved_points(molecule.chain.atoms, matrix))
    ensemble = None if chain.ensemble is None else _moved_points(chain.ensemble, matrix.astype(np.float32))
    return replace(molecule, chain=replace(chain, id=name, ensemble=ensemble))


def _coincide(first: MappedChain, second: MappedChain) -> bool:
    """Returns whether two copies lie on one another, as when a file has both an operator and the copy that it makes."""
    if np.linalg.norm(first.chain.centre - second.chain.centre) > _SAME_PLACE:
        return False
    deviations = np.linalg.norm(first.backbone[:, CA] - second.backbone[:, CA], axis=1)
    return bool((deviations < _SAME_PLACE).sum() > first.resolved.sum() / 2)


def has_molecule(assembly: Assembly, molecule: MappedChain) -> bool:
    """Returns whether the assembly places this molecule."""
    return any(placement.file_id == molecule.chain.file_id for placement in assembly)


def copies_in(
    assembly: Assembly, molecules: Sequence[MappedChain], anchor: MappedChain, most: int = MOST_COPIES
) -> list[MappedChain]:
    """Returns the copies that the assembly makes of one protein's molecules, those nearest to the anchor first.

    The assembly is moved so that the anchor, which it must have, stays where it is in the file.
    """
    anchor_placement = next(placement for placement in assembly if placement.file_id == anchor.chain.file_id)
    back = np.linalg.inv(_matrix(anchor_placement))
    planned = []
    moved_copies = Counter[str]()
    for molecule in molecules:
        own_id = molecule.chain.id
        for matrix in (
            back @ _matrix(placement) for placement in assembly if placement.file_id == molecule.chain.file_id
        ):
            stays = np.allclose(matrix, np.eye(4), atol=1e-3)
            moved_copies[own_id] += not stays
            name = own_id if stays else f"{own_id}*{moved_copies[own_id] + 1}"
            distance = np.linalg.norm(_moved_points(molecule.chain.centre, matrix) - anchor.chain.centre)
            planned.append((round(float(distance), 2), not stays, molecule, matrix, name))
    copies: list[MappedChain] = []
    for _, _, molecule, matrix, name in sorted(planned, key=lambda plan: plan[:2])[:most]:
        copy = _moved(molecule, matrix, name)
        if not any(_coincide(copy, other) for other in copies):
            copies.append(copy)
    return copies


def with_its_copies(molecule: MappedChain, sequence: str) -> tuple[MappedChain, list[MappedChain]]:
    """Returns the molecule as the file has it, and the other copies of its protein around that.

    They are those of the first assembly that has the molecule. If the file states none, they are the file's own.
    """
    molecules = matching_chains(molecule.structure, sequence)
    by_id = {molecule.chain.id: molecule for molecule in molecules}
    anchor = by_id.get(molecule.chain.id) or by_id.get(molecule.chain.original_id, molecule)
    assembly = next((assembly for assembly in molecule.structure.assemblies if has_molecule(assembly, anchor)), None)
    copies = copies_in(assembly, molecules, anchor) if assembly else molecules
    return anchor, [copy for copy in copies if copy.chain.id != anchor.chain.id]


def _neighbouring_copies(placed: MappedChain, sequence: str) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
    """Yields each chain's positions and its (n, 3) CB atoms, with those of each copy that may touch it."""
    structure = placed.parts[0].structure if placed.parts else placed.structure
    if len(structure.chains) > 1 or structure.assemblies:
        for part, span in zip(placed.parts or [placed], spans_of(placed.chain_starts, len(sequence)), strict=True):
            anchor, copies = with_its_copies(part, sequence[span])
            for copy in copies:
                if anchor.chain.may_touch(copy.chain):
                    yield span, anchor.backbone[:, CB], copy.backbone[:, CB]


def distances_to_copies(placed: MappedChain, sequence: str) -> np.ndarray:
    """Returns (L, L) the least CB-CB distance from each residue to each in another copy of its chain.

    It is infinite where no copy is near, and between different chains; NaN for an unresolved residue.
    """
    least = np.full((len(sequence),) * 2, np.inf, np.float32)
    for span, own, other in _neighbouring_copies(placed, sequence):
        distances = distances_between(own, other)
        least[span, span] = np.fmin(least[span, span], np.fmin(distances, distances.T))
    least[~placed.resolved] = least[:, ~placed.resolved] = np.nan
    return least


def nearest_ends(placed: MappedChain, sequence: str, pairs: np.ndarray) -> np.ndarray:
    """Returns (count, 2, 3) the CB of each pair's first residue, and that of its second in the nearest copy, or NaN."""
    ends = np.stack([placed.backbone[pairs[:, 0], CB], np.full((len(pairs), 3), np.nan)], 1)
    least = np.full(len(pairs), np.inf)
    for span, _, other in _neighbouring_copies(placed, sequence):
        inside = np.flatnonzero(((pairs >= span.start) & (pairs < span.stop)).all(1))
        partners = other[pairs[inside, 1] - span.start]
        distances = np.linalg.norm(partners - ends[inside, 0], axis=1)
        is_nearer = distances < least[inside]
        ends[inside[is_nearer], 1] = partners[is_nearer]
        least[inside[is_nearer]] = distances[is_nearer]
    return ends


def copies_of_parts(parts: Sequence[MappedChain], sequences: Sequence[str]) -> list[list[MappedChain]]:
    """Returns each chain of a complex followed by the other copies of its protein, as `with_its_copies` finds them."""
    structure = parts[0].structure
    anchor = next((part for part in parts if part.chain.id == part.chain.original_id), None)
    assembly = next((assembly for assembly in structure.assemblies if anchor and has_molecule(assembly, anchor)), None)
    copies = {}
    for sequence in set(sequences):
        molecules = matching_chains(structure, sequence)
        copies[sequence] = copies_in(assembly, molecules, anchor) if assembly and anchor else molecules
    return [
        [part, *(copy for copy in copies[sequence] if copy.chain.id != part.chain.id)]
        for part, sequence in zip(parts, sequences, strict=True)
    ]


def _whole(structure: Structure, chain: Chain) -> MappedChain:
    return MappedChain(structure, chain, np.arange(len(chain.sequence)), "")


def partners_of(mapped: MappedChain) -> list[Chain]:
    """Returns the other molecules that touch a chain or a complex: in its assembly, or if none is stated, its file."""
    from scipy.spatial import KDTree  # slow to import

    structure = mapped.structure
    anchor = mapped.part_at(0)[0]
    others = list(structure.chains)
    assembly = next((assembly for assembly in structure.assemblies if has_molecule(assembly, anchor)), None)
    if assembly and anchor.chain.id == anchor.chain.original_id:
        molecules = [_whole(structure, chain) for chain in others]
        others = [copy.chain for molecule in molecules for copy in copies_in(assembly, [molecule], anchor)]
    own = KDTree(mapped.backbone[mapped.resolved, CA])
    partners = []
    for chain in filter(mapped.chain.may_touch, others):
        nearest = own.query(chain.backbone[:, CA], distance_upper_bound=_TOUCHING)[0]
        if _SAME_PLACE < nearest.min() < _TOUCHING:
            partners.append(chain)
    return partners[:MOST_COPIES]
