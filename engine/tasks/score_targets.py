"""Makes the scorecard: reads each target's files once, and judges every method on each of its domains."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from contactscope.formats.alignments.reading import read_alignment
from contactscope.formats.domain_table import read_domain_table
from contactscope.formats.kinds import Kind
from contactscope.formats.structures.reading import first_structure
from contactscope.inputs.entries import read_inputs, read_one_target
from contactscope.inputs.method_folders import files_of_kind
from contactscope.inputs.native_folder import NativeFolder
from contactscope.inputs.target_names import TargetNames
from contactscope.model.record import Record
from contactscope.model.scorecard import Cell, Row, Scorecard, Subject
from contactscope.model.structure import Structure
from contactscope.model.target import Target
from contactscope.reports.status import out_of_date
from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job
from contactscope.tasks import contenders as gather
from contactscope.tasks.contenders import Contender, Given
from contactscope.tasks.entrants import Entrant, file_entrant, saved_entrants, saved_protein
from contactscope.tasks.judge_row import RowJudge, candidate_targets, cause_of
from contactscope.tasks.remarks import Question, Remarks

_NO_RESULT = "No method has a result for it."
Key = tuple[int, str]
"""A method, by its contender's index and its label there."""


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


class Scored(NamedTuple):
    """The scorecard, and what the user could settle to fill its gaps."""

    scorecard: Scorecard
    questions: Sequence[Question]
    needs_sequences: bool
    """Whether a file was left out for want of the sequence that it is numbered by."""


@dataclass
class _Draft:
    """A row, before the methods have their names."""

    row: Row
    cells: dict[Key, Cell] = field(default_factory=dict)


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


