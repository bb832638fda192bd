"""Reads structures: PDB and mmCIF, through gemmi."""

from dataclasses import replace
from pathlib import Path

from engine.formats.molecules import protein_molecules
from engine.formats.pipes import is_pipe
from engine.formats.structure_syntax import Parsed, parse_structure
from engine.model.structure import Chain, Role, Structure
from engine.runtime.errors import InputError


def _in_percent(chain: Chain) -> Chain:
    """Returns a predicted chain with its pLDDT from 0 to 100. Some programs write it from 0 to 1."""
    assert chain.b_factors is not None
    return replace(chain, b_factors=100 * chain.b_factors) if chain.b_factors.max() <= 1 else chain


def structure_from(parsed: Parsed, path: Path) -> Structure:
    """Returns the protein molecules of a parsed file, named after it."""
    chains, name = protein_molecules(parsed), "input" if is_pipe(path) else path.name
    if not chains:
        raise InputError(f"{path} has no protein atoms. Give a structure in PDB or mmCIF format.")
    if parsed.is_folded_here:
        return Structure(name, chains, Role.PREDICTED, is_folded_here=True)
    if parsed.is_predicted:
        return Structure(name, tuple(map(_in_percent, chains)), Role.PREDICTED)
    return Structure(name, chains, assemblies=parsed.assemblies)


def read_structure(path: Path) -> Structure:
    """Returns the first model, with the first of any alternate locations."""
    return structure_from(parse_structure(path), path)
