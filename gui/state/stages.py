"""What Predict and Fold do to one protein, on the worker thread."""

import ctypes
import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from engine.model.project import Record, Settings
from engine.model.target import Target
from engine.pipeline.methods import METHODS
from engine.runtime.job import Job

if TYPE_CHECKING:
    from engine.pipeline.homologs import HomologFinder

Stages = Callable[[Record, Job], Iterator[Record]]
"""Yields the record after each stage."""


def _start(job: Job) -> None:
    """Loads torch's libraries as torch would, but without the GIL: its own import would freeze the window."""
    job.stage("starting")
    if sys.platform == "linux" and (torch := find_spec("torch")) and torch.origin:
        for name, scope in (("libtorch_global_deps.so", os.RTLD_GLOBAL), ("libtorch.so", os.RTLD_LOCAL)):
            ctypes.CDLL(None).dlopen(os.fsencode(Path(torch.origin).parent / "lib" / name), os.RTLD_NOW | scope)


@dataclass
class Prediction:
    """The stages of Predict. One serves a whole batch, so that its proteins share the database scans."""

    settings: Settings
    targets: list[Target]
    finder: "HomologFinder | None" = None

    def _aligned(self, record: Record, job: Job) -> Record:
        from engine.pipeline.homologs import HomologFinder  # slow to import, like all the stages

        old, search = record.homologs, self.settings.search
        if old and old.complete and record.search == search and not Path(search.alignment).is_file():
            return record
        self.finder = self.finder or HomologFinder(self.settings, self.targets)
        record = self.finder.align(record, job)
        assert record.homologs is not None
        if old is None or np.array_equal(old.alignment.letters, record.homologs.alignment.letters):
            return record
        own = {name: each for name, each in record.contacts.items() if name not in METHODS}
        return replace(record, contacts=own, failures={}, folding=None)

    def __call__(self, record: Record, job: Job) -> Iterator[Record]:
        _start(job)
        record = self._aligned(record, job)
        yield record
        from engine.pipeline.predict import Predictor

        predictor = Predictor(record, self.settings, job)
        for _ in predictor.run(self.settings.methods):
            yield predictor.record


def folding(settings: Settings, method: str, residues: str, states: str | None) -> Stages:
    def stages(record: Record, job: Job) -> Iterator[Record]:
        _start(job)
        from engine.pipeline.predict import Predictor

        predictor = Predictor(record, settings, job)
        predictor.fold(record.contacts[method], residues, states)
        yield predictor.record

    return stages
