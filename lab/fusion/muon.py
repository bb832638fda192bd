"""The Muon optimiser (Jordan et al. 2024), for weights of any rank: torch's own takes matrices only."""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor

_MOMENTUM = 0.95
_NEWTON_SCHULZ_STEPS = 5
_LINEAR, _CUBIC, _QUINTIC = 3.4445, -4.775, 2.0315  # the coefficients of each step's polynomial
_ADAMW_RMS = 0.2  # the typical size of an AdamW update


def _orthogonalised(matrices: Tensor) -> Tensor:
    """Returns (count, rows, columns) matrices with their singular values brought near 1, by Newton-Schulz steps."""
    tall = matrices.shape[1] > matrices.shape[2]
    x = matrices.mT if tall else matrices
    x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = x @ x.mT
        higher_terms = torch.baddbmm(gram, gram, gram, beta=_CUBIC, alpha=_QUINTIC)
        x = torch.baddbmm(x, higher_terms, x, beta=_LINEAR)
    return x.mT if tall else x


class Muon(torch.optim.Optimizer):
    """Nesterov momentum whose updates are orthogonalised, and scaled so that AdamW's learning rate suits them.

    The rate is a tensor, so that it can change between replays of a CUDA graph.
    """

    def __init__(self, parameters: Iterable[Tensor], rate: Tensor, weight_decay: float) -> None:
        by_shape = defaultdict(list)
        for parameter in parameters:
            by_shape[parameter.shape].append(parameter)
        super().__init__([{"params": each} for each in by_shape.values()], {"lr": rate, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        """Updates every parameter. Those of one shape are orthogonalised in one batch."""
        for group in self.param_groups:
            parameters = group["params"]
            gradients = torch.stack([parameter.grad for parameter in parameters]).flatten(2)
            state = self.state[parameters[0]]
            if not state:
                state["momentum"] = torch.zeros_like(gradients)
            state["momentum"].lerp_(gradients, 1 - _MOMENTUM)
            directions = _orthogonalised(gradients.lerp_(state["momentum"], _MOMENTUM))
            updates = torch.stack(parameters).mul_(group["weight_decay"])
            updates.flatten(2).add_(directions, alpha=_ADAMW_RMS * max(directions.shape[1:]) ** 0.5)
            torch._foreach_sub_(parameters, updates.mul_(group["lr"]).unbind())
