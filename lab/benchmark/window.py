"""How quickly the real window starts and redraws, and how long its event loop stalls during a run. Needs a display."""

import os
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from contactscope.formats.structures.reading import read_structure
from contactscope.gui.main_window import MainWindow
from contactscope.model.alignment import Alignment
from contactscope.model.alphabet import AMINO_ACIDS
from contactscope.model.contact_map import ContactMap
from contactscope.model.homologs import Homologs
from contactscope.model.project import Project
from contactscope.model.record import Record
from contactscope.model.structure import Chain, Structure
from contactscope.model.target import Target
from contactscope.resources import EXAMPLE_NATIVE

_QUIT_WHEN_IDLE = """
import os, main, gui.commands.documents as documents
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
    backbone = trypsin.backbone[residue] + 30 * np.column_stack([*np.divmod(copy, 3), 0 * copy])[:, None]
    alignment = Alignment(rng.choice(np.frombuffer(AMINO_ACIDS.encode(), np.uint8), (rows, length)), ("row",) * rows)
    scores = np.exp(-np.linalg.norm(backbone[:, None, 4] - backbone[:, 4], axis=-1) / 20) * rng.uniform(
        0.7, 1, (length, length)
    )
    return Record(
        Target.single("large", "large", alignment.query),
        homologs=Homologs(alignment, rows, "random rows"),
        predictions={"noisy": ContactMap.from_matrix("noisy", scores)},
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


def _longest_stall(window: MainWindow, start: Callable[[], object]) -> float:
    ticks = [time.perf_counter()]
    loop = QEventLoop()
    timer = QTimer(interval=5)

    def tick() -> None:
        ticks.append(time.perf_counter())
        if not window.runner.busy:
            loop.quit()

    start()
    ticks[0] = time.perf_counter()
    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    return 1000 * float(np.diff(ticks).max())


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
        window.documents.open_example()
        window.workspace.configure(methods=tuple(options.methods or ("fusion", "ccmpred", "psicov")))
        print(f"longest stall in Predict: {_longest_stall(window, window.runs.predict):.0f} ms")
        print(f"longest stall in Fold: {_longest_stall(window, window.runs.fold):.0f} ms")

        window.workspace.open(Project((_large_record(),)))
        box = window.map.box
        for style in ("dots", "heat"):
            window.workspace.show(style=style)
            window.map.show_all()
            _slowest(f"{style}, slider", lambda number: window.map.slider.setValue(4 * number + 4))
            _slowest(f"{style}, pan", lambda number: box.translateBy(x=7, y=5))
            _slowest(f"{style}, zoom", lambda number: box.scaleBy((0.87, 0.87)))
        window.tabs.setCurrentWidget(window.alignment)
        _slowest("alignment, scroll", lambda number: window.alignment.rows.verticalScrollBar().setValue(2000 * number))
        window.close()
