"""Calls the engine's `run` on the worker thread."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from contactscope.model.contact_map import ContactMap
from contactscope.model.homologs import AlignmentSource
from contactscope.model.record import Record
from contactscope.model.target import Target
from contactscope.pipeline.preview import preliminary_map
from contactscope.pipeline.request import Request
from contactscope.runtime.job import Job
from contactscope.runtime.libraries import load_torch_libraries

if TYPE_CHECKING:
    from contactscope.pipeline.homologs import HomologFinder
    from contactscope.pipeline.run import Step


_loading = threading.Lock()


def load_engine(job: Job) -> None:
    """Imports the stages, which takes seconds. Two threads do not do so at once."""
    with _loading:
        load_torch_libraries()  # or its import would freeze the window
        for module in (
            "contactscope.pipeline.run",
            "contactscope.pipeline.predict",
            "contactscope.predictors.fusion.predict",
        ):
            job.check()
            import_module(module)


@dataclass
class Batch:
    """The proteins that were queued together, which share the scans of a database."""

    searches: list[tuple[Target, AlignmentSource]]
    _finder: "HomologFinder | None" = None

    def preview(self, record: Record, request: Request, job: Job) -> ContactMap | None:
        """Returns a map to show until the protein's run has made one, if there is a quick way to it."""
        load_engine(job.stage("starting"))
        return preliminary_map(record, request, job)

    def run(self, record: Record, request: Request, job: Job) -> Iterator["Step"]:
        """Yields the steps of one protein's run."""
        load_engine(job.stage("starting"))
        from contactscope.pipeline.homologs import HomologFinder  # slow to import, like all the stages
        from contactscope.pipeline.run import run

        self._finder = self._finder or HomologFinder(self.searches)
        return run(record, request, job, self._finder)
