"""The AUC of predicted disorder on CAID3's Disorder-PDB reference, from the sequence alone."""

from argparse import Namespace
from collections.abc import Callable

import numpy as np
import torch
from scipy.stats import mannwhitneyu

from contactscope.model.alignment import Alignment
from contactscope.predictors.fusion.alignment_features import WeightedRows, single_features
from contactscope.predictors.fusion.blocks import layer_norm
from contactscope.predictors.fusion.disorder import FROM_PROFILE
from contactscope.predictors.fusion.fusion_model import FusionModel
from contactscope.predictors.fusion.inference import load_disorder
from contactscope.predictors.fusion.predict import WINDOW
from contactscope.predictors.fusion.windows import taper, windows
from contactscope.runtime.devices import CPU
from contactscope.runtime.job import Job
from lab.benchmark.targets import print_row
from lab.data.chains import DATA


def _window_predictor(method: str) -> Callable[[str], np.ndarray]:
    """Returns what gives a window's disorder as the method does, without the contacts, on which it does not depend."""
    if method == "fusion-offline":
        network = load_disorder(FROM_PROFILE, CPU)
        return lambda sequence: network.probabilities(
            single_features(WeightedRows.of(Alignment.from_rows([sequence]), Job()))
        )
    model = FusionModel.load(CPU, Job())
    encoder = model.encoder
    return lambda sequence: model.heads.disorder.probabilities(
        layer_norm(*encoder.run([sequence], lambda *_: None, Job()))
    )


def _disorder(sequence: str, predict: Callable[[str], np.ndarray]) -> np.ndarray:
    """Each residue takes the value from the window that it is most central in."""
    values, centrality = np.zeros((2, len(sequence)))
    for positions in windows(len(sequence), WINDOW):
        is_best = taper(len(positions)) > centrality[positions]
        values[positions[is_best]] = predict(sequence[positions[0] : positions[-1] + 1])[is_best]
        centrality[positions] = np.maximum(centrality[positions], taper(len(positions)))
    return values


@torch.no_grad()
def run(options: Namespace) -> None:
    """Prints the AUC over all labelled residues, and the shares of each kind that are over 0.5."""
    lines = (DATA / "bench" / "disorder.fasta").read_text().split()
    proteins = list(zip(lines[1::3], lines[2::3], strict=True))[:: options.every]
    labels = np.array(list("".join(own for _, own in proteins)))
    print_row(f"{len(proteins)} proteins", "AUC", "% found", "% false")
    for method in options.methods or ("fusion", "fusion-offline"):
        predict = _window_predictor(method)
        values = np.concatenate([_disorder(sequence, predict) for sequence, _ in proteins])
        disordered, ordered = values[labels == "1"], values[labels == "0"]
        auc = mannwhitneyu(disordered, ordered).statistic / (len(disordered) * len(ordered))
        print_row(method, f"{auc:.3f}", *(100 * float(np.mean(own > 0.5)) for own in (disordered, ordered)))
