"""Opens a structure with all its models, and makes it a target of its own so that it can be measured."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from contactscope.evaluation.complexes import joined_mapping
from contactscope.evaluation.mapping import BY_NUMBERS, OtherStructure, fit_chain, matching_chains, placed_chain
from contactscope.formats.kinds import Kind, kind_of
from contactscope.formats.structures.ensembles import read_ensemble
from contactscope.formats.structures.model_folders import find_jobs
from contactscope.model.mapped_chain import MappedChain
from contactscope.model.numbering import numbering_of, sequence_of
from contactscope.model.structure import Chain, Structure
from contactscope.model.target import Target, TargetChain
from contactscope.runtime.errors import InputError
from contactscope.runtime.files import MAYBE_PACKED
from contactscope.runtime.job import Job

_STRUCTURE_ENDING = re.compile(rf"\.(pdb|ent|cif|mmcif){MAYBE_PACKED}$", re.IGNORECASE)


def _in_counting_order(path: Path) -> list[str]:
    """Puts frame_2 before frame_10."""
    return [part.zfill(20) for part in re.split(r"(\d+)", path.name)]


def model_files(path: Path) -> list[Path]:
    """Returns a file itself; another program's models, best first; or a folder's PDB and mmCIF files."""
    if not path.is_dir():
        return [path]
    if kind_of(path) == Kind.MODEL_FOLDER:
        first, *others = find_jobs(path)
        if others:
            raise InputError(f"{path} holds {len(others) + 1} predictions. Give one's folder, or a model's file.")
        return [model.structure for model in first.models]
    files = [file for file in path.iterdir() if _STRUCTURE_ENDING.search(file.name) and not file.name.startswith(".")]
    if not files:
        raise InputError(
            f"{path} is a folder with no PDB or mmCIF file. Give one file; or for many targets, use compare."
        )
    return sorted(files, key=_in_counting_order)


def open_ensemble(path: Path, job: Job) -> Structure:
    """Returns the structure in a file or a folder, with all its models."""
    return read_ensemble(model_files(path), job, path.absolute().name if path.is_dir() else "")


def _on_own_sequence(structure: Structure, chain: Chain) -> tuple[str, MappedChain]:
    sequence = sequence_of(chain)
    fit = fit_chain(chain, sequence)
    if fit and fit.positions.min() >= 0:
        return sequence, placed_chain(structure, chain, fit.positions, len(sequence), fit.mapped_by)
    return chain.sequence, MappedChain(structure, chain, np.arange(len(chain.sequence)), BY_NUMBERS)


def as_target(structure: Structure, chains: Sequence[Chain]) -> tuple[Target, MappedChain]:
    """Returns these chains as a target with the structure's names and numbers, and the structure placed on it.

    Nothing is predicted for it, so it may be past the limits on length and chains.
    """
    placed = [_on_own_sequence(structure, chain) for chain in chains]
    own = tuple(
        TargetChain(part.chain.segment or part.chain.id, sequence, numbering_of(part)) for sequence, part in placed
    )
    return Target(structure.name, "", own), joined_mapping([part for _, part in placed], structure)


def placed_like(other: Structure, target: Target) -> MappedChain:
    """Returns another conformation on the target. Each chain takes its namesake, or else the first free copy."""
    parts: list[MappedChain] = []
    for chain in target.chains:
        taken = {part.chain.id for part in parts}
        free = [part for part in matching_chains(other, chain.sequence) if part.chain.id not in taken]
        if not free:
            raise OtherStructure(
                f"{other.name} has nothing to match chain “{chain.name}” of {target.id}.",
                "Check the file, or choose among the chains with {chain}.",
            )
        parts.append(min(free, key=lambda part: part.chain.id != chain.name))
    return joined_mapping(parts, other)
