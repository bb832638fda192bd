"""Fits the weight of each term of a mutation's score, on the `valid` assays: `python -m lab.mutations.fit_terms`.

Eight of the nine measure stability. Each kind of assay counts the same, or the fit would serve that kind alone.
"""

from collections import Counter

import numpy as np
import torch
from scipy.optimize import nnls
from scipy.stats import rankdata, zscore

from contactscope.model.mutants import scores_of
from contactscope.predictors.fusion.fusion_model import FusionModel
from contactscope.predictors.fusion.predict import WINDOW
from contactscope.predictors.fusion.single_chain import predict_chain
from contactscope.predictors.fusion.tolerance import TERMS, terms
from contactscope.runtime.devices import CPU
from contactscope.runtime.job import Job
from lab.data.weight_files import save_weights
from lab.mutations.assays import Assay, assays

_RIDGE = 0.1


def _terms(assay: Assay, model: FusionModel | None) -> np.ndarray:
    alignment = assay.case.homologs.alignment
    result = predict_chain(alignment, model, CPU, Job(), WINDOW)
    return terms(
        alignment.codes[0], alignment.chain_spans, result.preferences, result.prediction.distogram, result.local
    )


def _fit(valid: list[Assay], all_terms: list[np.ndarray]) -> np.ndarray:
    """Returns the weights, none negative, that best give the measurements' ranks."""
    kinds = Counter(assay.row["kind"] for assay in valid)
    rows, ranks = [np.sqrt(_RIDGE) * np.eye(len(TERMS))], [np.zeros(len(TERMS))]
    for assay, own in zip(valid, all_terms, strict=True):
        values = np.column_stack([scores_of(assay.scan.mutants, term) for term in own.transpose(2, 0, 1)])
        weight = (len(kinds) * kinds[assay.row["kind"]] * len(values)) ** -0.5
        rows.append(weight * (values - values.mean(0)))
        ranks.append(weight * zscore(rankdata(assay.scan.values)))
    return nnls(np.concatenate(rows), np.concatenate(ranks))[0]


def main() -> None:
    """Fits the weights of both methods, prints them with the correlations that they reach, and saves them."""
    valid = assays("valid")
    weights = {}
    for method, model in (("fusion", FusionModel.load(CPU, Job())), ("fusion-offline", None)):
        all_terms = [_terms(assay, model) for assay in valid]
        weights[method] = _fit(valid, all_terms)
        correlations = [assay.correlation(own @ weights[method]) for assay, own in zip(valid, all_terms, strict=True)]
        print(method, dict(zip(TERMS, weights[method].round(3).tolist(), strict=True)))
        print(f"  mean {np.mean(correlations):.3f} of", np.round(correlations, 3))
    save_weights("mutations", {method: torch.from_numpy(own).float() for method, own in weights.items()})


if __name__ == "__main__":
    main()
