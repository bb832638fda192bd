"""Calibration, secondary structure and the ablation of the networks' inputs, on the valid split."""

from argparse import Namespace

import numpy as np

from engine.formats.archive import read_archive, write_archive
from engine.model.alignment import Alignment
from engine.model.contact_map import ContactMap
from engine.model.project import Homologs, Record, Settings
from engine.model.target import Target
from engine.pipeline.predict import Predictor
from engine.runtime.job import Job
from lab.benchmark.targets import print_row, version
from lab.chains import CACHE, Chain, chains, top_precision


def prediction(chain: Chain, method: str, aligned: bool = True) -> ContactMap:
    file = CACHE / "benchmark" / "valid" / f"{chain.id}.{method}.{aligned}.{version(method)}.zip"
    if not file.exists():
        alignment = chain.alignment if aligned else Alignment.from_rows([chain.sequence])
        record = Record(Target(chain.id, "", chain.sequence), homologs=Homologs(alignment, alignment.rows, ""))
        file.parent.mkdir(parents=True, exist_ok=True)
        write_archive(file, Predictor(record, Settings(), Job()).required(method))
    return read_archive(file, ContactMap)


def run(options: Namespace) -> None:
    valid = chains("valid")[:: options.every]
    print_row(f"valid: {len(valid)} chains", "L/5", "L", "expected", "error", "Q3")
    for method in options.methods or ("fusion", "fusion-offline"):
        for aligned in (True, False):
            scores, correct = [], []
            for chain in valid:
                result = prediction(chain, method, aligned)
                assert result.local is not None
                true, expected = top_precision(result.matrix(), chain)[0], result.expected_precision["L"]
                scores.append([top_precision(result.matrix(), chain, 0.2)[0], true, expected, abs(true - expected)])
                correct += [
                    own == real for own, real in zip(result.local.states, chain.secondary, strict=True) if real != "-"
                ]
            print_row(method + ("" if aligned else ", sequence alone"), *np.mean(scores, 0), 100 * np.mean(correct))
