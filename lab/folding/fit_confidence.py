"""Calibrates the models' confidence on `valid`, for both protocols: `python -m lab.folding.fit_confidence`.

Good and bad models are both needed, so each chain is folded from several kinds of prediction.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import expit

from contactscope.evaluation.models import score_model
from contactscope.folding.confidence import PROTOCOLS, Measures, expected_errors, logistic
from contactscope.folding.fold import Predicted
from contactscope.model.contact_map import MIN_SEPARATION, ContactMap
from contactscope.model.geometry import CA, CB, CONTACT_DISTANCE, aligned_errors, distance_matrix, lddt
from contactscope.model.structure import LARGEST_ERROR
from lab.benchmark.proteins import Protein, proteins, unaligned_prediction
from lab.data.weight_files import save_weights

_PAIRS_PER_MODEL = 2000
_RIDGE = 1e-4
_RANKS = (0, 3)  # of the models that are used


def _ranked_list(protein: Protein, method: str) -> ContactMap | None:
    """Returns a method's contacts without its distances, as another program's would be."""
    result = protein.prediction(method)
    return result and ContactMap("list", result.length, result.pairs, result.scores)


def _true_list(protein: Protein, share: float) -> ContactMap:
    is_contact = np.triu(distance_matrix(protein.native[:, CB]) < CONTACT_DISTANCE, MIN_SEPARATION)
    pairs = np.random.default_rng(0).permutation(np.argwhere(is_contact))[: int(share * is_contact.sum())]
    return ContactMap("list", len(protein.sequence), pairs, np.ones(len(pairs), np.float32))


def predictions(index: int, protein: Protein) -> Iterator[tuple[str, str, ContactMap | None]]:
    """Yields what the nth protein is folded from: a name, the method that it depends on, and the contacts."""
    network = ("fusion", "fusion-offline")[index % 2]
    yield "aligned", network, protein.prediction(network)
    yield "alone", "fusion", unaligned_prediction([protein])
    if index % 4 < 3:
        method = ("fusion", "gaussdca", "fusion")[index % 4]
        yield "list", method, _ranked_list(protein, method)
    if index % 2:
        share = (1, 0.5, 1, 0.2)[index // 2 % 4]
        yield "true", "fusion-offline", _true_list(protein, share)


class _Example(NamedTuple):
    measures: Measures
    backbone: np.ndarray
    native: np.ndarray

    @property
    def true_lddt(self) -> np.ndarray:
        """(L,) NaN where the native is unresolved."""
        resolved = np.isfinite(self.native[:, CA, 0])
        values = np.full(len(self.native), np.nan)
        values[resolved] = lddt(self.backbone[resolved, CA], self.native[resolved, CA])
        return values


def _examples() -> dict[str, list[_Example]]:
    examples: dict[str, list[_Example]] = {protocol: [] for protocol in PROTOCOLS}
    for index, protein in enumerate(proteins("valid")):
        for name, method, contacts in predictions(index, protein):
            if contacts and len(contacts.ranks("all")):
                backbones = [
                    model.backbone for model in protein.folding(contacts, f"{protein.name}.{name}", method).models
                ]
                restraints = Predicted.of(contacts, slice(None), True)
                for rank in _RANKS:
                    example = _Example(restraints.measures(backbones, rank), backbones[rank], protein.native)
                    examples[restraints.protocol].append(example)
    return examples


def _table(measures: Iterator[np.ndarray | float], truth: np.ndarray, most: int | None = None) -> np.ndarray:
    """Returns a row for each known truth, or for a sample of them: the measures, and then the truth."""
    table = np.stack(np.broadcast_arrays(*measures, truth), -1).reshape(np.size(truth), -1)
    return np.random.default_rng(0).permutation(table[np.isfinite(table[:, -1])])[:most]


def _regression(tables: list[np.ndarray], title: str) -> np.ndarray:
    """Returns the coefficients of a logistic regression, by Newton's method. Every table has the same weight."""
    weights = np.concatenate([np.full(len(table), 1 / len(table) / len(tables)) for table in tables])
    measures = np.concatenate(tables)[:, :-1]
    truth = np.concatenate(tables)[:, -1]
    coefficients = np.zeros(measures.shape[1])
    ridge = _RIDGE * np.eye(measures.shape[1])
    for _ in range(20):
        fitted = expit(measures @ coefficients)
        gradient = measures.T @ (weights * (fitted - truth)) + ridge @ coefficients
        coefficients -= np.linalg.solve(measures.T * (weights * fitted * (1 - fitted)) @ measures + ridge, gradient)
    print(f"{title}: mean error {weights @ np.abs(fitted - truth):.3f}, r {np.corrcoef(fitted, truth)[0, 1]:.2f}")
    return coefficients


def _calibration(examples: list[_Example], protocol: str) -> dict[str, np.ndarray]:
    residues = _regression([_table(example.measures.of_residues(), example.true_lddt) for example in examples], "lDDT")
    confidences = [logistic(example.measures.of_residues(), residues) for example in examples]
    tables = []
    for (measures, backbone, native), confidence in zip(examples, confidences, strict=True):
        errors = np.minimum(aligned_errors(backbone, native) / LARGEST_ERROR, 1)
        tables.append(_table(measures.of_pairs(confidence), errors, _PAIRS_PER_MODEL))
    pairs = _regression(tables, "aligned error")
    tables = []
    for (measures, backbone, native), confidence in zip(examples, confidences, strict=True):
        errors = expected_errors(measures, confidence, pairs)
        tables.append(_table(measures.of_model(confidence, errors), np.array(score_model(backbone, native).tm_score)))
    model = _regression(tables, "TM-score")
    return {f"{protocol}.residues": residues, f"{protocol}.pairs": pairs, f"{protocol}.model": model}


def main() -> None:
    """Writes the `confidence` weights file. The models are cached, so a stopped run goes on where it was."""
    coefficients: dict[str, np.ndarray] = {}
    for protocol, examples in _examples().items():
        print(f"{protocol}: {len(examples)} models")
        coefficients |= _calibration(examples, protocol)
    save_weights("confidence", {name: torch.from_numpy(values).float() for name, values in coefficients.items()})


if __name__ == "__main__":
    main()
