"""Puts what `evaluate` judges, and the native structure, on one sequence."""

from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from contactscope.cli.arguments import reading_choices
from contactscope.cli.console import Console
from contactscope.cli.stored import stored_predictions
from contactscope.evaluation.assignment import Pool
from contactscope.evaluation.chain_sequences import numbered_sequence, sequence_of
from contactscope.evaluation.complexes import map_target, placements
from contactscope.evaluation.mapping import OtherStructure, map_own_model, named_chains
from contactscope.evaluation.matching import match_structures
from contactscope.evaluation.register import map_by_numbers
from contactscope.formats.contacts.choices import Choices
from contactscope.formats.contacts.numbering import OtherSequence
from contactscope.formats.contacts.reading import ContactFile, read_contacts
from contactscope.formats.kinds import Kind, kind_of
from contactscope.formats.structures.model_folders import find_jobs
from contactscope.formats.structures.reading import read_members
from contactscope.inputs.entries import read_one_target
from contactscope.model.contact_map import ContactMap
from contactscope.model.mapped_chain import MappedChain
from contactscope.model.record import Record
from contactscope.model.structure import Role, Structure
from contactscope.model.target import Target, TargetChain
from contactscope.pipeline.imports import doubt_about_numbering
from contactscope.runtime.errors import InputError
from contactscope.storage.result_folder import is_result_folder


class Comparison(NamedTuple):
    """What is judged and what it is judged by."""

    subject: ContactMap | MappedChain
    native: MappedChain
    sequence: str
    """Empty if nothing says what it is."""
    pools: Sequence[Pool] = ()
    """As in `Evaluator`."""


def _on_target(
    subject: ContactMap | MappedChain, target: Target, structure: Structure, options: Namespace
) -> Comparison:
    native, pools = placements(structure, target, options.chain)
    return Comparison(subject, native, target.sequence, pools)


def stored_comparison(record: Record, structure: Structure, options: Namespace) -> Comparison:
    """Returns the comparison of the chosen prediction; or of the best model, if the record has only models."""
    predictions = stored_predictions(record, [options.method] if options.method else [])
    subject = predictions[0] if predictions else map_own_model(record.models[0], len(record.target))
    return _on_target(subject, record.target, structure, options)


def _folder_target(model: Structure, path: Path) -> Target | None:
    """Returns what one of our own models is of, if it lies in its result folder. It is judged as that folder is."""
    if not is_result_folder(path.parent) or not model.chains[0].full_sequence:
        return None
    return Target(path.stem, "", tuple(TargetChain(chain.id, sequence_of(chain)) for chain in model.chains))


def _chosen_model(path: Path, number: int | None) -> Structure:
    """Returns the file's first MODEL, or the one that --model names."""
    members = read_members(path)
    member = next(islice(members, (number or 1) - 1, None), None)
    if member is None:
        raise InputError(f"{path} has fewer than {number} models. Choose another --model.")
    if not number and member.ensemble_size > 1:
        Console().say(f"{path} has {member.ensemble_size:,} models. The first is scored; --model takes another.")
    return replace(member.structure, role=Role.PREDICTED)


def _model_comparison(path: Path, target: Target | None, structure: Structure, options: Namespace) -> Comparison:
    if reading_choices(options) != Choices(model=options.model):
        raise InputError(f"{path} is a structure, and options such as --offset are for contact files.")
    model = _chosen_model(path, options.model)
    is_one_chain_wanted = options.chain and ":" not in options.chain and len(model.chains) > 1
    if target := target or (None if is_one_chain_wanted else _folder_target(model, path)):
        return _on_target(map_target(model, target), target, structure, options)
    match = match_structures(model, structure, options.chain, bool(options.residues))
    for note in match.notes:
        Console().say(note)
    return Comparison(match.model, match.native, match.sequence)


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
    return max(found, key=lambda each: each.native.resolved.sum())


def _contacts_comparison(target: Target | None, structure: Structure, options: Namespace) -> Comparison:
    file = read_contacts(options.prediction, target, reading_choices(options))
    if file.names_residues and not target:
        return _placed_by_letters(file, structure, options)
    if target := target or file.target():
        return _on_target(file.prediction, target, structure, options)
    native = map_by_numbers(structure, file.prediction, options.chain, trusts_offset=options.offset is not None)
    Console().say("The prediction names no sequence, so the structure's residue numbers are taken as its own.")
    return Comparison(file.prediction, native, "")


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
    if doubt := doubt_about_numbering(comparison.subject, comparison.native, str(options.prediction)):
        raise doubt
    for note in comparison.subject.notes:
        Console().say(note)
    return comparison
