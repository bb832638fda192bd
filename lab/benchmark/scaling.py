"""Time and memory on large jobs, built from the benchmark's own alignments."""

import json
import tempfile
from argparse import Namespace
from itertools import cycle
from pathlib import Path

import numpy as np

from contactscope.formats.alignments.reading import format_a3m
from contactscope.model.alignment import Alignment
from lab.benchmark.targets import cases, print_row
from lab.benchmark.timing import Cost, contactscope

_JOBS = (
    ("ccmpred", 146, 5_000),
    ("ccmpred", 146, 50_000),
    ("ccmpred", 500, 10_000),
    ("fusion-offline", 146, 50_000),
    ("fusion-offline", 146, 500_000),
    ("fusion", 1000, 1),
    ("fusion", 1000, 3_000),
    ("fusion", 2500, 3_000),
)


def stitched(length: int, rows: int) -> Alignment:
    """Deep alignments side by side. Each row mixes two real ones, so that there can be any number."""
    rng = np.random.default_rng(0)
    blocks = list[np.ndarray]()
    for case in cycle(cases("deep")[7:]):
        letters = case.homologs.alignment.letters
        first, second = letters[rng.integers(len(letters), size=(2, rows))]
        block = np.array(np.where(rng.random(first.shape) < 0.2, second, first))
        block[0] = letters[0]
        blocks.append(block)
        if sum(block.shape[1] for block in blocks) >= length:
            break
    return Alignment(np.ascontiguousarray(np.hstack(blocks)[:, :length]), tuple(map(str, range(rows))))


def _batch(count: int) -> Cost:
    """What each record costs beyond its methods: reading, naming, locking and writing."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        alignment = stitched(146, 20)
        (folder / "many.fasta").write_text(f">protein\n{alignment.query}\n" * count)
        (folder / "rows.a3m").write_text(format_a3m(alignment))
        return contactscope("align", folder / "many.fasta", "--alignment", folder / "rows.a3m")


def run(options: Namespace) -> None:
    """Prints a row for each job."""
    print_row("residues x rows", "seconds", "GB", "method, s")
    for method, length, rows in _JOBS:
        if method in (options.methods or [method]):
            with tempfile.TemporaryDirectory() as name:
                folder = Path(name)
                alignment = stitched(length, rows)
                (folder / "long.fasta").write_text(alignment.query)
                (folder / "long.a3m").write_text(format_a3m(alignment))
                cost = contactscope(
                    "predict", folder / "long.fasta", "--alignment", folder / "long.a3m", "--method", method, out=folder
                )
                seconds = json.loads((folder / "long" / "run.json").read_text())["seconds"]
                print_row(f"{method}, {length:,} x {rows:,}", *cost, seconds[method])
    if not options.methods:
        print_row("records", "seconds", "GB")
        for count in (1_000, 10_000):
            print_row(f"align, {count:,} records of one name", *_batch(count))