class _Scorer:
    def __init__(self, study: Study, job: Job) -> None:
        self._study = study
        self._first_notes: list[str] = []
        job = self._job = replace(job, on_note=self._first_notes.append)
        self._remarks = Remarks()
        self._unreadable: dict[tuple[int, str], Cell] = {}
        """The saved proteins that are damaged, by contender and target. Their methods are known only at the end."""
        self._natives = NativeFolder(study.natives) if study.natives else None
        self._listed = read_domain_table(study.domains, job) if study.domains else []
        saved = [gather.saved_contender(given, job) for given in study.given]
        self._names = TargetNames(self._known_names(saved))
        self._contenders = self._all_contenders(saved)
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
                    f"{contender.name} has no contacts, models or results that are named after a target in "
                    f"{named_in}. Name each file like its native structure, as in T0900.rr and T0900.pdb."
                )
        return gather.with_readings(gather.with_distinct_names(contenders), self._study.readings)

    def _alignment_files(self) -> dict[str, Path]:
        folder = self._study.alignment
        files = files_of_kind(folder, [Kind.ALIGNMENT], self._names) if folder and folder.is_dir() else {}
        if folder and not files:
            raise InputError(f"{folder} is no folder of alignments that are named after their targets. Give another.")
        return files

    def _subjects(self) -> dict[str, list[Subject]]:
        """Returns what is to be judged, by target."""
        natives = self._natives
        predicted = sorted({name for contender in self._contenders for name in contender.origins})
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

    def _note_state(self, entrant: Entrant, job: Job) -> None:
        assert entrant.record is not None
        name = entrant.origin.prediction
        if name in out_of_date(entrant.record, check_source=False):
            job.on_note(f"The result of {name} is out of date.")
        if name in entrant.record.predictions and not entrant.record.predictions[name].complete:
            job.on_note(f"The result of {name} was cut short by the time limit.")

    def _read_entrants(self, name: str) -> dict[Key, Entrant]:
        """Returns what each method has under a target's or a domain's name."""
        entrants = {}
        for index, contender in enumerate(self._contenders):
            job = self._remarks.job_for(contender.name, name, Job(stop=self._job.stop))
            for label, origin in contender.origins.get(name, {}).items():
                if not origin.saved:
                    entrants[index, label] = file_entrant(origin, job)
                    continue
                try:
                    own = saved_entrants(origin, saved_protein(origin, contender.proteins, Job(stop=job.stop)))
                except InputError as error:
                    self._unreadable[index, name] = Cell(origin, contacts_problem=cause_of(error, origin.saved))
                    continue
                for method, entrant in own.items():
                    if method in self._study.methods or not self._study.methods:
                        entrants[index, method] = entrant
                        self._note_state(entrant, job)
        return entrants

    def _native(self, subject: Subject, entrants: Sequence[Entrant], read: dict[str, Structure], job: Job) -> Structure:
        if subject.native:
            if subject.native not in read:
                read[subject.native] = first_structure(Path(subject.native), job)
            return read[subject.native]
        if self._natives:
            raise InputError("No native structure has its name.")
        for entrant in entrants:
            if entrant.record and entrant.record.native:
                return entrant.record.native
        raise InputError("It has no native structure.")

    def _given_target(self, subject: Subject) -> Target | None:
        given = self._sequences.get(subject.target_name) or self._sequences.get(subject.name)
        return read_one_target(given) if isinstance(given, Path) else given

    def _sequences_nearby(self, subject: Subject) -> Iterator[Target]:
        """Yields the sequences that lie among the predictions or the natives, under the target's name."""
        for name in dict.fromkeys((subject.target_name, subject.name)):
            files = [contender.sequences[name] for contender in self._contenders if name in contender.sequences]
            for file in files + (self._natives.sequence_files(name) if self._natives else []):
                with suppress(InputError):
                    yield read_one_target(file)

    def _with_depths(self, cells: dict[Key, Cell], subject: Subject, judge: RowJudge, job: Job) -> dict[Key, Cell]:
        """Returns the cells, where a method without an alignment of its own has the user's, or else another's."""
        shared = next((cell.depth for cell in cells.values() if cell.depth), None)
        file = self._alignments.get(subject.name) or self._alignments.get(subject.target_name)
        if file and judge.target:
            try:
                shared = judge.depth(read_alignment(file, judge.target))
            except InputError as error:
                job.on_note(cause_of(error, str(file)))
        return {key: replace(cell, depth=cell.depth or shared) for key, cell in cells.items()}

    def _draft(self, subject: Subject, entrants: dict[Key, Entrant], natives: dict[str, Structure]) -> _Draft:
        quiet = Job(stop=self._job.stop)
        job = self._remarks.job_for("", subject.name, quiet)
        listed = list(entrants.values())
        try:
            if not entrants:
                raise InputError(_NO_RESULT)
            native = self._native(subject, listed, natives, job)
            if not self._listed and not self._natives:
                subject = replace(subject, residues=next(own.record.domain for own in listed if own.record))
            judge = RowJudge(subject, native, job)
            judge.choose_target(self._given_target(subject), candidate_targets(listed, self._sequences_nearby(subject)))
        except InputError as error:
            return _Draft(Row(subject, problem=cause_of(error, subject.native)))
        cells = {}
        for key, entrant in entrants.items():
            source = self._contenders[key[0]].name
            own_job = self._remarks.job_for(source, subject.name, quiet)
            cells[key] = judge.cell(entrant, own_job, partial(self._remarks.add_error, source))
        row = Row(replace(subject, chain=judge.chain), target=judge.target)
        return _Draft(row, self._with_depths(cells, subject, judge, job))

    def _drafts_of(self, target_name: str, subjects: Sequence[Subject]) -> list[_Draft]:
        """A file that is named after a domain comes before one for the whole target."""
        whole = self._read_entrants(target_name)
        natives: dict[str, Structure] = {}
        drafts = []
        for subject in subjects:
            own = self._read_entrants(subject.name) if subject.name != target_name else {}
            drafts.append(self._draft(subject, whole | own, natives))
        return drafts

    def _named_row(self, draft: _Draft, names: dict[Key, str]) -> Row:
        subject = draft.row.subject
        cells = {}
        for key, name in names.items():
            damaged = self._unreadable.get((key[0], subject.name)) or self._unreadable.get(
                (key[0], subject.target_name)
            )
            if cell := draft.cells.get(key) or damaged:
                cells[name] = cell
        if cells and not draft.cells and draft.row.problem == _NO_RESULT:
            return replace(draft.row, problem=next(iter(cells.values())).contacts_problem)
        return replace(draft.row, cells=cells)

    def _unnamed_rows(self) -> list[Row]:
        if self._listed:
            problem = "It is not in the table of domains."
        else:
            problem = "No native structure has its name, or another result was taken for that one."
        names = dict.fromkeys(name for contender in self._contenders for name in contender.unnamed)
        return [Row(Subject(name, name), problem=problem) for name in names]

    def scored(self) -> Scored:
        by_target = self._subjects()
        drafts = []
        for done, (target_name, subjects) in enumerate(by_target.items()):
            self._job.progress(done / len(by_target))
            drafts += self._drafts_of(target_name, subjects)
        names = gather.method_names(self._contenders, dict.fromkeys(key for draft in drafts for key in draft.cells))
        if unknown := set(self._study.methods) - {label for _, label in names}:
            raise InputError(
                f"None of the results has the method {', '.join(sorted(unknown))}.", "Give another {method}."
            )
        rows = [self._named_row(draft, names) for draft in drafts]
        notes = self._first_notes + self._remarks.notes()
        scorecard = Scorecard(tuple(names.values()), (*rows, *self._unnamed_rows()), self._study.rounding, tuple(notes))
        file_counts = {contender.name: len(contender.origins) for contender in self._contenders}
        return Scored(scorecard, self._remarks.questions(file_counts), self._remarks.needs_sequences)


def score_targets(study: Study, job: Job) -> Scored:
    """Returns every method's scores. A file that cannot be read costs only its own cell, which says why."""
    if not study.given:
        raise InputError("There is nothing to compare. Give a batch's results, or a folder of contact files.")
    return _Scorer(study, job.stage("comparing")).scored()
