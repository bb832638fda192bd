"""Writes a model in each of `MODEL_FORMS`, and says what to expect of it."""

import numpy as np

from contactscope.formats.structures.model_atoms import residue_id
from contactscope.formats.structures.model_files import (
    format_aligned_error,
    format_model,
    format_search_model,
)
from contactscope.model.contact_map import MIN_SEPARATION
from contactscope.model.domain_words import domains_of
from contactscope.model.domains import split_into_domains
from contactscope.model.geometry import CB, CONTACT_DISTANCE, distance_matrix
from contactscope.model.record import Record
from contactscope.model.residue_search import describe_residues
from contactscope.model.structure import Model
from contactscope.model.target import Target
from contactscope.runtime.errors import InputError

_PDB_NUMBERS = range(-999, 10_000)


def describe_confidence(model: Model, target: Target) -> str:
    """Returns what to expect of a model, in a sentence or two."""
    expected = "" if model.expected_tm_score is None else f", expected TM-score {model.expected_tm_score:.2f}"
    symmetry = f"{model.symmetry} symmetry. " if model.symmetry else ""
    text = (
        f"{symmetry}Confidence {model.mean_confidence:.0f}{expected}; {model.satisfied:.0f}% of the best contacts met."
    )
    disordered = np.isin(np.arange(len(target)), model.disordered_positions)
    loose = np.isin(np.arange(len(target)), model.unplaced_positions) & ~disordered
    if disordered.any():
        text += f" Residues {describe_residues(disordered, target)} are disordered, and count in none of these."
    if loose.sum() > len(model.positions) / 2:
        return f"{text} Most of it is too poorly restrained to place."
    if loose.any():
        return (
            f"{text} Residues {describe_residues(loose, target).replace(',', ', ')} are too poorly restrained to place."
        )
    return text


def _domain_masks(record: Record, model: Model) -> list[np.ndarray]:
    """Returns (L,) masks of the predicted domains; or, for a list without probabilities, of the model's own."""
    if found := domains_of(record):
        return [domain.residues for domain in found]
    length = len(record.target)
    masks = []
    contacts = np.triu(distance_matrix(model.on_sequence(length)[:, CB]) < CONTACT_DISTANCE, MIN_SEPARATION)
    for span in record.target.chain_spans:
        own = split_into_domains((contacts | contacts.T)[span, span].astype(float))
        masks += [np.isin(np.arange(length), span.start + positions) for positions in own]
    return masks


def _pdb_target(record: Record) -> Target:
    """Returns the target, if its residue numbers fit in a PDB file."""
    if not all(residue_id(label).num in _PDB_NUMBERS for label in record.target.numbering):
        raise InputError(
            "A PDB file holds residue numbers from -999 to 9999. Write mmCIF, or number the protein from 1."
        )
    return record.target


def as_search_model(record: Record, model: Model) -> str:
    """Returns the model as PDB, trimmed and with B-factors, for molecular replacement."""
    if model.expected_tm_score is None:
        raise InputError("The confidence of these models is not calibrated, so it gives no B-factors. Fold them again.")
    return format_search_model(model, _pdb_target(record), _domain_masks(record, model))


def as_pdb(record: Record, model: Model) -> str:
    """Returns the model as PDB."""
    return format_model(model, _pdb_target(record))


def as_mmcif(record: Record, model: Model) -> str:
    """Returns the model as ModelCIF."""
    return format_model(model, record.target, True)


def as_aligned_error(_: Record, model: Model) -> str:
    """Returns the model's expected errors as JSON."""
    return format_aligned_error(model)
