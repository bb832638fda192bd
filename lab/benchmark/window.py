"""How quickly the real window starts and redraws, and how long its event loop stalls during a run. Needs a display."""

import os
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from contactscope.formats.structures.model_files import format_backbone
from contactscope.formats.structures.reading import read_structure
from contactscope.gui.commands.edits import Item
from contactscope.gui.main_window import MainWindow
from contactscope.gui.state.background import Background
from contactscope.inputs.records import with_id
from contactscope.model.alignment import Alignment
from contactscope.model.alphabet import AMINO_ACIDS
from contactscope.model.contact_map import ContactMap
from contactscope.model.distogram import BINS, EDGES, Distogram, LocalStructure
from contactscope.model.geometry import CB, distance_matrix, nearness
from contactscope.model.homologs import Homologs
from contactscope.model.project import Project
from contactscope.model.record import Record
from contactscope.model.structure import Chain, Structure
from contactscope.model.target import Target
from contactscope.resources import EXAMPLE_NATIVE
from contactscope.storage.project_file import write_project
from contactscope.tasks.parts import Part, Sort

_QUIT_WHEN_IDLE = """
import os, main, contactscope.gui.commands.documents as documents
from PySide6.QtWidgets import QApplication
documents.Documents.offer_recovery = lambda self: (QApplication.processEvents(), os._exit(0))
main.main()
"""


