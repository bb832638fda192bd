"""MULTICOM-CONSTRUCT, which is MetaPSICOV (Jones et al. 2015): coevolution and the traditional features."""

from collections.abc import Mapping

import torch

from contactscope.model.alignment import Alignment
from contactscope.model.contact_map import ContactMap
from contactscope.predictors.pair_table import Layout, PairTable
from contactscope.predictors.perceptrons import Perceptron
from contactscope.predictors.stages import Stages
from contactscope.runtime.job import Job

CONSTRUCT = Stages(
    "construct",
    Perceptron,
    Layout(window=9, middle=5, composition=False, maps=("psicov", "ccmpred", "mfdca", "mi", "potential")),
    Layout(window=11, middle=0, composition=False, maps=("previous", "consensus"), patch=11),
)


def construct(alignment: Alignment, parts: Mapping[str, ContactMap], device: torch.device, job: Job) -> ContactMap:
    """Returns the last stage's contact scores, from the alignment and the other methods' results in `parts`."""
    table = PairTable.of(alignment, parts, job.part(0, 0.1))
    probabilities = CONSTRUCT.predict(table, CONSTRUCT.load(), job.part(0.1, 1))
    return ContactMap.from_matrix("construct", probabilities.numpy(), parameters={"inputs": list(parts)})
