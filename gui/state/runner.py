"""The queue: runs proteins one after another, and puts each result into the workspace as it arrives."""

import logging
from collections.abc import Iterable
from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from engine.model.project import Record
from engine.runtime.errors import Cancelled, UserFacingError, explain
from engine.runtime.job import Job
from gui.state.stages import Stages
from gui.state.study import Study
from gui.state.tasks import Task
from gui.state.workspace import Workspace

log = logging.getLogger(__name__)


class Runner(QObject):
    changed = Signal()
    progressed = Signal(str, float)
    _arrived = Signal(object, object, object)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._waiting: dict[int, Stages] = {}
        self._task: Task | None = None
        self.running: int | None = None
        self.status: dict[int, str] = {}
        """By record: waiting, running, done, cancelled or failed."""
        self.problems: dict[int, str] = {}
        self._arrived.connect(self._merge)

    @property
    def busy(self) -> bool:
        return self._task is not None

    def is_queued(self, index: int) -> bool:
        return index == self.running or index in self._waiting

    def submit(self, indices: Iterable[int], stages: Stages) -> None:
        for index in indices:
            if not self.is_queued(index):
                self._waiting[index], self.status[index] = stages, "waiting"
                self.problems.pop(index, None)
        self._start_next()

    def cancel(self, indices: Iterable[int] | None = None) -> None:
        """By default, everything."""
        for index in list(self.status if indices is None else indices):
            if self._waiting.pop(index, None):
                self.status[index] = "cancelled"
            elif index == self.running and self._task:
                self._task.cancel()
        self.changed.emit()

    def reset(self) -> None:
        """Ends the thread, and drops whatever it has yet to deliver."""
        self.cancel()
        task, self._task, self.running, self.status, self.problems = self._task, None, None, {}, {}
        if task:
            task.wait()
        self.changed.emit()

    def _start_next(self) -> None:
        if self._task is None and self._waiting:
            index = next(iter(self._waiting))
            stages = self._waiting.pop(index)
            record = self._workspace.records[index]
            rounding = self._workspace.settings.rounding

            def work(job: Job) -> None:
                before = record
                for after in stages(record, job):
                    self._arrived.emit(job, before, Study(after, rounding).prepared())
                    before = after

            self._task, self.running, self.status[index] = Task(work), index, "running"
            self._task.progressed.connect(self.progressed)
            self._task.noted.connect(self._note)
            self._task.finished.connect(self._finished)
            self._task.start()
        self.changed.emit()

    def _note(self, text: str) -> None:
        log.info("%s", text)

    def _merge(self, job: Job, before: Record, study: Study) -> None:
        """Takes only what the stage changed: meanwhile the user may have loaded a native or imported contacts."""
        if self._task is None or job is not self._task.job or self.running is None:
            return
        now, after = self._workspace.records[self.running], study.record
        imported = {name: each for name, each in now.contacts.items() if name not in before.contacts}
        merged = replace(
            after, contacts=after.contacts | imported, structure=now.structure, chain=now.chain, domain=now.domain
        )
        same_native = (now.structure, now.chain, now.domain) == (after.structure, after.chain, after.domain)
        unchanged = same_native and not imported
        rounding = self._workspace.settings.rounding
        self._workspace.put(
            self.running, study if unchanged and study.rounding == rounding else Study(merged, rounding)
        )
        for stage, seconds in after.seconds.items() - before.seconds.items():
            log.info("%s: %s took %.1f s. %s", after.target.id, stage, seconds, after.failures.get(stage, ""))

    def _finished(self) -> None:
        task, index = self._task, self.running
        if task is None or index is None or self.sender() is not task:
            return
        task.wait()
        record = self._workspace.records[index]
        if isinstance(task.error, Cancelled):
            self.status[index] = "cancelled"
        elif task.error:
            self.status[index], self.problems[index] = "failed", explain(task.error)
            log.error(
                "%s: %s",
                record.target.id,
                explain(task.error),
                exc_info=None if isinstance(task.error, UserFacingError) else task.error,
            )
        else:
            self.status[index] = "failed" if record.failures.keys() & set(self._workspace.settings.methods) else "done"
        self._task = self.running = None
        self._start_next()
