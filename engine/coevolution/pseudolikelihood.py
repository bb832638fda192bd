"""CCMpred and GREMLIN: one Potts model under two priors."""

from collections.abc import Sequence
from typing import Any

import torch

from contactscope.coevolution.one_hot import OneHotAlignment
from contactscope.coevolution.potts import Penalty, fit
from contactscope.coevolution.scores import Scores, apc, centred_norm
from contactscope.coevolution.statistics import Statistics, reduce_blocks
from contactscope.model.alphabet import GAP
from contactscope.model.target import spaced_positions
from contactscope.runtime.job import Job

_LAMBDA_SINGLE = 0.01
_LAMBDA_PAIR_FACTOR = 0.2  # times L - 1
_PRIOR_WEIGHT = 0.1
_PRIOR_SCALE = 1.5  # a pair's prior probability of contact is this over its sequence separation
_MIN_PRIOR = 0.01


def _lambda_pair(length: int) -> float:
    return _LAMBDA_PAIR_FACTOR * (length - 1)


def _fit_and_score(
    one_hot: OneHotAlignment, penalty: Penalty, chain_starts: Sequence[int], parameters: dict[str, Any], job: Job
) -> Scores:
    """Returns the corrected norms of a fitted model's couplings between amino acids."""
    model = fit(one_hot, penalty, job)
    norms = reduce_blocks(model.couplings, one_hot.length, lambda blocks: centred_norm(blocks[:, :GAP, :, :GAP]))
    shared = {"identity": 0.8, "lambda_single": _LAMBDA_SINGLE, "lambda_pair": _lambda_pair(one_hot.length)}
    return Scores(apc(norms, chain_starts), shared | parameters | {"steps": model.steps}, model.complete)


def ccmpred(statistics: Statistics, device: torch.device, job: Job) -> Scores:
    """Returns CCMpred scores (Seemayer et al. 2014): the gap is a 21st state, and all pairs are penalised alike."""
    one_hot = statistics.one_hot("ccmpred", device)
    length = one_hot.length
    pair_penalty = torch.full((length, length), _lambda_pair(length), device=device)
    penalty = Penalty(_LAMBDA_SINGLE, pair_penalty)
    return _fit_and_score(one_hot, penalty, statistics.chain_starts, {}, job)


def gremlin(statistics: Statistics, device: torch.device, job: Job) -> Scores:
    """Returns GREMLIN scores (Kamisetty et al. 2013): a pair that is less likely to be in contact is penalised more.

    The prior is that of sequence separation.
    """
    one_hot = statistics.one_hot("gremlin", device)
    positions = torch.from_numpy(spaced_positions(statistics.chain_starts, one_hot.length)).to(device)
    separation = (positions[:, None] - positions).abs()
    prior = (_PRIOR_SCALE / separation).clamp(_MIN_PRIOR, 1)
    prior_factor = 1 - _PRIOR_WEIGHT * prior.log()
    pair_penalty = _lambda_pair(one_hot.length) * prior_factor / prior_factor.mean()
    penalty = Penalty(_LAMBDA_SINGLE, pair_penalty)
    return _fit_and_score(one_hot, penalty, statistics.chain_starts, {"prior_weight": _PRIOR_WEIGHT}, job)
