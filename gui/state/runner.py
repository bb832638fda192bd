"""The queue: runs proteins one after another, and puts each result into the workspace as it arrives."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple, TypeVar

from PySide6.QtCore import QObject, Signal

from contactscope.gui.state.tasks import Task
from contactscope.gui.state.wording import in_window_words
from contactscope.gui.state.workspace import Preview, Workspace
from contactscope.model.contact_map import ContactMap
from contactscope.model.record import Record
from contactscope.reports.analysis import Analysis
from contactscope.reports.status import Reasons
from contactscope.runtime.errors import Cancelled, UserFacingError
from contactscope.runtime.job import Job
from contactscope.tasks.running import Batch, ReplacementRefused, Request, load_engine, outlook

Value = TypeVar("Value")
log = logging.getLogger(__name__)
_USER_FIELDS = ("source", "structures", "native_name", "domain", "tracks", "restraints", "scans")


class Refusal(NamedTuple):
    """A request that waits for the user's word, and the results that it would replace."""

    request: Request
    reasons: Reasons


def _with_user_changes(after: Record, before: Record, now: Record) -> Record:
    """Returns a run's next record, with what the user has changed since the run's last one."""
    changes = {name: getattr(now, name) for name in _USER_FIELDS if getattr(now, name) != getattr(before, name)}
    added = {name: prediction for name, prediction in now.predictions.items() if name not in before.predictions}
    if not after.target.has_same_residues(now.target):  # the rest was chosen for the old sequence
        return replace(after, structures=now.structures)
    return replace(after, predictions=after.predictions | added, **changes) if changes or added else after


