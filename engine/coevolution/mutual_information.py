"""Mutual information between columns, with and without the average product correction."""

import torch
from torch import Tensor

from engine.coevolution.scores import Scores, apc
from engine.coevolution.statistics import Statistics, pair_frequencies, reduce_blocks
from engine.model.alphabet import GAP
from engine.runtime.job import Job


def mi(statistics: Statistics, device: torch.device, job: Job) -> Scores:
    """In nats, over the rows that have a residue in both columns, times those rows' share."""

    def information(blocks: Tensor) -> Tensor:
        joint = blocks[:, :GAP, :, :GAP] + 1e-12
        independent = joint.sum(1, keepdim=True) / joint.sum((1, 3), keepdim=True) * joint.sum(3, keepdim=True)
        return (joint * (joint / independent).log()).sum((1, 3))

    design = statistics.design("psicov", device)
    return Scores(reduce_blocks(pair_frequencies(design, job), design.length, information), {})


def mi_apc(statistics: Statistics, device: torch.device, job: Job) -> Scores:
    return Scores(apc(mi(statistics, device, job).matrix), {})
