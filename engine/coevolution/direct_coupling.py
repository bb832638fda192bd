"""Couplings as the inverse covariance: mean-field DCA as FreeContact runs it, and GaussDCA."""

import numpy as np
import torch
from torch.nn import functional as F

from engine.coevolution.design import Design
from engine.coevolution.inverse import negative_inverse_
from engine.coevolution.scores import Scores, apc, centred_norm
from engine.coevolution.statistics import Statistics, diagonal_blocks, pair_frequencies, reduce_blocks
from engine.model.alphabet import GAP, STATES
from engine.runtime.job import Job

_MAX_GAPS = 0.9


def _couplings(design: Design, pseudocount: float, job: Job) -> torch.Tensor:
    """(20 L, 20 L), with the gap as the reference state. `pseudocount` is the uniform distribution's share."""
    length = design.length
    single = (1 - pseudocount) * design.frequency[:, :GAP] + pseudocount / STATES
    pairs = pair_frequencies(design, job.part(0, 0.3)).view(length, STATES, length, STATES)[:, :GAP, :, :GAP]
    pairs = pairs.reshape(length * GAP, -1).mul_(1 - pseudocount).add_(pseudocount / STATES**2)
    diagonal_blocks(pairs, length).copy_(single.diag_embed())
    return negative_inverse_(pairs.addr_(single.flatten(), single.flatten(), alpha=-1), job.part(0.3, 1))


def mfdca(statistics: Statistics, device: torch.device, job: Job) -> Scores:
    """Morcos et al. (2011), with the corrected norm and the defaults of Kaján et al. (2014)."""
    weights = statistics.weights["freecontact"]
    kept = np.flatnonzero(
        np.array([weights[column == GAP].sum() for column in statistics.codes.T]) <= _MAX_GAPS * weights.sum()
    )
    scores = np.full((statistics.codes.shape[1],) * 2, np.nan, np.float32)
    if len(kept) > 1:
        couplings = _couplings(Design(statistics.codes[:, kept], weights, device), 0.5, job)
        norms = reduce_blocks(couplings, len(kept), lambda blocks: centred_norm(F.pad(blocks, (0, 1, 0, 0, 0, 1))))
        scores[np.ix_(kept, kept)] = apc(norms)
    return Scores(scores, {"identity": 0.7, "pseudocount": 0.5, "max_column_gaps": _MAX_GAPS})


def gaussdca(statistics: Statistics, device: torch.device, job: Job) -> Scores:
    """Baldassi et al. (2014), with the Frobenius norm."""
    kept = (statistics.codes == GAP).mean(1) <= _MAX_GAPS
    kept[0] = True
    design = Design(statistics.codes[kept], statistics.weights["gaussdca"][kept], device)
    norms = reduce_blocks(_couplings(design, 0.8, job), design.length, centred_norm)
    return Scores(apc(norms), {"pseudocount": 0.8, "max_row_gaps": _MAX_GAPS})
