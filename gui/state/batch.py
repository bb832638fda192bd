"""Calls the engine's `run` on the worker thread."""

import ctypes
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from engine.model.contact_map import ContactMap
from engine.model.homologs import AlignmentSource
from engine.model.record import Record
from engine.model.target import Target
from engine.pipeline.preview import preliminary_map
from engine.pipeline.request import Request
from engine.runtime.job import Job

if TYPE_CHECKING:
    from engine.pipeline.homologs import HomologFinder
    from engine.pipeline.run import Step


def _load_torch_libraries() -> None:
    """Loads torch's libraries as torch would, but without the GIL: its own import would freeze the window."""
    torch = find_spec("torch")
    if sys.platform == "linux" and torch and torch.origin:
        for name, scope in (("libtorch_global_deps.so", os.RTLD_GLOBAL), ("libtorch.so", os.RTLD_LOCAL)):
            ctypes.CDLL(None).dlopen(os.fsencode(Path(torch.origin).parent / "lib" / name), os.RTLD_NOW | scope)


@dataclass
class Batch:
    """The proteins that were queued together, which share the scans of a database."""

    searches: list[tuple[Target, AlignmentSource]]
    _finder: "HomologFinder | None" = None

    def preview(self, record: Record, request: Request, job: Job) -> ContactMap | None:
        """Returns a map to show until the protein's run has made one, if there is a quick way to it."""
        job.stage("starting")
        _load_torch_libraries()
        return preliminary_map(record, request, job)

    def run(self, record: Record, request: Request, job: Job) -> Iterator["Step"]:
        """Yields the steps of one protein's run."""
        job.stage("starting")
        _load_torch_libraries()
        from engine.pipeline.homologs import HomologFinder  # slow to import, like all the stages
        from engine.pipeline.run import run

        self._finder = self._finder or HomologFinder(self.searches)
        return run(record, request, job, self._finder)
