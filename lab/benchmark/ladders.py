"""Which ladder gives fusion-offline the best alignments, on the valid split."""

import time
from argparse import Namespace

import numpy as np

from contactscope.model.homologs import AlignmentSource
from contactscope.model.target import Target
from contactscope.predictors.fusion.predict import predict
from contactscope.runtime.devices import CPU
from contactscope.runtime.job import Job
from contactscope.search.ladder import climb
from lab.benchmark.targets import print_row
from lab.data.chains import chains, top_precision

_VARIANTS = {"full": ("full", False), "short": ("short", False), "short, with weak hits": ("short", True)}


def run(options: Namespace) -> None:
    """Prints a row for each ladder."""
    valid = chains("valid")[:: options.every]
    targets = [Target.single(chain.id, "", chain.sequence) for chain in valid]
    print_row(f"valid: {len(valid)} chains", "top L", "rows", "CPU s")
    for name, (ladder, weak) in _VARIANTS.items():
        began = time.process_time()
        found = climb(
            targets, AlignmentSource(database=str(options.database), ladder=ladder, include_weak_hits=weak), Job()
        )
        seconds = time.process_time() - began
        scores = [
            top_precision(predict(each.alignment, None, CPU, Job()).matrix(), chain)[0]
            for each, chain in zip(found, valid, strict=True)
        ]
        print_row(name, np.mean(scores), np.mean([each.alignment.rows for each in found]), seconds)
