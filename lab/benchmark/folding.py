"""The first model's TM-score, from the default prediction and from the true contacts, and what was expected of it."""

import re
import subprocess
import tempfile
from argparse import Namespace
from pathlib import Path

import numpy as np

from contactscope.evaluation.models import score_model
from contactscope.formats.structures.model_files import format_backbone
from contactscope.model.contact_map import ContactMap
from contactscope.model.structure import Model
from contactscope.pipeline.predict import Predictor
from contactscope.runtime.job import Job
from lab.benchmark.cache import cached_folding
from lab.benchmark.targets import Case, cases, print_row


def true_contacts(case: Case) -> ContactMap:
    """In random order, so that the ranking gives nothing away."""
    pairs = np.random.default_rng(0).permutation(case.evaluator.contacts("all"))
    return ContactMap("true", len(case.target), pairs, np.ones(len(pairs), np.float32))


def _tm_score(case: Case, model: Model) -> float:
    """By the TMscore program. The native is written again with the sequence's numbers, which that goes by."""
    scored = np.flatnonzero(case.evaluator.scored)
    native = Model(scored, case.evaluator.native.backbone[scored], np.zeros(len(scored)), 0)
    with tempfile.TemporaryDirectory() as folder:
        for name, each in (("model.pdb", model), ("native.pdb", native)):
            Path(folder, name).write_text(format_backbone(each, case.target))
        report = subprocess.run(
            ["TMscore", "model.pdb", "native.pdb"], cwd=folder, capture_output=True, text=True
        ).stdout
    return float(re.findall(r"TM-score\s+= ([\d.]+)", report)[0])


def first_model(case: Case, source: str) -> Model:
    """Returns the best model of the scored domain's span, from a method's prediction or from the "true" contacts.

    With true contacts, secondary structure is the offline network's.
    """
    contacts = true_contacts(case) if source == "true" else case.prediction(source)
    assert contacts is not None
    scored = np.flatnonzero(case.evaluator.domain)
    method = "fusion-offline" if source == "true" else source
    predictor = Predictor(case.homologs, Job())
    span = slice(scored[0], scored[-1] + 1)
    folding = cached_folding(case.set, f"{case.name}.{source}", method, lambda: predictor.fold(contacts, residues=span))
    assert folding is not None
    return folding.models[0]


def _scores(case: Case, model: Model) -> list[float]:
    """Returns the TM-score and the lDDT of the scored residues, each followed by what was expected."""
    scored = case.evaluator.scored
    lddt = score_model(model.on_sequence(len(scored))[scored], case.evaluator.native.backbone[scored]).lddt
    confidence = float(model.confidence[scored[model.positions]].mean()) / 100
    return [_tm_score(case, model), model.expected_tm_score or np.nan, lddt, confidence]


def run(options: Namespace) -> None:
    """Prints each target's scores, their means, and the mean error of what was expected."""
    for set_name in options.sets or ("psicov", "casp12", "casp13"):
        for source in options.methods or ("fusion", "true"):
            print_row(f"{set_name}, from {source}", "TM-score", "expected", "lDDT", "expected")
            scores = []
            for case in cases(set_name, options.every):
                scores.append(_scores(case, first_model(case, source)))
                print_row(case.name, *(f"{score:.3f}" for score in scores[-1]))
            true = np.array(scores)[:, ::2]
            expected = np.array(scores)[:, 1::2]
            print_row("mean", *(f"{score:.3f}" for score in np.mean(scores, 0)))
            print_row("mean error", *(cell for each in np.abs(true - expected).mean(0) for cell in ("", f"{each:.3f}")))
