"""The Muon optimiser (Jordan et al. 2024), for weights of any rank: torch's own takes matrices only."""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor

_NEWTON_SCHULZ_STEPS = 5
_LINEAR, _CUBIC, _QUINTIC = 3.4445, -4.775, 2.0315  # the coefficients of each step's polynomial
_ADAMW_RMS = 0.2  # the typical size of an AdamW update


def _orthogonalised(matrices: Tensor) -> Tensor:
    """Returns (count, rows, columns) matrices with their singular values brought near 1, by Newton-Schulz steps."""
    tall = matrices.shape[1] > matrices.shape[2]
    x = (matrices.mT if tall else matrices).bfloat16()
    x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = x @ x.mT
        higher_terms = torch.baddbmm(gram, gram, gram, beta=_CUBIC, alpha=_QUINTIC)
        x = torch.baddbmm(x, higher_terms, x, beta=_LINEAR)
    return x.mT if tall else x


class Muon(torch.optim.Optimizer):
    """Nesterov momentum whose updates are orthogonalised, and scaled so that AdamW's learning rate suits them."""

    def __init__(self, parameters: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(parameters, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        """Updates every parameter. Those of one shape are orthogonalised in one batch."""
        (group,) = self.param_groups
        by_shape = defaultdict(list)
        for parameter in group["params"]:
            momentum = self.state[parameter].setdefault("momentum", torch.zeros_like(parameter))
            momentum.lerp_(parameter.grad, 0.05)
            direction = parameter.grad.lerp(momentum, 0.95).flatten(1)
            by_shape[parameter.shape].append((parameter, direction))
        for members in by_shape.values():
            updates = _orthogonalised(torch.stack([direction for _, direction in members]))
            for (parameter, _), update in zip(members, updates, strict=True):
                step_size = group["lr"] * _ADAMW_RMS * max(update.shape) ** 0.5
                parameter.mul_(1 - group["lr"] * group["weight_decay"])
                parameter.add_(update.reshape(parameter.shape), alpha=-step_size)
