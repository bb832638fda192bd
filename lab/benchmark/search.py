"""The JackHMMER ladder beside the jackhmmer program run rung by rung, and on a database 30 times the size."""

import json
import re
import tempfile
from argparse import Namespace
from pathlib import Path

import numpy as np

from contactscope.formats.sequences.fasta import records
from contactscope.search.jackhmmer import ENOUGH_ROWS, INCLUSION
from contactscope.search.ladder import LADDERS
from lab.benchmark.targets import Case, cases, print_row
from lab.benchmark.timing import contactscope, timed

_TIMES_AS_LARGE = 30


def _original(case: Case, database: Path, folder: Path) -> tuple[float, set[str]]:
    seconds = 0.0
    result = folder / "rung.sto"
    for e_value in LADDERS["full"][1]:
        limits = ["-E", e_value, "--incE", min(e_value, INCLUSION), "--incdomE", min(e_value, INCLUSION)]
        seconds += timed(
            "jackhmmer", "--cpu", 2, "--noali", "-N", 5, *limits, "-A", result, case.folder / "target.fasta", database
        ).seconds
        rows = set(re.findall(r"^([^#\s]+)/(\d+-\d+)", result.read_text(), re.MULTILINE))
        if len(rows) + 1 >= ENOUGH_ROWS * len(case.target):
            break
    return seconds, {name for name, _ in rows}


def _enlarged(database: Path, larger: Path) -> None:
    """Writes the database, and then copies of unrelated sequences: its own, rotated and reversed."""
    with open(database) as lines, open(larger, "w") as out:
        everything = list(records(lines))
        for copy in range(_TIMES_AS_LARGE):
            for name, sequence in everything:
                cut = len(sequence) * copy // _TIMES_AS_LARGE
                out.write(f">{copy}_{name}\n{(sequence[cut:] + sequence[:cut])[:: -1 if copy else 1]}\n")


def run(options: Namespace) -> None:
    """Prints the comparison with jackhmmer, and the scaling."""
    members = cases("psicov", options.every)
    totals = []
    print_row("psicov, full ladder", "seconds", "jackhmmer", "its rows", "found")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for case in members:
            own = contactscope(
                "align", case.folder / "target.fasta", "--database", options.database, "--ladder", "full", out=folder
            )
            found = set(re.findall(r">(\S+)/", (folder / case.target.id / "alignment.a3m").read_text()))
            seconds, theirs = _original(case, options.database, folder)
            totals.append([own.seconds, seconds, len(theirs), len(theirs & found)])
            print_row(
                f"{case.name}, {json.loads((folder / case.target.id / 'run.json').read_text())['alignment']['rung']}",
                *totals[-1],
            )
        own_seconds, seconds, rows, shared = np.sum(totals, 0)
        print(f"{seconds / own_seconds:.1f} times as fast; {100 * shared / rows:.1f}% of its sequences found")

        _enlarged(options.database, folder / "larger.fasta")
        for database in (options.database, folder / "larger.fasta"):
            for which, case in zip(("first", "next"), members, strict=False):
                cost = contactscope("align", case.folder / "target.fasta", "--database", database, home=folder)
                title = f"{which} search of {database.stat().st_size / 1e6:,.0f} MB: seconds, GB"
                print_row(f"{title}; L {len(case.target)}", cost.seconds, f"{cost.gigabytes:.2f}")
