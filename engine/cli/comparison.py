"""Puts what `evaluate` judges, and the native structure, on one sequence."""

from argparse import Namespace
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from engine.cli.arguments import reading_choices
from engine.cli.console import Console
from engine.cli.stored import stored_predictions
from engine.evaluation.chain_sequences import map_model_and_native, numbered_sequence, sequence_of
from engine.evaluation.complexes import assignments, map_target
from engine.evaluation.mapping import (
    MappedChain,
    OtherStructure,
    map_own_model,
    named_chains,
)
from engine.evaluation.register import map_by_numbers
from engine.formats.contact_choices import Choices
from engine.formats.contact_numbering import OtherSequence
from engine.formats.contacts import ContactFile, read_contacts
from engine.formats.kinds import Kind, kind_of
from engine.formats.model_folders import find_jobs
from engine.formats.structures import read_structure
from engine.model.contact_map import ContactMap
from engine.model.record import Record
from engine.model.structure import Role, Structure
from engine.model.target import Target, TargetChain
from engine.pipeline.additions import doubt_about_numbering
from engine.pipeline.inputs import read_one_target
from engine.runtime.errors import InputError
from engine.storage.result_folder import is_result_folder


class Comparison(NamedTuple):
    """What is judged and what it is judged by."""

    subject: ContactMap | MappedChain
    natives: list[MappedChain]
    """One; or for a complex, each assignment of identical chains."""
    sequence: str
    """Empty if nothing says what it is."""


def _on_target(
    subject: ContactMap | MappedChain, target: Target, structure: Structure, options: Namespace
) -> Comparison:
    return Comparison(subject, assignments(structure, target, options.chain), target.sequence)


def stored_comparison(record: Record, structure: Structure, options: Namespace) -> Comparison:
    """Returns the comparison of the chosen prediction; or of the best model, if the record has only models."""
    predictions = stored_predictions(record, [options.method] if options.method else [])
    subject = predictions[0] if predictions else map_own_model(record.models[0], len(record.target))
    return _on_target(subject, record.target, structure, options)


def _own_target(model: Structure, path: Path, native: Structure, chain_ids: str | None) -> Target | None:
    """Returns what a model says it is of, where that decides what is scored.

    One of ours, in its result folder, is judged as that folder is. Native chains named as A:B ask for a complex.
    """
    if ":" in (chain_ids or ""):
        chains = [named_chains(native, name)[0] for name in (chain_ids or "").split(":")]
    elif is_result_folder(path.parent) and model.chains[0].full_sequence:
        chains = list(model.chains)
    else:
        return None
    return Target(path.stem, "", tuple(TargetChain(chain.id, sequence_of(chain)) for chain in chains))


def _model_comparison(path: Path, target: Target | None, structure: Structure, options: Namespace) -> Comparison:
    if reading_choices(options) != Choices():
        raise InputError(f"{path} is a structure, and options such as --offset and --model are for contact files.")
    model = replace(read_structure(path), role=Role.PREDICTED)
    if target := target or _own_target(model, path, structure, options.chain):
        return _on_target(map_target(model, target), target, structure, options)
    mapped, native, sequence = map_model_and_native(model, structure, options.chain, bool(options.residues))
    if len(model.chains) > 1 and len(structure.chains) > 1 and not options.chain:
        Console().say("One chain is scored. For a complex, with DockQ, name the native's chains: --chain A:B.")
    return Comparison(mapped, [native], sequence)


def _placed_by_letters(own: ContactFile, structure: Structure, options: Namespace) -> Comparison:
    """Places a list whose rows name their residues: on the sequence that they spell, or on a native chain's.

    Its letters may spell only a part of the protein, so the placement that scores the most residues is taken.
    """
    sequences = [numbered_sequence(chain) or sequence_of(chain) for chain in named_chains(structure, options.chain)]
    found = []
    for sequence in dict.fromkeys(filter(None, (own.sequence, *sequences))):
        with suppress(OtherSequence, OtherStructure):
            target = Target.single("", "", sequence)
            file = read_contacts(options.prediction, target, reading_choices(options))
            found.append(_on_target(file.prediction, target, structure, options))
    if not found:
        raise InputError(
            f"The residue letters in {options.prediction} fit no chain of {structure.name}. Give --sequence."
        )
    return max(found, key=lambda each: each.natives[0].resolved.sum())


def _contacts_comparison(target: Target | None, structure: Structure, options: Namespace) -> Comparison:
    file = read_contacts(options.prediction, target, reading_choices(options))
    if file.names_residues and not target:
        return _placed_by_letters(file, structure, options)
    if target := target or file.target():
        return _on_target(file.prediction, target, structure, options)
    native = map_by_numbers(structure, file.prediction, options.chain, trusts_offset=options.offset is not None)
    Console().say("The prediction names no sequence, so the structure's residue numbers are taken as its own.")
    return Comparison(file.prediction, [native], "")


def _best_model(folder: Path) -> Path:
    """Returns the best model in another program's folder."""
    first, *others = find_jobs(folder)
    if others:
        raise InputError(f"{folder} holds {len(others) + 1} predictions. Give one's folder, or a model's file.")
    Console().say(f"Using the best model, {first.models[0].structure.name}.")
    return first.models[0].structure


def file_comparison(structure: Structure, options: Namespace) -> Comparison:
    """Returns the comparison of the contacts or the model in a file, or of another program's best model."""
    if options.method or options.protein:
        raise InputError("--method and --protein choose within a project or a result folder, and none was given.")
    target, kind = read_one_target(options.sequence) if options.sequence else None, kind_of(options.prediction)
    if kind in (Kind.STRUCTURE, Kind.MODEL_FOLDER):
        path = _best_model(options.prediction) if kind == Kind.MODEL_FOLDER else options.prediction
        return _model_comparison(path, target, structure, options)
    comparison = _contacts_comparison(target, structure, options)
    assert isinstance(comparison.subject, ContactMap)
    if doubt := doubt_about_numbering(comparison.subject, comparison.natives[0], str(options.prediction)):
        raise doubt
    for note in comparison.subject.notes:
        Console().say(note)
    return comparison
