"""Reads structures: PDB and mmCIF, through gemmi."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from contactscope.formats.structures.ligands import ligands_of
from contactscope.formats.structures.molecules import protein_molecules
from contactscope.formats.structures.syntax import Parsed, StructureFile
from contactscope.model.geometry import CA
from contactscope.model.structure import Chain, Role, Structure
from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job
from contactscope.runtime.pipes import is_pipe

_OVERLAPPING = 3.0  # ångströms between CA atoms
_TOUCHING = 10.0
_OVERLAPPING_SHARE = 0.1  # of a model's residues; it is about half for two that are superposed, and none for neighbours


def _in_percent(chain: Chain) -> Chain:
    """Returns a predicted chain with its pLDDT from 0 to 100. Some programs write it from 0 to 1."""
    assert chain.b_factors is not None
    return replace(chain, b_factors=100 * chain.b_factors) if chain.b_factors.max() <= 1 else chain


def structure_from(parsed: Parsed, path: Path) -> Structure:
    """Returns the protein molecules of a parsed file, named after it."""
    chains = protein_molecules(parsed)
    name = "input" if is_pipe(path) else path.name
    if not chains:
        raise InputError(f"{path} has no protein atoms. Give a structure in PDB or mmCIF format.")
    if parsed.is_folded_here:
        return Structure(name, chains, Role.PREDICTED, is_folded_here=True)
    ligands = ligands_of(parsed, chains)
    if parsed.is_predicted:
        return Structure(name, tuple(map(_in_percent, chains)), Role.PREDICTED, ligands=ligands)
    return Structure(name, chains, assemblies=parsed.assemblies, ligands=ligands)


class Member(NamedTuple):
    """One of a file's structures."""

    structure: Structure
    models: tuple[Parsed, ...]
    """What it was made of: one model, or all those that lay out an assembly."""
    ensemble_size: int = 1
    """How many members the file has."""


def _nearest_distances(structure: Structure, others: Sequence[Structure]) -> np.ndarray:
    """Returns (n,) ångströms from each of a structure's CA atoms to the nearest of the others'."""
    from scipy.spatial import KDTree  # slow to import, and the window starts without it

    own = np.concatenate([chain.backbone[:, CA] for chain in structure.chains])
    theirs = np.concatenate([chain.backbone[:, CA] for other in others for chain in other.chains])
    return KDTree(theirs).query(own, distance_upper_bound=_TOUCHING)[0]


def _overlaps(structure: Structure, others: Sequence[Structure]) -> bool:
    return bool((_nearest_distances(structure, others) < _OVERLAPPING).mean() > _OVERLAPPING_SHARE)


def _as_one_assembly(members: Sequence[Member]) -> Member:
    """Returns the models as one structure, in which the second chain A is A*2. Its operators have been applied."""
    chains = []
    seen = Counter[str]()
    for chain in (chain for member in members for chain in member.structure.chains):
        seen[chain.id] += 1
        chains.append(chain if seen[chain.id] == 1 else replace(chain, id=f"{chain.id}*{seen[chain.id]}"))
    ligands = tuple(ligand for member in members for ligand in member.structure.ligands)
    structure = replace(members[0].structure, chains=tuple(chains), assemblies=(), ligands=ligands)
    return Member(structure, tuple(model for member in members for model in member.models))


def members_of(file: StructureFile) -> Iterator[Member]:
    """Yields each model of an ensemble, with the first of any alternate locations.

    The Protein Data Bank also uses models to lay out a biological assembly. Those lie side by side and touch, where an
    ensemble's lie on one another, and they make one member.
    """
    path = file.path
    unread = (Member(structure_from(model, path), (model,), len(file)) for model in map(file.model, range(len(file))))
    members = [next(unread)]
    for member in () if file.is_nmr else unread:
        members.append(member)
        if _overlaps(member.structure, [other.structure for other in members[:-1]]):
            break
    else:
        first, *others = (member.structure for member in members)
        if others and np.isfinite(_nearest_distances(first, others)).any():
            members = [_as_one_assembly(members)]
    yield from members
    yield from unread


def read_members(path: Path) -> Iterator[Member]:
    """Yields the `members_of` a file."""
    return members_of(StructureFile(path))


def read_structure(path: Path) -> Structure:
    """Returns the file's structure, or the first of an ensemble."""
    return next(read_members(path)).structure


def first_structure(path: Path, job: Job) -> Structure:
    """Returns `read_structure`, with a note if the file has more."""
    member = next(read_members(path))
    if member.ensemble_size > 1:
        job.on_note(f"{member.structure.name} has {member.ensemble_size:,} models. The first is used.")
    return member.structure
