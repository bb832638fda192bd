"""CCMpred and GREMLIN: one Potts model under two priors."""

from typing import Any

import torch

from engine.coevolution.design import Design
from engine.coevolution.potts import Penalty, fit
from engine.coevolution.scores import Scores, apc, centred_norm
from engine.coevolution.statistics import Statistics, reduce_blocks
from engine.model.alphabet import GAP
from engine.runtime.job import Job

_FIELD = 0.01
_PAIR = 0.2  # times L - 1
_PRIOR_WEIGHT = 0.1


def _scores(design: Design, penalty: Penalty, parameters: dict[str, Any], job: Job) -> Scores:
    result = fit(design, penalty, job)
    norms = reduce_blocks(result.couplings, design.length, lambda blocks: centred_norm(blocks[:, :GAP, :, :GAP]))
    shared = {"identity": 0.8, "lambda_single": _FIELD, "lambda_pair": _PAIR * (design.length - 1)}
    return Scores(apc(norms), shared | parameters | {"steps": result.steps}, result.complete)


def ccmpred(statistics: Statistics, device: torch.device, job: Job) -> Scores:
    """Seemayer et al. (2014): the gap is a 21st state, and all pairs are penalised alike."""
    design = statistics.design("ccmpred", device)
    pair = torch.full((design.length, design.length), _PAIR * (design.length - 1), device=device)
    return _scores(design, Penalty(_FIELD, torch.zeros_like(design.frequency), pair), {}, job)


def gremlin(statistics: Statistics, device: torch.device, job: Job) -> Scores:
    """Kamisetty et al. (2013): a pair's penalty grows with minus the log of its prior chance of contact.

    The prior is that of sequence separation. Gaps are missing data, and fields are drawn to the profile.
    """
    design = statistics.design("ccmpred", device)
    index = torch.arange(design.length, device=device)
    prior = (1.5 / (index[:, None] - index).abs()).clamp(0.01, 1)
    factor = 1 - _PRIOR_WEIGHT * prior.log()
    centre = (design.frequency + 1 / design.effective).log()
    pair = _PAIR * (design.length - 1) * factor / factor.mean()
    penalty = Penalty(_FIELD, centre - centre.mean(1, keepdim=True), pair, gaps_are_missing=True)
    return _scores(design, penalty, {"prior_weight": _PRIOR_WEIGHT}, job)
