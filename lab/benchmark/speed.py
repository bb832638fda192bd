"""Whole-process time and peak memory on deep/4bmwA, beside whichever original programs are on PATH."""

import gzip
import shutil
import tempfile
from argparse import Namespace
from pathlib import Path

from contactscope.formats.contacts.rr import format_rr
from contactscope.model.methods import METHODS
from contactscope.pipeline.warm_up import compile_kernels
from lab.benchmark.folding import true_contacts
from lab.benchmark.targets import case, print_row
from lab.benchmark.timing import contactscope, timed


def run(options: Namespace) -> None:
    """Prints the table of times."""
    compile_kernels()
    target = case("deep", "4bmwA")
    with tempfile.TemporaryDirectory() as folder:
        rows, contacts = Path(folder, "rows.aln"), Path(folder, "true.rr")
        rows.write_bytes(gzip.decompress((target.folder / "alignment.aln.gz").read_bytes()))
        contacts.write_text(format_rr(true_contacts(target), target.target))
        originals: dict[str, list[object]] = {
            "ccmpred": ["ccmpred", "-t", 2, rows, Path(folder, "out.mat")],
            "psicov": ["psicov", "-o", "-d", 0.03, "-z", 2, rows],
            "mfdca": ["freecontact", "--threads", 2, "--ali", rows],
        }
        inputs = [target.folder / "target.fasta", "--alignment", rows]
        print()
        print_row("deep/4bmwA, 146 x 5,394", "seconds", "GB", "original", "times")
        for method in options.methods or [name for name, method in METHODS.items() if not method.uses]:
            own = contactscope("predict", *inputs, "--method", method)
            original = originals.get(method)
            theirs = [timed(*original).seconds] if original and shutil.which(str(original[0])) else []
            print_row(method, *own, *theirs, *(seconds / own.seconds for seconds in theirs))
        if not options.methods:
            papers = [f"--method={name}" for name in ("novel", "construct", "cluster", "epsilon")]
            print_row("novel, construct, cluster and epsilon", *contactscope("predict", *inputs, *papers))
            print_row("fusion, then five models", *contactscope("fold", *inputs))
            print_row("five models from contacts", *contactscope("fold", *inputs, "--contacts", contacts))
