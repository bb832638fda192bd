"""`fusion` and `fusion-offline`, from an alignment to a contact map."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from contactscope.model.alignment import Alignment
from contactscope.model.alphabet import encode
from contactscope.model.contact_map import ContactMap
from contactscope.model.target import spans_of
from contactscope.predictors.fusion.alignment_features import WeightedRows, pair_features, single_features
from contactscope.predictors.fusion.complexes import predict_complex
from contactscope.predictors.fusion.download import ESM2_650M
from contactscope.predictors.fusion.fusion_model import FusionModel, with_esm
from contactscope.predictors.fusion.inference import run_network
from contactscope.predictors.fusion.interface import MOST_RESIDUES
from contactscope.predictors.fusion.network import Features
from contactscope.predictors.fusion.single_chain import predict_chain
from contactscope.predictors.fusion.tolerance import mutation_scores, terms
from contactscope.predictors.fusion.windows import uncovered, windows
from contactscope.runtime.job import Job
from contactscope.runtime.memory import require_memory

WINDOW = 1022  # the longest sequence that ESM-2 was trained on
WEAK_PRECISION = 50  # percent expected of the top L/5
_FEWEST_ORDERED = 30  # residues, for a fold


def _peak_bytes(length: int, window: int) -> float:
    """Returns an estimate of the memory needed: a fixed part, one window's pairs and the whole blend's pairs."""
    return 5e8 + 2900 * min(length, window) ** 2 + 260 * length**2


def _notes(contacts: ContactMap, window: int, uses_esm: bool) -> tuple[str, ...]:
    """Returns the warnings for the user: that the prediction is weak, or that it was made in windows."""
    notes = []
    if (~contacts.disordered).sum() < min(_FEWEST_ORDERED, contacts.length / 2):
        notes.append("Nearly all of this protein is predicted to be disordered, so its contacts mean little.")
    elif contacts.expected_precision.get("L/5", 100) < WEAK_PRECISION:
        notes.append(
            f"This prediction is too weak to trust: expect about {contacts.expected_precision['L/5']:.0f}% of even "
            "its best long-range contacts to be right. A deeper alignment helps most."
        )
    if len(contacts.chain_starts) > 1:
        if any(span.stop - span.start > window for span in spans_of(contacts.chain_starts, contacts.length)):
            notes.append(f"A chain of over {window:,} residues was read in windows, and its interfaces without ESM-2.")
    elif contacts.length > window:
        spans = ", ".join(f"{span[0] + 1}-{span[-1] + 1}" for span in windows(contacts.length, window))
        source = "the alignment alone, without the language model" if uses_esm else "tiles of two stretches"
        notes.append(
            f"The sequence was read in windows: {spans}. No window covered the "
            f"{uncovered(contacts.length, window).sum() // 2:,} pairs that lie in no single one; "
            f"they come from {source}."
        )
    return tuple(notes)


def predict(
    alignment: Alignment, model: FusionModel | None, device: torch.device, job: Job, window: int = WINDOW
) -> ContactMap:
    """Returns calibrated contact probabilities, with the distogram, the local structure and the mutations' scores.

    With no `model`, this is `fusion-offline`. `window` is the most residues of one chain that are read at once.
    """
    name = "fusion" if model else "fusion-offline"
    is_complex = len(alignment.chain_starts) > 1
    require_memory(name, alignment.length, partial(_peak_bytes, window=MOST_RESIDUES if is_complex else window))
    predict_whole = predict_complex if is_complex else predict_chain
    result = predict_whole(alignment, model, device, job, window)
    codes, spans = alignment.codes[0], alignment.chain_spans

    parameters: dict[str, object] = {"rows": result.rows}
    if model:
        parameters |= {"language_model": ESM2_650M.repository, "homologs": result.homologs}
    contacts = ContactMap.from_matrix(
        name,
        result.prediction.contact,
        alignment.chain_starts,
        calibrated=True,
        parameters=parameters,
        distogram=result.prediction.distogram,
        local=result.local,
        copies=result.copies,
    )
    assert contacts.distogram is not None
    mutation_terms = terms(codes, spans, result.preferences, contacts.distogram, result.local)
    mutations = mutation_scores(codes, spans, mutation_terms, name)
    return replace(contacts, mutations=mutations, notes=_notes(contacts, window, uses_esm=model is not None))


def first_map(sequence: str, device: torch.device, job: Job, search_follows: bool = True) -> ContactMap | None:
    """Returns a quick prediction for up to `WINDOW` residues from the sequence alone; None if the full one is as quick.

    ESM-2's features are set aside, so that `fusion` on the same sequence need not compute them again.
    """
    require_memory("fusion", len(sequence), partial(_peak_bytes, window=WINDOW))
    model = FusionModel.load(device, job)
    (esm,) = model.encode([sequence], job.part(0, 0.9))
    model.set_aside[sequence] = esm
    if not search_follows and model.may_suffice(esm):
        return None
    rows = WeightedRows(encode(sequence)[None], np.ones(1, np.float32))
    features = Features(torch.arange(len(sequence)), single_features(rows), pair_features(rows, job))
    prediction = run_network(model.network, with_esm(features, esm), device, job)
    return ContactMap.from_matrix("fusion", prediction.contact, calibrated=True)


def fusion(alignment: Alignment, parts: Mapping[str, ContactMap], device: torch.device, job: Job) -> ContactMap:
    """Returns the prediction from the alignment and ESM-2, which is downloaded on first use."""
    return predict(alignment, FusionModel.load(device, job), device, job)


def fusion_offline(alignment: Alignment, parts: Mapping[str, ContactMap], device: torch.device, job: Job) -> ContactMap:
    """Returns the prediction from the alignment alone."""
    return predict(alignment, None, device, job)
