"""An ordinary laptop: two cores with AVX2 alone, perhaps shared. Times are on deep/4bmwA, as ratios from one run."""

import gzip
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from argparse import Namespace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch

from contactscope.model.contact_map import ContactMap
from contactscope.pipeline.predict import Predictor
from contactscope.predictors.fusion import fusion_model
from contactscope.runtime.job import Job
from lab.benchmark.cache import cache_file, cached_prediction
from lab.benchmark.targets import Case, case, cases, print_row
from lab.benchmark.timing import contactscope, hold_to_a_laptop, timed

_REPEATS = 3
_PAUSES = (0, 4)  # seconds from opening the files to the click on Predict
_FIRST_MAP = """
import os, time, main
from PySide6.QtCore import QTimer
from contactscope.gui.commands.documents import Documents

def predict(window):
    began = time.perf_counter()
    def report():
        window.repaint()
        print(time.perf_counter() - began, flush=True)
        if not window.runner.busy:
            os._exit(0)
    window.workspace.preview_changed.connect(report)
    window.runs.predict()

def open_and_predict(documents, paths, open_all=Documents.open_all):
    open_all(documents, paths)
    QTimer.singleShot({pause} * 1000, lambda: predict(documents._window))

Documents.open_all = open_and_predict
main.main()
"""


def _median_seconds(*arguments: object) -> float:
    return statistics.median(contactscope(*arguments).seconds for _ in range(_REPEATS))


def _first_map_and_whole(files: list[Path], home: str, pause: int) -> tuple[float, float]:
    """Returns the seconds from a click on Predict, in a fresh window, to its first map and to its last."""
    environment = os.environ | {"OMP_NUM_THREADS": "2", "CONTACTSCOPE_HOME": home}
    command = [sys.executable, "-c", _FIRST_MAP.format(pause=pause), *map(str, files)]
    first, whole = map(float, subprocess.check_output(command, env=environment).split())
    return first, whole


def _print_times() -> None:
    target = case("deep", "4bmwA")
    with tempfile.TemporaryDirectory() as folder:
        rows = Path(folder, "rows.aln")
        sequence = target.folder / "target.fasta"
        rows.write_bytes(gzip.decompress((target.folder / "alignment.aln.gz").read_bytes()))
        inputs = [sequence, "--alignment", rows]
        ccmpred = _median_seconds("predict", *inputs, "--method", "ccmpred")
        original = timed("ccmpred", "-t", 2, rows, Path(folder, "out")).seconds if shutil.which("ccmpred") else np.nan
        idle = _median_seconds("fold", *inputs)
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as other_program:
            try:
                shared = contactscope("fold", *inputs).seconds
            finally:
                other_program.kill()
        # A window that is ended abruptly leaves work to recover, so each gets a home of its own.
        maps = {pause: _first_map_and_whole([sequence, rows], f"{folder}/{pause}", pause) for pause in _PAUSES}
    print_row("two cores, AVX2", "seconds", "against", "ratio")
    comparisons: list[tuple[str, float, float]] = [
        ("fold, against CCMpred", idle, original),
        ("fold beside a busy program, against idle", shared, idle),
        *((f"first map, clicked after {pause} s, against all", *maps[pause]) for pause in _PAUSES),
        ("CCMpred, against ccmpred", original, ccmpred),
    ]
    for title, seconds, against in comparisons:
        print_row(title, seconds, against, f"{seconds / against:.2f}")


def _without_shortcuts(target: Case) -> ContactMap | None:
    """Returns `fusion`'s result with ESM-2 in float32, and with all the homologs that it may read."""

    def predict() -> ContactMap:
        with (
            patch("contactscope.predictors.fusion.esm_weights.encoder_precision", return_value=torch.float32),
            patch.multiple(fusion_model, _WELL_KNOWN=2, _WORTH_TRYING=2, _loaded={}),
        ):
            return Predictor(target.homologs, Job()).required("fusion")

    return cached_prediction(cache_file("deep", f"{target.name}.float32", "fusion"), "fusion", predict)


def run(options: Namespace) -> None:
    """Prints the ratios of times, and what the shortcuts cost in precision. The window needs a display."""
    hold_to_a_laptop()
    fusion_model.FusionModel.load(torch.device("cpu"), Job())  # downloads and prepares ESM-2, if need be
    _print_times()
    precisions = []
    for target in cases("deep", options.every):
        results = filter(None, (target.prediction("fusion"), _without_shortcuts(target)))
        precisions.append([target.evaluator.precision(result, "long")["L"] for result in results])
    print_row("deep at top L, against float32", *np.mean(precisions, 0))
