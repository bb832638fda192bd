"""Makes the scorecard: reads each target's files once, and judges every method on each of its domains."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from contactscope.formats.alignments.reading import read_alignment
from contactscope.formats.structures.reading import first_structure
from contactscope.model.scorecard import Cell, Row, Scorecard, Subject
from contactscope.model.structure import Structure
from contactscope.reports.status import out_of_date
from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job
from contactscope.tasks import contenders as gather
from contactscope.tasks.entrants import Entrant, file_entrant, saved_entrants, saved_protein
from contactscope.tasks.judge_row import RowJudge, candidate_targets, cause_of
from contactscope.tasks.remarks import Question, Remarks
from contactscope.tasks.study import Materials, Study

_NO_RESULT = "No method has a result for it."
Key = tuple[int, str]
"""A method, by its contender's index and its label there."""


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


class _Scorer:
    def __init__(self, study: Study, job: Job) -> None:
        self._study = study
        self._first_notes: list[str] = []
        self._job = job
        self._materials = Materials(study, replace(job, on_note=self._first_notes.append))
        self._contenders = self._materials.contenders
        self._remarks = Remarks()
        self._unreadable: dict[str, dict[int, Cell]] = {}
        """The saved proteins that are damaged, by target and contender. Their methods are known only at the end."""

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
                    damaged = Cell(origin, contacts_problem=cause_of(error, origin.saved))
                    self._unreadable.setdefault(name, {})[index] = damaged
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
        if self._study.natives:
            raise InputError("No native structure has its name.")
        for entrant in entrants:
            if entrant.record and entrant.record.native:
                return entrant.record.native
        raise InputError("It has no native structure.")

    def _with_depths(self, cells: dict[Key, Cell], subject: Subject, judge: RowJudge, job: Job) -> dict[Key, Cell]:
        """Returns the cells, where a method without an alignment of its own has the user's, or else another's."""
        shared = next((cell.depth for cell in cells.values() if cell.depth), None)
        file = self._materials.alignment_of(subject)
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
            if not self._study.domains and not self._study.natives:
                subject = replace(subject, residues=next(own.record.domain for own in listed if own.record))
            judge = RowJudge(subject, native, job)
            candidates = candidate_targets(listed, self._materials.sequences_nearby(subject))
            judge.choose_target(self._materials.given_target(subject), candidates)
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
        damaged = self._unreadable.get(subject.target_name, {}) | self._unreadable.get(subject.name, {})
        for (index, label), name in names.items():
            if cell := draft.cells.get((index, label)) or damaged.get(index):
                cells[name] = cell
        if cells and not draft.cells and draft.row.problem == _NO_RESULT:
            return replace(draft.row, problem=next(iter(cells.values())).contacts_problem)
        return replace(draft.row, cells=cells)

    def scored(self) -> Scored:
        by_target = self._materials.subjects()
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
        scorecard = Scorecard(
            tuple(names.values()), (*rows, *self._materials.unnamed_rows()), self._study.rounding, tuple(notes)
        )
        file_counts = {contender.name: len(contender.origins) for contender in self._contenders}
        return Scored(scorecard, self._remarks.questions(file_counts), self._remarks.needs_sequences)


def score_targets(study: Study, job: Job) -> Scored:
    """Returns every method's scores. A file that cannot be read costs only its own cell, which says why."""
    if not study.given:
        raise InputError("There is nothing to compare. Give a batch's results, or a folder of contact files.")
    return _Scorer(study, job.stage("comparing")).scored()
