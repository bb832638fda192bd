"""Sequence weights on the device that will use them. A GPU counts identical columns as products of one-hot rows."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from contactscope.coevolution.weights import sequence_weights
from contactscope.model.alphabet import STATES
from contactscope.runtime.job import Job

_BLOCK_ENTRIES = 1 << 26  # of a block of one-hot rows
_MOST_BLOCK_ROWS = 8192


def _one_hot(codes: Tensor) -> Tensor:
    return (codes[..., None] == torch.arange(STATES, device=codes.device)).flatten(1).float()


def weights_on(device: torch.device, codes: np.ndarray, limits: Sequence[int], job: Job) -> np.ndarray:
    """Returns (limits, rows) weights for (rows, L) states, as `sequence_weights` does."""
    if device.type == "cpu":
        return sequence_weights(codes, limits, job)
    length = codes.shape[1]
    blocks = torch.tensor(codes).to(device).split(min(_MOST_BLOCK_ROWS, _BLOCK_ENTRIES // (length * STATES)))
    cluster_sizes = []
    for number, block in enumerate(blocks):
        job.progress(number / len(blocks))
        rows = _one_hot(block)
        sizes = torch.zeros(len(limits), len(block), device=device)
        for partners in blocks:
            mismatches = length - rows @ _one_hot(partners).T
            sizes += torch.stack([(mismatches < limit).sum(1) for limit in limits])
        cluster_sizes.append(sizes)
    return 1 / torch.cat(cluster_sizes, 1).cpu().numpy()
