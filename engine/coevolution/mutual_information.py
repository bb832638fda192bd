"""Mutual information between columns, with and without the average product correction."""

import torch
from torch import Tensor

from contactscope.coevolution.scores import Scores, apc
from contactscope.coevolution.statistics import Statistics, pair_frequencies, reduce_blocks
from contactscope.model.alphabet import GAP
from contactscope.runtime.job import Job

_TINY_FREQUENCY = 1e-12  # keeps the logarithm finite


def _information(blocks: Tensor) -> Tensor:
    """Returns the (i, j) mutual information of (i, 21, j, 21) pair frequencies, without their gaps."""
    joint = blocks[:, :GAP, :, :GAP] + _TINY_FREQUENCY
    marginal_i = joint.sum(3, keepdim=True)
    marginal_j = joint.sum(1, keepdim=True)
    ungapped_share = joint.sum((1, 3), keepdim=True)
    independent = marginal_j / ungapped_share * marginal_i
    return (joint * (joint / independent).log()).sum((1, 3))


def mi(statistics: Statistics, device: torch.device, job: Job) -> Scores:
    """Returns mutual information in nats, over the rows with a residue in both columns, times those rows' share."""
    one_hot = statistics.one_hot("psicov", device)
    return Scores(reduce_blocks(pair_frequencies(one_hot, job), one_hot.length, _information), {})


def mi_apc(statistics: Statistics, device: torch.device, job: Job) -> Scores:
    """Returns mutual information after the average product correction."""
    return Scores(apc(mi(statistics, device, job).matrix, statistics.chain_starts), {})
