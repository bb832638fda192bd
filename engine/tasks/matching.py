"""Puts what `evaluate` judges, and the native structure, on one sequence."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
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


class Matched(NamedTuple):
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
class Matcher:
    """Matches anything with one native structure."""

    structure: Structure
    chain: str | None
    """The native's chain, or chains as in "A:B". None takes those that match best."""
    job: Job
    _placements: dict[Target, tuple[MappedChain, list[Pool]]] = field(default_factory=dict)

    def placed(self, target: Target) -> tuple[MappedChain, list[Pool]]:
        """Returns the native structure's `placements` on the target, which are worked out once."""
        if target not in self._placements:
            self._placements[target] = placements(self.structure, target, self.chain)
        return self._placements[target]

    def on_target(self, subject: ContactMap | MappedChain, target: Target) -> Matched:
        """Returns the match of what lies on the target already."""
        native, pools = self.placed(target)
        return Matched(subject, native, target.sequence, pools)

    def of_record(self, record: Record, method: str | None) -> Matched:
        """Returns the match of the chosen prediction; or of the best model, if the record has no prediction."""
        if predictions := chosen_predictions(record, [method] if method else [], self.job):
            return self.on_target(predictions[0], record.target)
        if record.models:
            return self.on_target(map_own_model(record.models[0], len(record.target)), record.target)
        loaded = [structure for structure in record.structures if structure is not self.structure]
        if not loaded:
            raise InputError(f"{record.target.id} has no prediction and no model. Predict contacts first.")
        self.job.on_note(f"Using {loaded[0].name}.")
        return self.on_target(map_as_built(loaded[0], record.target), record.target)

    def _of_model_file(self, path: Path, target: Target | None, choices: Choices, keeps_numbers: bool) -> Matched:
        if choices != Choices(model=choices.model):
            raise InputError(f"{path} is a structure.", "Options such as {offset} are for contact files.")
        model = _chosen_model(path, choices.model, self.job)
        is_one_chain_wanted = self.chain and ":" not in self.chain and len(model.chains) > 1
        target = target or (None if is_one_chain_wanted else _folder_target(model, path))
        return self.of_model(model, target, keeps_numbers)

    def of_model(self, model: Structure, target: Target | None, keeps_numbers: bool) -> Matched:
        """Returns the match of a model: on the target, or with none as in `match_structures`."""
        if target:
            return self.on_target(map_target(model, target), target)
        match = match_structures(model, self.structure, self.chain, keeps_numbers)
        for note in match.notes:
            self.job.on_note(note)
        return Matched(match.model, match.native, match.sequence)

    def _placed_by_letters(self, reader: ContactReader, own: ContactFile) -> Matched:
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
                found.append(self.on_target(reader.placed_on(target).prediction, target))
        if not found:
            raise InputError(
                f"The residue letters in {reader.path} fit no chain of {self.structure.name}.", "Give {sequence}."
            )
        return max(found, key=lambda matched: matched.native.resolved.sum())

    def _placed_contacts(self, reader: ContactReader, target: Target | None) -> Matched:
        file = reader.placed_on(target)
        if file.names_residues and not target:
            return self._placed_by_letters(reader, file)
        if target := target or file.target():
            return self.on_target(file.prediction, target)
        trusts_offset = reader.choices.offset is not None
        native = map_by_numbers(self.structure, file.prediction, self.chain, trusts_offset=trusts_offset)
        self.job.on_note("The prediction names no sequence, so the structure's residue numbers are taken as its own.")
        return Matched(file.prediction, native, "")

    def of_file(self, path: Path, target: Target | None, choices: Choices, keeps_numbers: bool) -> Matched:
        """Returns the match of the contacts or the model in a file, or of another program's best model.

        `keeps_numbers` is as in `match_structures`.
        """
        kind = kind_of(path)
        if kind == Kind.FOLDER:
            raise InputError(f"{path} is a folder. Give one file; or to judge many targets at once, use compare.")
        if kind in (Kind.STRUCTURE, Kind.MODEL_FOLDER):
            model_file = _best_model(path, self.job) if kind == Kind.MODEL_FOLDER else path
            return self._of_model_file(model_file, target, choices, keeps_numbers)
        return self.of_contacts(ContactReader(path, choices), target)

    def of_contacts(self, reader: ContactReader, target: Target | None) -> Matched:
        """Returns the match of a contact file. Raises `Ambiguous` if it fits the native clearly better moved."""
        matched = self._placed_contacts(reader, target)
        assert isinstance(matched.subject, ContactMap)
        if doubt := doubt_about_numbering(matched.subject, matched.native, str(reader.path)):
            raise doubt
        for note in matched.subject.notes:
            self.job.on_note(note)
        return matched
