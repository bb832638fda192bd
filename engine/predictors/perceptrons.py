"""The small networks of the papers' predictors. Each maps rows of features to the logit of contact."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Self

import torch
from torch import Tensor, nn

from contactscope.runtime.weights import load_weights


class Perceptron(nn.Module):
    """A multilayer perceptron with sigmoid units, on standardised inputs."""

    pieces = 1  # linear functions for each hidden unit
    mean: Tensor
    spread: Tensor

    def __init__(self, widths: Sequence[int], dropout: float = 0) -> None:
        """`widths` are those of the input and of each hidden layer."""
        super().__init__()
        self.register_buffer("mean", torch.zeros(widths[0]))
        self.register_buffer("spread", torch.ones(widths[0]))
        self.hidden = nn.ModuleList(nn.Linear(before, self.pieces * after) for before, after in pairwise(widths))
        self.dropout = nn.Dropout(dropout)
        self.out = nn.Linear(widths[-1], 1)

    def activate(self, inputs: Tensor) -> Tensor:
        """Returns the (count, units) activations of (count, pieces x units) inputs."""
        return inputs.sigmoid()

    def forward(self, rows: Tensor) -> Tensor:
        """Returns (count,) logits for (count, features) rows."""
        state = (rows - self.mean) / self.spread
        for layer in self.hidden:
            state = self.dropout(self.activate(layer(state)))
        return self.out(state).squeeze(1).float()

    @classmethod
    def restore(cls, state: dict[str, Tensor]) -> Self:
        """Returns a network with these weights, ready to predict. Its widths are read from their shapes."""
        layers = sum(name.startswith("hidden.") and name.endswith(".bias") for name in state)
        hidden_widths = [len(state[f"hidden.{layer}.bias"]) // cls.pieces for layer in range(layers)]
        network = cls([len(state["mean"]), *hidden_widths])
        network.load_state_dict(state)
        return network.eval()


class Maxout(Perceptron):
    """Each unit is the larger of two linear pieces (Goodfellow et al. 2013)."""

    pieces = 2

    def activate(self, inputs: Tensor) -> Tensor:
        """Returns the larger of each unit's two pieces, (rows, units)."""
        return torch.maximum(*inputs.chunk(2, 1))


def load_ensemble(name: str) -> dict[str, dict[str, Tensor]]:
    """Returns each member's weights by its name, from a weights file whose keys read "member/parameter"."""
    members: dict[str, dict[str, Tensor]] = {}
    for key, tensor in load_weights(name).items():
        member, parameter = key.split("/")
        members.setdefault(member, {})[parameter] = tensor
    return members
