"""What a comparison is made from: the user's folders and tables, matched up by the targets' names."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from contactscope.formats.domain_table import read_domain_table
from contactscope.formats.kinds import Kind
from contactscope.inputs.entries import read_inputs, read_one_target
from contactscope.inputs.method_folders import files_of_kind
from contactscope.inputs.native_folder import NativeFolder
from contactscope.inputs.target_names import TargetNames
from contactscope.model.record import Record
from contactscope.model.scorecard import Row, Subject
from contactscope.model.target import Target
from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job
from contactscope.tasks import contenders as gather
from contactscope.tasks.contenders import Contender, Given


@dataclass(frozen=True)
class Study:
    """All that a user says about what to compare. The fields are as in `compare`."""

    given: Sequence[Given]
    natives: Path | None = None
    domains: Path | None = None
    sequence: Path | None = None
    alignment: Path | None = None
    methods: Sequence[str] = ()
    readings: Sequence[str] = ()
    rounding: str = "up"


def natives_within(folder: Path) -> Path | None:
    """Returns the folder's own folder of natives, if it has one by that name."""
    children = folder.iterdir() if folder.is_dir() else ()
    return next((child for child in children if child.is_dir() and child.name.lower() in ("native", "natives")), None)


def _sequences(path: Path | None, names: TargetNames, job: Job) -> dict[str, Target | Path]:
    """Returns each target's sequence from a FASTA file; or from a folder, the file that holds it."""
    if path is None:
        return {}
    found: dict[str, Target | Path] = {}
    if path.is_dir():
        found |= files_of_kind(path, [Kind.SEQUENCES], names)
    else:
        targets = [entry.target for entry in read_inputs([path], job) if isinstance(entry, Record)]
        for target in sorted(targets, key=lambda target: len(target.id)):
            if named := names.find(target.id):
                found.setdefault(named.target, target)
    if not found:
        raise InputError(f"No sequence in {path} is named after a target. Name each like its native structure.")
    return found


class Materials:
    """A study's files by target. No prediction is read yet."""

    def __init__(self, study: Study, job: Job) -> None:
        """Raises `InputError` if a folder or a table is of no use at all."""
        self._study = study
        self._job = job
        self._natives = NativeFolder(study.natives) if study.natives else None
        self._listed = read_domain_table(study.domains, job) if study.domains else []
        saved = [gather.saved_contender(given, job) for given in study.given]
        self._names = TargetNames(self._known_names(saved))
        self.contenders = self._all_contenders(saved)
        self._sequences = _sequences(study.sequence, self._names, job)
        self._alignments = self._alignment_files()

    def _known_names(self, saved: Sequence[Contender | None]) -> list[str]:
        if self._listed:
            return [name for subject in self._listed for name in (subject.name, subject.target_name)]
        if self._natives:
            return self._natives.names
        if not any(saved):
            raise InputError("There are no structures to judge by.", "Give {natives}.")
        return [name for contender in saved if contender for name in contender.origins]

    def _all_contenders(self, saved: Sequence[Contender | None]) -> list[Contender]:
        contenders = []
        for given, own in zip(self._study.given, saved, strict=True):
            if own:
                contenders.append(gather.by_target(own, self._names))
            else:
                contenders += gather.folder_contenders(given, self._names, self._natives, self._job)
        for contender in contenders:
            if not contender.origins:
                named_in = self._study.domains or self._study.natives or "the other results"
                raise InputError(
                    f"“{contender.name}” has no contacts, models or results that are named after a target in "
                    f"{named_in}. Name each file like its native structure, as in T0900.rr and T0900.pdb."
                )
        return gather.with_readings(gather.with_distinct_names(contenders), self._study.readings)

    def _alignment_files(self) -> dict[str, Path]:
        folder = self._study.alignment
        files = files_of_kind(folder, [Kind.ALIGNMENT], self._names) if folder and folder.is_dir() else {}
        if folder and not files:
            raise InputError(f"{folder} is no folder of alignments that are named after their targets. Give another.")
        return files

    def subjects(self) -> dict[str, list[Subject]]:
        """Returns what is to be judged, by target."""
        natives = self._natives
        predicted = sorted({name for contender in self.contenders for name in contender.origins})
        if self._listed:
            subjects = [
                replace(subject, native=natives.file_for(subject.name, subject.target_name) if natives else "")
                for subject in self._listed
            ]
        elif natives:
            subjects = [subject for name in predicted for subject in natives.subjects_of(name)]
        else:
            subjects = [Subject(name, name) for name in predicted]
        by_target: dict[str, list[Subject]] = {}
        for subject in dict.fromkeys(subjects):
            by_target.setdefault(subject.target_name, []).append(subject)
        return by_target

    def given_target(self, subject: Subject) -> Target | None:
        """Returns the sequence that the user gave for the subject."""
        given = self._sequences.get(subject.target_name) or self._sequences.get(subject.name)
        return read_one_target(given) if isinstance(given, Path) else given

    def sequences_nearby(self, subject: Subject) -> Iterator[Target]:
        """Yields the sequences that lie among the predictions or the natives, under the target's name."""
        for name in dict.fromkeys((subject.target_name, subject.name)):
            files = [contender.sequences[name] for contender in self.contenders if name in contender.sequences]
            for file in files + (self._natives.sequence_files(name) if self._natives else []):
                with suppress(InputError):
                    yield read_one_target(file)

    def unnamed_rows(self) -> list[Row]:
        """Returns a row, with only its problem, for each result that is named after no target."""
        if self._listed:
            problem = "It is not in the table of domains."
        else:
            problem = "No native structure has its name, or another result was taken for that one."
        names = dict.fromkeys(name for contender in self.contenders for name in contender.unnamed)
        return [Row(Subject(name, name), problem=problem) for name in names]

    def alignment_of(self, subject: Subject) -> Path | None:
        """Returns the alignment that the user gave for the subject."""
        return self._alignments.get(subject.name) or self._alignments.get(subject.target_name)