class Runner(QObject):
    """Runs the queued requests on one worker thread."""

    changed = Signal()
    progressed = Signal(str, float)
    refused = Signal(object)
    """The queue is empty, and these requests, by record, wait for the user's word."""
    _arrived = Signal(object, object, object)
    _previewed = Signal(object, object)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._waiting: dict[int, tuple[Request, Batch]] = {}
        self._refusals: dict[int, Refusal] = {}
        self._task: Task | None = None
        self._request = Request()
        self._batch = Batch()
        self.running: int | None = None
        self.status: dict[int, str] = {}
        """By record: waiting, running, done, up to date, cancelled, not replaced or failed."""
        self.problems: dict[int, str] = {}
        self._arrived.connect(self._merge)
        self._previewed.connect(self._show_preview)
        workspace.reordered.connect(self._follow_proteins)

    def _follow_proteins(self, places: dict[int, int]) -> None:
        """Keeps all that is known by a protein's index. One that is running is never removed."""

        def moved(by_index: dict[int, Value]) -> dict[int, Value]:
            return {places[index]: value for index, value in by_index.items() if index in places}

        self._waiting = moved(self._waiting)
        self._refusals = moved(self._refusals)
        self.status = moved(self.status)
        self.problems = moved(self.problems)
        if self.running is not None and self.running != places[self.running]:
            self.running = places[self.running]
            self._workspace.show_preview(None)

    @property
    def busy(self) -> bool:
        """Whether a protein is running."""
        return self._task is not None

    def is_queued(self, index: int) -> bool:
        """Returns whether the record is waiting or running."""
        return index == self.running or index in self._waiting

    def submit(self, requests: Mapping[int, Request]) -> None:
        """Queues a request for each record that has none in the queue yet."""
        batch = Batch()
        for index, request in requests.items():
            if not self.is_queued(index):
                record = self._workspace.records[index]
                if source := outlook(record, request).source:
                    batch.searches.append((request.target or record.target, source))
                self._waiting[index] = (request, batch)
                self.status[index] = "waiting"
                self.problems.pop(index, None)
                self._refusals.pop(index, None)
        self._start_next()

    def cancel(self, indices: Iterable[int] | None = None) -> None:
        """Stops these records' runs; by default, all."""
        for index in list(self.status if indices is None else indices):
            self._refusals.pop(index, None)
            if self._waiting.pop(index, None):
                self.status[index] = "cancelled"
            elif index == self.running and self._task:
                self._task.cancel()
        self.changed.emit()

    def reset(self) -> None:
        """Ends the thread, and drops whatever it has yet to deliver."""
        self.cancel()
        task = self._task
        self._task = None
        self.running = None
        self.status = {}
        self.problems = {}
        if task:
            task.join()
            self._batch.close()
        self._workspace.show_preview(None)
        self.changed.emit()

    def _start_next(self) -> None:
        if self._task is None and self._waiting:
            self._start(next(iter(self._waiting)))
        self.changed.emit()
        if self._task is None and self._refusals:
            refusals = self._refusals
            self._refusals = {}
            self.refused.emit(refusals)

    def _start(self, index: int) -> None:
        request, batch = self._waiting.pop(index)
        record = self._workspace.records[index]
        rounding = self._workspace.settings.rounding
        is_shown = index == self._workspace.index

        def work(job: Job) -> dict[str, Exception | None]:
            load_engine(job.stage("starting"))
            if is_shown and (contacts := batch.preview(record, request, job)):
                self._previewed.emit(job, contacts)
            before = record
            errors = {}
            for step in batch.run(record, request, job):
                if step.record is not before:
                    self._arrived.emit(job, before, Analysis(step.record, rounding).prepared())
                before = step.record
                errors[step.stage] = step.error
            return errors

        self._task = Task(work)
        self._request = request
        self._batch = batch
        self.running = index
        self.status[index] = "running"
        self._task.progressed.connect(self.progressed)
        self._task.noted.connect(self._note)
        self._task.finished.connect(self._finished)
        self._task.begin()

    def _note(self, text: str) -> None:
        log.info("%s", text)

    def _show_preview(self, job: Job, contacts: ContactMap) -> None:
        if self._task and job is self._task.job and self.running is not None:
            self._workspace.show_preview(Preview(self.running, contacts))

    def _merge(self, job: Job, before: Record, analysis: Analysis) -> None:
        if self._task is None or job is not self._task.job or self.running is None:
            return
        after = analysis.record
        rounding = self._workspace.settings.rounding
        merged = _with_user_changes(after, before, self._workspace.records[self.running])
        is_prepared = merged is after and analysis.rounding == rounding
        text = "Fold" if self._request.fold else "Predict" if self._request.methods else "Align"
        self._workspace.put(text, self.running, analysis if is_prepared else Analysis(merged, rounding), self._batch)
        for stage, seconds in after.seconds.items() - before.seconds.items():
            log.info("%s: %s took %.1f s.", after.target.id, stage, seconds)

    def _outcome(self, task: Task, index: int) -> str:
        """Returns the status of a run that has ended, and keeps its problem or its refusal."""
        if isinstance(task.error, Cancelled):
            return "cancelled"
        if isinstance(task.error, ReplacementRefused):
            self._refusals[index] = Refusal(self._request, task.error.reasons)
            return "not replaced"
        errors = [task.error] if task.error else list(filter(None, task.result.values()))
        for error in errors:
            trace = None if isinstance(error, UserFacingError) else error
            log.error("%s: %s", self._workspace.records[index].target.id, in_window_words(error), exc_info=trace)
        if errors:
            self.problems[index] = "\n\n".join(dict.fromkeys(map(in_window_words, errors)))
            return "failed"
        return "done" if any(task.result) else "up to date"

    def _finished(self) -> None:
        task = self._task
        index = self.running
        if task is None or index is None or self.sender() is not task:
            return
        task.join()
        self.status[index] = self._outcome(task, index)
        self._task = self.running = None
        if all(batch is not self._batch for _, batch in self._waiting.values()):
            self._batch.close()
        self._workspace.show_preview(None)
        self._workspace.recheck()
        self._start_next()
