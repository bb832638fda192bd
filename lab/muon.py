"""The Muon optimiser (Jordan et al. 2024), for weights of any rank: torch's own takes matrices only."""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor


def _orthogonalised(matrices: Tensor) -> Tensor:
    """Newton-Schulz steps on (count, rows, columns)."""
    tall = matrices.shape[1] > matrices.shape[2]
    x = (matrices.mT if tall else matrices).bfloat16()
    x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.mT if tall else x


class Muon(torch.optim.Optimizer):
    """Steps are scaled so that AdamW's learning rate suits them."""

    def __init__(self, parameters: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(parameters, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        by_shape = defaultdict(list)
        for parameter in group["params"]:
            momentum = self.state[parameter].setdefault("momentum", torch.zeros_like(parameter))
            momentum.lerp_(parameter.grad, 0.05)
            by_shape[parameter.shape].append((parameter, parameter.grad.lerp(momentum, 0.95).flatten(1)))
        for members in by_shape.values():
            steps = _orthogonalised(torch.stack([direction for _, direction in members]))
            for (parameter, _), step in zip(members, steps, strict=True):
                parameter.mul_(1 - group["lr"] * group["weight_decay"])
                parameter.add_(step.reshape(parameter.shape), alpha=-group["lr"] * 0.2 * max(step.shape) ** 0.5)
