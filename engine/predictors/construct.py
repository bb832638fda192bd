"""MULTICOM-CONSTRUCT, which is MetaPSICOV (Jones et al. 2015): a second stage filters the first stage's map."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from engine.model.alignment import Alignment
from engine.model.contact_map import ContactMap
from engine.predictors.pair_table import Layout, PairTable
from engine.predictors.perceptrons import Perceptron, load_group
from engine.runtime.job import Job

FIRST_STAGE = Layout(9, 5, True, ("psicov", "ccmpred", "mfdca", "mi", "potential"))
SECOND_STAGE = Layout(11, 0, False, ("first", "ccmpred"), patch=11)


def first_stage_map(chances: Tensor) -> Tensor:
    """What the second stage reads, (L, L, 2), from the first's (L, L) chances."""
    return torch.stack([chances, (chances + 0.01).log() / 4.6 + 1], -1).half()


def two_stages(
    table: PairTable, layout: Layout, first: Sequence[Perceptron], second: Sequence[Perceptron], job: Job
) -> Tensor:
    """(L, L) chances of contact. Each stage is the mean of its networks."""
    table.maps["first"] = first_stage_map(table.predict(layout, first, job.part(0, 0.6)).mean(0))
    return table.predict(SECOND_STAGE, second, job.part(0.6, 1)).mean(0)


def load_stages(name: str, first_kind: type[Perceptron]) -> tuple[list[Perceptron], list[Perceptron]]:
    members = load_group(name)
    first = [first_kind.restore(state) for member, state in members.items() if member.startswith("first")]
    return first, [Perceptron.restore(state) for member, state in members.items() if member.startswith("second")]


def construct(alignment: Alignment, parts: Mapping[str, ContactMap], device: torch.device, job: Job) -> ContactMap:
    table = PairTable.of(alignment, parts, job.part(0, 0.1))
    chances = two_stages(table, FIRST_STAGE, *load_stages("construct", Perceptron), job.part(0.1, 1))
    return ContactMap.from_matrix("construct", chances.numpy(), parameters={"inputs": list(parts)})
