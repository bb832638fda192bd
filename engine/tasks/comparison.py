"""Puts what `evaluate` judges, and the native structure, on one sequence."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from contactscope.evaluation.assignment import Pool
from contactscope.evaluation.chain_sequences import numbered_sequence
from contactscope.evaluation.complexes import map_as_built, map_target, placements
from contactscope.evaluation.mapping import OtherStructure, map_own_model, named_chains
from contactscope.evaluation.matching import match_structures
from contactscope.evaluation.register import map_by_numbers
from contactscope.formats.contacts.numbering import OtherSequence
from contactscope.formats.contacts.reading import ContactFile, ContactReader
from contactscope.formats.kinds import Kind, kind_of
from contactscope.formats.structures.model_folders import find_jobs
from contactscope.formats.structures.reading import read_members
from contactscope.model.contact_choices import Choices
from contactscope.model.contact_map import ContactMap
from contactscope.model.mapped_chain import MappedChain
from contactscope.model.numbering import sequence_of
from contactscope.model.record import Record
from contactscope.model.structure import Role, Structure
from contactscope.model.target import Target, TargetChain
from contactscope.pipeline.imports import doubt_about_numbering
from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job
from contactscope.runtime.messages import Message
from contactscope.storage.result_folder import is_result_folder
from contactscope.tasks.predictions import chosen_predictions


class Comparison(NamedTuple):
    """What is judged and what it is judged by."""

    subject: ContactMap | MappedChain
    native: MappedChain
    sequence: str
    """Empty if nothing says what it is."""
    pools: Sequence[Pool] = ()
    """As in `Evaluator`."""


def _folder_target(model: Structure, path: Path) -> Target | None:
    """Returns what one of our own models is of, if it lies in its result folder. It is judged as that folder is."""
    if not is_result_folder(path.parent) or not model.chains[0].full_sequence:
        return None
    return Target(path.stem, "", tuple(TargetChain(chain.id, sequence_of(chain)) for chain in model.chains))


def _chosen_model(path: Path, number: int | None, job: Job) -> Structure:
    """Returns the file's first MODEL, or the one with this number."""
    member = next(islice(read_members(path), (number or 1) - 1, None), None)
    if member is None:
        raise InputError(f"{path} has fewer than {number} models.", "Choose another {model}.")
    if not number and member.ensemble_size > 1:
        job.on_note(
            Message(f"{path} has {member.ensemble_size:,} models.", "The first is scored; {model} takes another.")
        )
    return replace(member.structure, role=Role.PREDICTED)


def _best_model(folder: Path, job: Job) -> Path:
    """Returns the best model in another program's folder."""
    first, *others = find_jobs(folder)
    if others:
        raise InputError(f"{folder} holds {len(others) + 1} predictions. Give one's folder, or a model's file.")
    job.on_note(f"Using the best model, {first.models[0].structure.name}.")
    return first.models[0].structure


@dataclass(frozen=True)
class Comparer:
    """Compares anything with one native structure."""

    structure: Structure
    chain: str | None
    """The native's chain, or chains as in "A:B". None takes those that match best."""
    job: Job

    def _on_target(self, subject: ContactMap | MappedChain, target: Target) -> Comparison:
        native, pools = placements(self.structure, target, self.chain)
        return Comparison(subject, native, target.sequence, pools)

    def of_record(self, record: Record, method: str | None) -> Comparison:
        """Returns the comparison of the chosen prediction; or of the best model, if the record has no prediction."""
        if predictions := chosen_predictions(record, [method] if method else [], self.job):
            return self._on_target(predictions[0], record.target)
        if record.models:
            return self._on_target(map_own_model(record.models[0], len(record.target)), record.target)
        loaded = [structure for structure in record.structures if structure is not self.structure]
        if not loaded:
            raise InputError(f"{record.target.id} has no prediction and no model. Predict contacts first.")
        self.job.on_note(f"Using {loaded[0].name}.")
        return self._on_target(map_as_built(loaded[0], record.target), record.target)

    def _of_model(self, path: Path, target: Target | None, choices: Choices, keeps_numbers: bool) -> Comparison:
        if choices != Choices(model=choices.model):
            raise InputError(f"{path} is a structure.", "Options such as {offset} are for contact files.")
        model = _chosen_model(path, choices.model, self.job)
        is_one_chain_wanted = self.chain and ":" not in self.chain and len(model.chains) > 1
        if target := target or (None if is_one_chain_wanted else _folder_target(model, path)):
            return self._on_target(map_target(model, target), target)
        match = match_structures(model, self.structure, self.chain, keeps_numbers)
        for note in match.notes:
            self.job.on_note(note)
        return Comparison(match.model, match.native, match.sequence)

    def _placed_by_letters(self, reader: ContactReader, own: ContactFile) -> Comparison:
        """Places a list whose rows name their residues: on the sequence that they spell, or on a native chain's.

        Its letters may spell only a part of the protein, so the placement that scores the most residues is taken.
        """
        sequences = [
            numbered_sequence(chain) or sequence_of(chain) for chain in named_chains(self.structure, self.chain)
        ]
        found = []
        for sequence in dict.fromkeys(filter(None, (own.sequence, *sequences))):
            with suppress(OtherSequence, OtherStructure):
                target = Target.single("", "", sequence)
                found.append(self._on_target(reader.placed_on(target).prediction, target))
        if not found:
            raise InputError(
                f"The residue letters in {reader.path} fit no chain of {self.structure.name}.", "Give {sequence}."
            )
        return max(found, key=lambda comparison: comparison.native.resolved.sum())

    def _of_contacts(self, reader: ContactReader, target: Target | None) -> Comparison:
        file = reader.placed_on(target)
        if file.names_residues and not target:
            return self._placed_by_letters(reader, file)
        if target := target or file.target():
            return self._on_target(file.prediction, target)
        trusts_offset = reader.choices.offset is not None
        native = map_by_numbers(self.structure, file.prediction, self.chain, trusts_offset=trusts_offset)
        self.job.on_note("The prediction names no sequence, so the structure's residue numbers are taken as its own.")
        return Comparison(file.prediction, native, "")

    def of_file(self, path: Path, target: Target | None, choices: Choices, keeps_numbers: bool) -> Comparison:
        """Returns the comparison of the contacts or the model in a file, or of another program's best model.

        `keeps_numbers` is as in `match_structures`.
        """
        kind = kind_of(path)
        if kind in (Kind.STRUCTURE, Kind.MODEL_FOLDER):
            model_file = _best_model(path, self.job) if kind == Kind.MODEL_FOLDER else path
            return self._of_model(model_file, target, choices, keeps_numbers)
        comparison = self._of_contacts(ContactReader(path, choices), target)
        assert isinstance(comparison.subject, ContactMap)
        if doubt := doubt_about_numbering(comparison.subject, comparison.native, str(path)):
            raise doubt
        for note in comparison.subject.notes:
            self.job.on_note(note)
        return comparison
