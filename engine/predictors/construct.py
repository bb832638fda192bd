"""MULTICOM-CONSTRUCT, which is MetaPSICOV (Jones et al. 2015): a second stage filters the first stage's map."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from engine.model.alignment import Alignment
from engine.model.contact_map import ContactMap
from engine.predictors.pair_table import Layout, PairTable
from engine.predictors.perceptrons import Perceptron, load_ensemble
from engine.runtime.job import Job

FIRST_STAGE = Layout(window=9, middle=5, composition=True, maps=("psicov", "ccmpred", "mfdca", "mi", "potential"))
SECOND_STAGE = Layout(window=11, middle=0, composition=False, maps=("first", "ccmpred"), patch=11)


def first_stage_map(probabilities: Tensor) -> Tensor:
    """Returns the second stage's (L, L, 2) input: the first stage's (L, L) probabilities, and their logarithms."""
    scaled_log = (probabilities + 0.01).log() / 4.6 + 1  # from about 0 to 1, since log(0.01) is -4.6
    return torch.stack([probabilities, scaled_log], -1).half()


def two_stages(
    table: PairTable, layout: Layout, first: Sequence[Perceptron], second: Sequence[Perceptron], job: Job
) -> Tensor:
    """Returns (L, L) contact probabilities, and leaves the first stage's map in the table.

    Each stage is the mean of its networks. `layout` is the first stage's.
    """
    first_probabilities = table.predict(layout, first, job.part(0, 0.6)).mean(0)
    table.maps["first"] = first_stage_map(first_probabilities)
    return table.predict(SECOND_STAGE, second, job.part(0.6, 1)).mean(0)


def load_stages(name: str, first_class: type[Perceptron]) -> tuple[list[Perceptron], list[Perceptron]]:
    """Returns the networks of the first stage and of the second, from the named weights file."""
    members = load_ensemble(name)
    first = [first_class.restore(state) for member, state in members.items() if member.startswith("first")]
    second = [Perceptron.restore(state) for member, state in members.items() if member.startswith("second")]
    return first, second


def construct(alignment: Alignment, parts: Mapping[str, ContactMap], device: torch.device, job: Job) -> ContactMap:
    """Returns the two stages' contact scores, from the alignment and the other methods' results in `parts`."""
    table = PairTable.of(alignment, parts, job.part(0, 0.1))
    first, second = load_stages("construct", Perceptron)
    probabilities = two_stages(table, FIRST_STAGE, first, second, job.part(0.1, 1))
    return ContactMap.from_matrix("construct", probabilities.numpy(), parameters={"inputs": list(parts)})
