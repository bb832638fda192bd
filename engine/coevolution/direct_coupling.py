"""Couplings as the inverse covariance: mean-field DCA as FreeContact runs it, and GaussDCA."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from contactscope.coevolution.inverse import negative_inverse_
from contactscope.coevolution.one_hot import OneHotAlignment
from contactscope.coevolution.scores import Scores, apc, centred_norm
from contactscope.coevolution.statistics import Statistics, diagonal_blocks, pair_frequencies, reduce_blocks
from contactscope.model.alphabet import GAP, STATES
from contactscope.runtime.job import Job

_MAX_GAP_FRACTION = 0.9
_MFDCA_PSEUDOCOUNT = 0.5
_GAUSSDCA_PSEUDOCOUNT = 0.8


def _couplings(one_hot: OneHotAlignment, pseudocount: float, job: Job) -> Tensor:
    """Returns the (20 L, 20 L) couplings, with the gap as the reference state.

    `pseudocount` is the share of each frequency that comes from the uniform distribution.
    """
    length = one_hot.length
    singles = (1 - pseudocount) * one_hot.frequencies[:, :GAP] + pseudocount / STATES
    pairs = pair_frequencies(one_hot, job.part(0, 0.3)).view(length, STATES, length, STATES)
    pairs = pairs[:, :GAP, :, :GAP].reshape(length * GAP, -1)
    pairs.mul_(1 - pseudocount).add_(pseudocount / STATES**2)
    diagonal_blocks(pairs, length).copy_(singles.diag_embed())
    covariance = pairs.addr_(singles.flatten(), singles.flatten(), alpha=-1)
    return negative_inverse_(covariance, job.part(0.3, 1))


def _norm_with_gap_state(blocks: Tensor) -> Tensor:
    """Returns the centred norms of (i, 20, j, 20) couplings, once the gap's couplings of zero are put back."""
    return centred_norm(F.pad(blocks, (0, 1, 0, 0, 0, 1)))


def mfdca(statistics: Statistics, device: torch.device, job: Job) -> Scores:
    """Returns mean-field DCA scores (Morcos et al. 2011), with the corrected norm and defaults of Kaján et al. (2014).

    Columns that are nearly all gaps are left out, and score NaN.
    """
    codes = statistics.codes
    weights = statistics.weights["freecontact"]
    gap_weights = np.array([weights[column == GAP].sum() for column in codes.T])
    kept_columns = np.flatnonzero(gap_weights <= _MAX_GAP_FRACTION * weights.sum())
    length = codes.shape[1]
    scores = np.full((length, length), np.nan, np.float32)
    if len(kept_columns) > 1:
        couplings = _couplings(OneHotAlignment(codes[:, kept_columns], weights, device), _MFDCA_PSEUDOCOUNT, job)
        norms = reduce_blocks(couplings, len(kept_columns), _norm_with_gap_state)
        scores[np.ix_(kept_columns, kept_columns)] = apc(
            norms, np.searchsorted(kept_columns, statistics.chain_starts).tolist()
        )
    return Scores(scores, {"identity": 0.7, "pseudocount": _MFDCA_PSEUDOCOUNT, "max_column_gaps": _MAX_GAP_FRACTION})


def gaussdca(statistics: Statistics, device: torch.device, job: Job) -> Scores:
    """Returns GaussDCA scores (Baldassi et al. 2014), by the Frobenius norm. Rows of nearly all gaps are left out."""
    kept_rows = (statistics.codes == GAP).mean(1) <= _MAX_GAP_FRACTION
    kept_rows[0] = True  # the query
    if not kept_rows.all():  # the rows that are left out must not lower the others' weights
        statistics = Statistics.of(statistics.codes[kept_rows], job.part(0, 0), statistics.chain_starts, device)
    one_hot = statistics.one_hot("gaussdca", device)
    norms = reduce_blocks(_couplings(one_hot, _GAUSSDCA_PSEUDOCOUNT, job), one_hot.length, centred_norm)
    return Scores(
        apc(norms, statistics.chain_starts), {"pseudocount": _GAUSSDCA_PSEUDOCOUNT, "max_row_gaps": _MAX_GAP_FRACTION}
    )
