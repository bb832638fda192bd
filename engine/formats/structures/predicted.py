"""Reads another program's model with its confidence: pLDDT for each residue, and the predicted aligned error."""

import json
import math
import re
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

import gemmi
import numpy as np

from contactscope.formats.structures.model_folders import ModelFiles
from contactscope.formats.structures.reading import structure_from
from contactscope.formats.structures.syntax import Parsed, StructureFile
from contactscope.model.structure import Structure
from contactscope.runtime.errors import InputError
from contactscope.runtime.files import open_unpacked, read_lines
from contactscope.runtime.job import Job

_NAMES = {"pae": "pae", "predicted_aligned_error": "pae", "token_pair_pae": "pae", "plddt": "plddt"}


def _listed_errors(document: dict) -> np.ndarray:
    """Returns (L, L) from AlphaFold DB's first layout, which lists each pair's residues and its "distance"."""
    rows, columns = (np.array(document[name], int) - 1 for name in ("residue1", "residue2"))
    size = math.isqrt(len(rows))
    errors = np.full((size, size), np.nan, np.float32)
    errors[rows, columns] = document["distance"]
    return errors


def _read_confidences(path: Path) -> dict[str, np.ndarray]:
    """Returns the file's "pae", (tokens, tokens), and its "plddt", (tokens,), where it has them."""
    try:
        if {".npz", ".npy"} & set(path.suffixes):
            with open_unpacked(path) as (content, _):
                loaded = np.load(content, allow_pickle=False)
                arrays = {"pae": np.squeeze(loaded)} if isinstance(loaded, np.ndarray) else loaded
                return {_NAMES[name]: arrays[name].astype(np.float32) for name in arrays if name in _NAMES}
        document = json.loads("".join(read_lines(path, 400)))
        document = document[0] if isinstance(document, list) else document
        if "residue1" in document:
            return {"pae": _listed_errors(document)}
        return {_NAMES[name]: np.array(values, np.float32) for name, values in document.items() if name in _NAMES}
    except (ValueError, TypeError, LookupError, AttributeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is damaged or cut short.") from error


def _tokens(parsed: Parsed, structure: Structure, count: int) -> np.ndarray | None:
    """Returns the token of each of the structure's residues, if the file makes this many tokens.

    AlphaFold 3 and Boltz give a token to each standard residue or nucleotide, and to each atom of anything else.
    Boltz 2 gives one to a modified residue too.
    """
    wanted = [(chain.file_id, number) for chain in structure.chains for number in chain.numbers.tolist()]
    if len(wanted) == count:
        return np.arange(count)
    protein = set(wanted)
    for splits_modified in (True, False):
        first_token = {}
        total = 0
        for residue in parsed.residues:
            key = (residue.chain_id, residue.atoms.seqid.num)
            known = gemmi.find_tabulated_residue(residue.atoms.name)
            is_whole = (known and known.is_standard()) or (key in protein and not splits_modified)
            first_token[key] = total
            total = total + (1 if is_whole else len(residue.atoms))
        if total == count:
            return np.array([first_token[key] for key in wanted])
    return None


def _with_plddt(structure: Structure, plddt: np.ndarray) -> Structure:
    ends = np.cumsum([len(chain.sequence) for chain in structure.chains])
    parts = np.split(plddt * (100 if plddt.max() <= 1 else 1), ends)
    chains = (replace(chain, b_factors=part) for chain, part in zip(structure.chains, parts, strict=False))
    return replace(structure, chains=tuple(chains))


def read_predicted(files: ModelFiles, job: Job) -> Structure:
    """Returns the model. Confidences that cannot be used are left out, with a note."""
    parsed = StructureFile(files.structure).model()._replace(is_predicted=True)
    structure = structure_from(parsed, files.structure)
    for path in files.confidences:
        try:
            arrays = _read_confidences(path)
        except InputError as error:
            job.on_note(f"{error} Its confidences are left out.")
            continue
        if not arrays and re.search("pae|aligned_error", path.name):
            job.on_note(f"{path} holds no PAE in a layout that is known, and is left out.")
        for name, values in arrays.items():
            if name == "plddt" and values.shape == (sum(len(residue.atoms) for residue in parsed.residues),):
                continue  # one for each atom, as the B-factors have already
            is_shaped = values.ndim == (2 if name == "pae" else 1) and len(set(values.shape)) == 1
            tokens = _tokens(parsed, structure, len(values)) if is_shaped else None
            if tokens is None:
                job.on_note(f"The {name.upper()} in {path} does not fit {structure.name}, and is left out.")
            elif name == "pae":
                structure = replace(structure, aligned_error=values[np.ix_(tokens, tokens)].astype(np.float16))
            else:
                structure = _with_plddt(structure, values[tokens])
    return structure
