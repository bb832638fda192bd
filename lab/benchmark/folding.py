"""TM-score of the first model, by the TMscore program, from the default prediction and from the true contacts."""

import re
import subprocess
import tempfile
from argparse import Namespace
from pathlib import Path

import numpy as np

from engine.formats.structures import format_model
from engine.model.contact_map import ContactMap
from engine.model.structure import Model
from engine.pipeline.predict import Predictor
from engine.runtime.job import Job
from lab.benchmark.targets import Case, cases, print_row


def true_contacts(case: Case) -> ContactMap:
    """In random order, so that the ranking gives nothing away."""
    pairs = np.random.default_rng(0).permutation(case.evaluator.contacts("all"))
    return ContactMap("true", len(case.target), pairs, np.ones(len(pairs), np.float32))


def _tm_score(case: Case, model: Model) -> float:
    """The native is written again with the sequence's numbers, which TMscore goes by."""
    scored = np.flatnonzero(case.evaluator.scored)
    native = Model(scored, np.nan_to_num(case.evaluator.native.backbone[scored]), np.zeros(len(scored)), 0)
    with tempfile.TemporaryDirectory() as folder:
        for name, each in (("model.pdb", model), ("native.pdb", native)):
            Path(folder, name).write_text(format_model(each, case.target))
        report = subprocess.run(
            ["TMscore", "model.pdb", "native.pdb"], cwd=folder, capture_output=True, text=True
        ).stdout
    return float(re.findall(r"TM-score\s+= ([\d.]+)", report)[0])


def _folded(case: Case, contacts: ContactMap | None) -> float:
    """The scored domain's span is folded. With true contacts, secondary structure is the offline network's."""
    assert contacts is not None
    scored = np.flatnonzero(case.evaluator.domain)
    folding = Predictor(case.homologs, Job()).fold(contacts, residues=slice(scored[0], scored[-1] + 1))
    return _tm_score(case, folding.models[0])


def run(options: Namespace) -> None:
    """Prints each target's TM-scores."""
    for set_name in options.sets or ("psicov", "casp12"):
        print_row(f"{set_name}: TM-score", "fusion", "true")
        scores = []
        for case in cases(set_name, options.every):
            scores.append([_folded(case, each) for each in (case.prediction("fusion"), true_contacts(case))])
            print_row(case.name, *(f"{score:.3f}" for score in scores[-1]))
        print_row("mean", *(f"{score:.3f}" for score in np.mean(scores, 0)))
