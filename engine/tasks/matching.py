"""Puts what `evaluate` judges, and the native structure, on one sequence."""

from collections.abc import Iterator, Sequence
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
from contactscope.formats.structures.reading import read_members
from contactscope.inputs.ensembles import model_files
from contactscope.model.contact_choices import Choices
from contactscope.model.contact_map import ContactMap
from contactscope.model.mapped_chain import MappedChain
from contactscope.model.numbering import sequence_of
from contactscope.model.record import Record
from contactscope.model.restraints import SHORTEST_LINK
from contactscope.model.structure import Role, Structure
from contactscope.model.target import Target, TargetChain
from contactscope.pipeline.imports import doubt_about_numbering
from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job
from contactscope.storage.result_folder import is_result_folder
from contactscope.tasks.predictions import chosen_predictions

_MODEL_KINDS = (Kind.STRUCTURE, Kind.MODEL_FOLDER, Kind.FOLDER)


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


def _models_in(path: Path, job: Job) -> Iterator[tuple[Structure, Path]]:
    """Yields every model in a file or a folder, with its file."""
    files = model_files(path)
    for done, file in enumerate(files):
        for index, member in enumerate(read_members(file)):
            job.progress((done + index / member.ensemble_size) / len(files))
            yield replace(member.structure, role=Role.PREDICTED), file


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

    def _of_models(self, path: Path, target: Target | None, choices: Choices, keeps_numbers: bool) -> Matched:
        if choices != Choices(model=choices.model):
            raise InputError(f"{path} is a structure.", "Options such as {offset} are for contact files.")
        found = next(islice(_models_in(path, self.job), (choices.model or 1) - 1, None), None)
        if found is None:
            raise InputError(f"{path} has fewer than {choices.model} models.", "Choose another {model}.")
        if path.is_dir():
            self.job.on_note(f"Model {choices.model or 1} is {found[1].name}.")
        return self._of_member(*found, target, keeps_numbers)

    def _of_member(self, model: Structure, path: Path, target: Target | None, keeps_numbers: bool) -> Matched:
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
        """Returns the match of the contacts or the model in a file, or of the first model in a folder.

        `keeps_numbers` is as in `match_structures`.
        """
        kind = kind_of(path)
        if kind in _MODEL_KINDS:
            return self._of_models(path, target, choices, keeps_numbers)
        return self.of_contacts(ContactReader(path, choices), target)

    def of_later_models(self, path: Path, target: Target | None, keeps_numbers: bool) -> Iterator[Matched]:
        """Yields the match of each model after the first, in a file or a folder."""
        quiet = replace(self, job=replace(self.job, on_note=Job.on_note))
        for model, file in islice(_models_in(path, self.job), 1, None) if kind_of(path) in _MODEL_KINDS else ():
            yield quiet._of_member(model, file, target, keeps_numbers)

    def of_contacts(self, reader: ContactReader, target: Target | None) -> Matched:
        """Returns the match of a contact file. Raises `Ambiguous` if it fits the native clearly better moved."""
        matched = self._placed_contacts(reader, target)
        assert isinstance(matched.subject, ContactMap)
        if doubt := doubt_about_numbering(matched.subject, matched.native, str(reader.path)):
            raise doubt
        if len(bounds := matched.subject.bounds) and bounds.min() >= SHORTEST_LINK:
            self.job.on_note(
                f"The limits in {reader.path.name} are {bounds.min():g} Å or more, like those of cross-links. Here "
                "each pair is judged as a contact, under 8 Å; to judge it by its own limit, use restraints."
            )
        for note in matched.subject.notes:
            self.job.on_note(note)
        return matched
