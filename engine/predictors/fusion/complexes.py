"""The network's prediction for a complex: each chain from all its homologs, and each two from their paired rows."""

from itertools import combinations

import numpy as np
import torch

from contactscope.model.alignment import Alignment
from contactscope.model.copies import CopyDistances
from contactscope.model.distogram import BINS
from contactscope.predictors.fusion.fusion_model import FusionModel
from contactscope.predictors.fusion.interface import predict_interface
from contactscope.predictors.fusion.single_chain import ChainResult, predict_chain
from contactscope.predictors.fusion.tolerance import Preferences
from contactscope.predictors.fusion.windows import Prediction
from contactscope.runtime.job import Job

_BUDGET_SHARE = 0.6  # of ESM-2's usual time for homologs, which leaves the rest for the interfaces


def predict_complex(
    alignment: Alignment, model: FusionModel | None, device: torch.device, job: Job, window: int
) -> ChainResult:
    """Returns the prediction for an alignment of distinct chains. Its `rows` are the paired ones."""
    spans = alignment.chain_spans
    length = alignment.length
    distance = np.zeros((length, length, BINS), np.float32)
    orientation = np.zeros((length, length, 3), np.float32)
    chains = []
    for index, span in enumerate(spans):
        step = job.part(0, 0.6).part(span.start / length, span.stop / length)
        budget_share = _BUDGET_SHARE * (span.stop - span.start) / length
        chains.append(predict_chain(alignment.of_chains([index]), model, device, step, window, budget_share))
        distance[span, span], orientation[span, span] = chains[-1].prediction[:2]

    pairs = list(combinations(range(len(spans)), 2))
    for done, (first, second) in enumerate(pairs):
        step = job.part(0.6, 1).part(done / len(pairs), (done + 1) / len(pairs))
        esm = chains[first].esm, chains[second].esm
        interface = predict_interface(alignment.of_chains([first, second]), model, esm, device, step)
        above, below = (spans[first], spans[second]), (spans[second], spans[first])
        distance[above] = interface.distance
        distance[below] = interface.distance.swapaxes(0, 1)
        orientation[above] = interface.forward
        orientation[below] = interface.backward.swapaxes(0, 1)

    local = (np.concatenate(parts) for parts in zip(*(chain.prediction[2:] for chain in chains), strict=True))
    homologs = min(chain.homologs for chain in chains)
    preferences = Preferences(*map(np.concatenate, zip(*(chain.preferences for chain in chains), strict=True)))
    return ChainResult(
        prediction=Prediction(distance, orientation, *local),
        rows=len(alignment.paired_rows),
        homologs=homologs,
        esm=None,
        preferences=preferences,
        copies=CopyDistances.joined(
            [chain.copies.placed_at(np.arange(length)[span]) for chain, span in zip(chains, spans, strict=True)]
        ),
        disorder=np.concatenate([chain.disorder for chain in chains]),
        cis=np.concatenate([chain.cis for chain in chains]),
    )
