"""MetaPSICOV's stages (Jones et al. 2015): the first scores each pair alone, and a filter reads a window of its map."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from contactscope.predictors.pair_table import Layout, PairTable
from contactscope.predictors.perceptrons import Maxout, Perceptron, load_ensemble
from contactscope.runtime.job import Job

FILTERS = 2  # each reads the map of the stage before it


def stage_map(probabilities: Tensor) -> Tensor:
    """Returns a filter's (L, L, 2) input: a stage's (L, L) probabilities, and their logarithms."""
    scaled_log = (probabilities + 0.01).log() / 4.6 + 1  # from about 0 to 1, since log(0.01) is -4.6
    return torch.stack([probabilities, scaled_log], -1).half()


class Stages(NamedTuple):
    """A predictor's design. Each stage is the mean of a few networks."""

    name: str
    """That of its weights file, whose members are named "stage.network"."""
    first_kind: type[Perceptron]
    first_layout: Layout
    filter_layout: Layout
    """Its map "previous" is that of the stage before."""

    def load(self) -> list[list[Perceptron]]:
        """Returns each stage's shipped networks."""
        members = load_ensemble(self.name)
        kinds: list[type[Perceptron]] = [self.first_kind, *(Maxout for _ in range(FILTERS))]
        return [
            [kind.restore(state) for member, state in members.items() if member.startswith(f"{stage}.")]
            for stage, kind in enumerate(kinds)
        ]

    def predict(self, table: PairTable, networks: Sequence[Sequence[Perceptron]], job: Job) -> Tensor:
        """Returns (L, L) contact probabilities after the stages whose networks are given."""
        for stage, members in enumerate(networks):
            step = job.part(stage / len(networks), (stage + 1) / len(networks))
            probabilities = table.predict(self.filter_layout if stage else self.first_layout, members, step).mean(0)
            table.maps["previous"] = stage_map(probabilities)
        return probabilities
