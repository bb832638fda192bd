"""The small networks of the papers' predictors. Each maps rows of features to the logit of contact."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TypeVar

import torch
from torch import Tensor, nn

from engine.predictors.weights import load_weights

Kind = TypeVar("Kind", bound="Perceptron")


class Perceptron(nn.Module):
    """Sigmoid layers on standardised inputs."""

    pieces = 1
    mean: Tensor
    spread: Tensor

    def __init__(self, widths: Sequence[int], dropout: float = 0) -> None:
        """`widths` are those of the input and of each hidden layer."""
        super().__init__()
        self.register_buffer("mean", torch.zeros(widths[0]))
        self.register_buffer("spread", torch.ones(widths[0]))
        self.hidden = nn.ModuleList(nn.Linear(before, self.pieces * after) for before, after in pairwise(widths))
        self.dropout, self.out = nn.Dropout(dropout), nn.Linear(widths[-1], 1)

    def activate(self, inputs: Tensor) -> Tensor:
        return inputs.sigmoid()

    def forward(self, rows: Tensor) -> Tensor:
        state = (rows - self.mean) / self.spread
        for layer in self.hidden:
            state = self.dropout(self.activate(layer(state)))
        return self.out(state).squeeze(1).float()

    @classmethod
    def restore(cls: type[Kind], state: dict[str, Tensor]) -> Kind:
        """The sizes are read off the weights, since they are options of the training."""
        layers = sum(name.startswith("hidden.") for name in state) // 2
        network = cls(
            [len(state["mean"]), *(len(state[f"hidden.{layer}.bias"]) // cls.pieces for layer in range(layers))]
        )
        network.load_state_dict(state)
        return network.eval()


class Maxout(Perceptron):
    """Each unit is the larger of two linear pieces (Goodfellow et al. 2013)."""

    pieces = 2

    def activate(self, inputs: Tensor) -> Tensor:
        return torch.maximum(*inputs.chunk(2, 1))


def load_group(name: str) -> dict[str, dict[str, Tensor]]:
    """A weights file whose keys read "member/parameter", by member."""
    members: dict[str, dict[str, Tensor]] = {}
    for key, tensor in load_weights(name).items():
        member, parameter = key.split("/")
        members.setdefault(member, {})[parameter] = tensor
    return members
