"""Reads many models of one molecule, from the MODELs of a file or from many files, as one structure."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from contactscope.formats.structures.reading import members_of, structure_from
from contactscope.formats.structures.syntax import StructureFile
from contactscope.model.geometry import CB, ideal_cb
from contactscope.model.structure import Structure
from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job

MOST_RESIDUES = 2_000_000
"""In all the models together."""
_SAME_POINT = 1e-3  # ångströms


def _atoms_of(structure: Structure) -> np.ndarray:
    return np.concatenate([chain.atoms for chain in structure.chains]).astype(np.float32)


class _Layout:
    """Where the first model's atoms stand in its file. A model that lists the same atoms needs no parsing."""

    def __init__(self, first: Structure, file: StructureFile) -> None:
        from scipy.spatial import KDTree  # slow to import, and the window starts without it

        self._sequence = "".join(chain.sequence for chain in first.chains)
        self._lengths = [len(chain.sequence) for chain in first.chains]
        self._names, coordinates = file.atom_list(0)
        self._blank = np.full_like(atoms := _atoms_of(first), np.nan)
        try:
            points = coordinates.astype(float)
        except ValueError:
            points = np.zeros((1, 3))
            self._names = None
        distances, rows = KDTree(np.nan_to_num(points)).query(np.nan_to_num(atoms, nan=1e6))
        self._is_listed = distances < _SAME_POINT
        self._rows = rows[self._is_listed]

    def _listed_atoms(self, file: StructureFile, index: int) -> np.ndarray | None:
        names, coordinates = file.atom_list(index)
        if names != self._names:
            return None
        atoms = self._blank.copy()
        try:
            atoms[self._is_listed] = coordinates[self._rows].astype(float)
        except ValueError:
            return None
        if len(unlisted := np.flatnonzero(~self._is_listed[:, CB])):
            atoms[unlisted, CB] = ideal_cb(atoms[unlisted])
        return atoms

    def atoms(self, file: StructureFile, index: int) -> np.ndarray | None:
        """Returns a model's (n, 14, 3) atoms; None if it has other residues than the first."""
        if (atoms := self._listed_atoms(file, index)) is not None:
            return atoms
        model = structure_from(file.model(index), file.path)
        return _atoms_of(model) if "".join(chain.sequence for chain in model.chains) == self._sequence else None

    def by_chain(self, models: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Returns each chain's (models, n, 14, 3)."""
        return np.split(np.stack(models), np.cumsum(self._lengths)[:-1], 1)


def read_ensemble(paths: Sequence[Path], job: Job, name: str = "") -> Structure:
    """Returns the first model, with all of them as its chains' `ensemble` if there are several.

    A model with other residues than the first is left out, with a note.
    """
    file = StructureFile(paths[0])
    first, _, count = next(members_of(file))
    first = replace(first, name=name or first.name)
    if count == 1 and (len(paths) == 1 or len(file) > 1):
        return first
    layout = _Layout(first, file)
    residue_count = sum(len(chain.sequence) for chain in first.chains)
    models: list[np.ndarray | None] = []
    for done, path in enumerate(paths):
        file = StructureFile(path) if done else file
        if (len(models) + len(file) + len(paths) - done - 1) * residue_count > MOST_RESIDUES:
            most = MOST_RESIDUES // residue_count
            raise InputError(f"{first.name} has over {most:,} models, the limit for its size. Keep fewer of them.")
        for index in range(len(file)):
            job.progress((done + index / len(file)) / len(paths))
            models.append(layout.atoms(file, index))
    kept = [atoms for atoms in models if atoms is not None]
    if left_out := len(models) - len(kept):
        job.on_note(f"{left_out:,} of the models in {first.name} have other residues than the first, and are left out.")
    if len(kept) < 2:
        return first
    chains = (replace(chain, ensemble=own) for chain, own in zip(first.chains, layout.by_chain(kept), strict=True))
    return replace(first, chains=tuple(chains))