def _large_record(length: int = 2000, rows: int = 50_000) -> Record:
    """Copies of trypsin in a row, with a noisy prediction and a random alignment."""
    rng = np.random.default_rng(0)
    trypsin = read_structure(EXAMPLE_NATIVE).chains[0]
    index = np.arange(length)
    copy, residue = np.divmod(index, len(trypsin.sequence))
    backbone = trypsin.backbone[residue] + 36 * np.column_stack([copy // 4, copy // 2 % 2, copy % 2])[:, None]
    alignment = Alignment(rng.choice(np.frombuffer(AMINO_ACIDS.encode(), np.uint8), (rows, length)), ("row",) * rows)
    distances = distance_matrix(backbone[:, CB])
    scores = nearness(distances) ** 0.5 * (distances < 12) * rng.uniform(0.7, 1, (length, length))
    bins = np.eye(BINS, dtype=np.float16)[np.digitize(distances + rng.normal(0, 0.5, distances.shape), EDGES)]
    distogram = Distogram(0.9 * bins + np.float16(0.1 / BINS), np.zeros((length, length, 3), np.float16))
    local = LocalStructure(rng.dirichlet(np.ones(3), length), rng.random(length), np.zeros((length, 2, 2)))
    prediction = ContactMap.from_matrix("noisy", scores, calibrated=True, distogram=distogram, local=local)
    return Record(
        Target.single("large", "large", alignment.query),
        homologs=Homologs(alignment, rows, "random rows"),
        predictions={"noisy": prediction},
    ).with_native(Structure("copies", (Chain("A", alignment.query, index + 1, " " * length, backbone),)))


def _slowest(name: str, step: Callable[[int], object]) -> None:
    times = []
    for number in range(25):
        began = time.perf_counter()
        step(number)
        for _ in range(3):  # the scene, then the widget, ask for their repaints in turn
            QApplication.processEvents()
        times.append(1000 * (time.perf_counter() - began))
    print(f"{name}: median {np.median(times[1:]):.0f} ms, slowest {max(times[1:]):.0f} ms", flush=True)


def _report_stall(name: str, window: MainWindow, start: Callable[[], object]) -> None:
    """Prints how long it takes until the window is idle again, and the longest that its event loop stood still."""
    loop = QEventLoop()
    timer = QTimer(interval=5)
    ticks = [time.perf_counter()]
    has_returned: list[bool] = []

    def begin() -> None:
        start()
        has_returned.append(True)

    def tick() -> None:
        ticks.append(time.perf_counter())
        is_busy = window.runner.busy or any(work.busy for work in window.findChildren(Background))
        if has_returned and not is_busy:
            has_returned.append(True)
        if len(has_returned) > 3:  # by when it has also been painted
            loop.quit()

    timer.timeout.connect(tick)
    timer.start()
    QTimer.singleShot(0, begin)
    loop.exec()
    print(f"{name}: {ticks[-1] - ticks[0]:.2f} s, longest stall {1000 * np.diff(ticks).max():.0f} ms", flush=True)


def _write_structures(folder: Path, record: Record, count: int) -> list[Path]:
    """Returns files of the record's first model, each shaken differently."""
    assert record.folding is not None
    model = record.folding.models[0]
    paths = [folder / f"decoy_{number}.pdb" for number in range(count)]
    for seed, path in enumerate(paths):
        shaken = model.backbone + np.random.default_rng(seed).normal(0, 0.2, (len(model.backbone), 1, 3))
        path.write_text(format_backbone(replace(model, backbone=shaken), record.target))
    return paths


def _example(window: MainWindow, methods: tuple[str, ...], folder: Path) -> None:
    window.documents.open_example()
    window.workspace.configure(methods=methods)
    _report_stall("Predict", window, window.runs.predict)
    _report_stall("Fold", window, window.runs.fold)
    paths = _write_structures(folder, window.workspace.records[0], 50)
    _report_stall("dropping 50 structures", window, lambda: window.documents.open_all(paths))
    _report_stall("Structures tab", window, lambda: window.tabs.setCurrentWidget(window.structure_list))
    _report_stall("undo", window, lambda: window.edits.undo(-1))
    window.tabs.setCurrentWidget(window.map)


def _large(window: MainWindow, folder: Path) -> None:
    record = _large_record()
    window.workspace.history.setClean()
    write_project(path := folder / "large.contactscope", Project((record, with_id(record, "copy"))))
    _report_stall("opening two proteins of 2,000 residues", window, lambda: window.documents.open(path))
    _report_stall("showing the other", window, lambda: window.additions.show_protein(1))
    _report_stall("renaming its result", window, lambda: window.edits.rename(Item(1, Part(Sort.RESULT, "noisy")), "x"))
    _report_stall("filtering its alignment", window, lambda: window.sources.filter_rows(max_rows=500))
    _report_stall("undo", window, lambda: window.edits.undo(-1))
    for tab in (window.structure_list, window.alignment, window.evaluation, window.chords, window.proteins, window.map):
        title = window.tabs.tabText(window.tabs.indexOf(tab))
        _report_stall(f"{title} tab", window, partial(window.tabs.setCurrentWidget, tab))
    _report_stall("finding a residue", window, lambda: window.workspace.find(np.array([500])))
    window.workspace.find(np.zeros(0, int))
    box = window.map.box
    for style in ("dots", "heat"):
        _report_stall(style, window, partial(window.workspace.show, style=style))
        window.map.show_all()
        _slowest(f"{style}, slider", lambda number: window.map.slider.setValue(4 * number + 4))
        _slowest(f"{style}, pan", lambda number: box.translateBy(x=7, y=5))
        _slowest(f"{style}, zoom", lambda number: box.scaleBy((0.87, 0.87)))
    molecule = window.structure.molecule
    _slowest("3D, turn", lambda number: molecule.turn(0.1, 0.05))
    _report_stall("3D, maximise", window, window.structure.maximise.toggle)
    _slowest("3D, maximised, turn", lambda number: molecule.turn(0.1, 0.05))
    molecule.zoom = 3
    _slowest("3D, maximised and zoomed in, turn", lambda number: molecule.turn(0.1, 0.05))
    molecule.zoom = 1
    window.workspace.find(np.array([500]))
    _slowest("3D, maximised on a residue, turn", lambda number: molecule.turn(0.1, 0.05))
    window.structure.maximise.toggle()
    window.tabs.setCurrentWidget(window.alignment)
    _slowest("alignment, scroll", lambda number: window.alignment.rows.verticalScrollBar().setValue(2000 * number))


def run(options: Namespace) -> None:
    """Prints the launch, stall and redraw times."""
    with tempfile.TemporaryDirectory() as home:
        os.environ["CONTACTSCOPE_HOME"] = home
        for _ in range(3):
            began = time.perf_counter()
            subprocess.run([sys.executable, "-c", _QUIT_WHEN_IDLE], check=True)
            print(f"launch: {time.perf_counter() - began:.2f} s", flush=True)
        application = QApplication([])
        window = MainWindow()
        application.setStyle("Fusion")
        window.resize(1366, 768)
        window.show()
        _example(window, tuple(options.methods or ("fusion", "ccmpred", "psicov")), Path(home))
        _large(window, Path(home))
        window.workspace.history.setClean()
        window.close()
