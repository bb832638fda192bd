"""Calibration, secondary structure and the ablation of the network's inputs, on the valid split."""

from argparse import Namespace

import numpy as np

from contactscope.model.contact_map import ContactMap
from contactscope.model.homologs import Homologs
from contactscope.model.target import Target
from contactscope.pipeline.predict import Predictor
from contactscope.runtime.job import Job
from lab.benchmark.cache import cache_file, cached_prediction
from lab.benchmark.targets import print_row
from lab.data.chains import Chain, chains, top_precision


def prediction(chain: Chain, method: str, aligned: bool = True) -> ContactMap:
    """Returns the method's result on a chain, from its alignment or from its sequence alone."""

    def predict() -> ContactMap:
        homologs = (
            Homologs(chain.alignment, chain.depth, "")
            if aligned
            else Homologs.none_for(Target.single(chain.id, "", chain.sequence))
        )
        return Predictor(homologs, Job()).required(method)

    result = cached_prediction(cache_file("valid", f"{chain.id}.{aligned}", method), method, predict)
    assert result is not None
    return result


def run(options: Namespace) -> None:
    """Prints a row for each method, with and without its alignment."""
    valid = chains("valid")[:: options.every]
    print_row(f"valid: {len(valid)} chains", "L/5", "L", "expected", "error", "Q3")
    for method in options.methods or ("fusion", "fusion-offline"):
        for aligned in (True, False):
            scores, correct = [], []
            for chain in valid:
                result = prediction(chain, method, aligned)
                assert result.local is not None
                true = top_precision(result.matrix(), chain)[0]
                expected = result.expected_precision["L"]
                scores.append([top_precision(result.matrix(), chain, 0.2)[0], true, expected, abs(true - expected)])
                correct += [
                    own == real for own, real in zip(result.local.states, chain.secondary, strict=True) if real != "-"
                ]
            print_row(method + ("" if aligned else ", sequence alone"), *np.mean(scores, 0), 100 * np.mean(correct))
