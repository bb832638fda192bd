"""Prints the figures of docs/benchmarks.md. Predictions are cached, so a stopped run goes on where it was."""

import argparse
from pathlib import Path
from pkgutil import resolve_name

from contactscope.model.methods import METHODS
from lab.benchmark import COMPLEX_SETS, SETS

PARTS: tuple[str, ...] = ("accuracy", "validation", "papers", "folding", "atoms", "complexes", "checks", "domains")
PARTS += ("rows", "lengths", "speed", "laptop", "scaling", "search", "ladders", "window", "compare")
PARTS += ("restraints", "mutations", "copies", "disorder", "ordinary")


def main() -> None:
    """Runs the parts that the command line names."""
    parser = argparse.ArgumentParser(prog="python -m lab.benchmark", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; default: accuracy and speed")
    parser.add_argument(
        "--set",
        action="append",
        choices=(*SETS, *COMPLEX_SETS, "homodimers", "valid", "test"),
        dest="sets",
        help="default: all",
    )
    parser.add_argument("--method", action="append", choices=METHODS, dest="methods", help="default: all")
    parser.add_argument("--cached", action="store_true", help="print what is already computed, and compute nothing")
    parser.add_argument("--database", type=Path, help="Swiss-Prot as FASTA, for search, ladders and ordinary")
    parser.add_argument("--longest", type=int, metavar="L", help="for complexes: leave out longer ones")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth target")
    options = parser.parse_args()
    for part in options.parts or ("accuracy", "speed"):
        if part not in PARTS or (part in ("search", "ladders") and not options.database):
            parser.error(f"{part} is not a part, or needs --database")
        resolve_name(f"lab.benchmark.{part}:run")(options)


main()
