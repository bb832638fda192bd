"""EPSILON-CP (Stahl et al. 2017): sequence, evolutionary and physicochemical information in a Maxout network."""

from collections.abc import Mapping

import torch

from contactscope.model.alignment import Alignment
from contactscope.model.contact_map import ContactMap
from contactscope.predictors.pair_table import COEVOLUTION, Layout, PairTable
from contactscope.predictors.perceptrons import Maxout
from contactscope.predictors.stages import Stages
from contactscope.runtime.job import Job

EPSILON = Stages(
    "epsilon",
    Maxout,
    Layout(window=9, middle=5, composition=False, maps=(*COEVOLUTION, "mi", "potential", "decoys")),
    Layout(window=11, middle=0, composition=False, maps=("previous", "consensus", "decoys"), patch=11),
)


def epsilon(alignment: Alignment, parts: Mapping[str, ContactMap], device: torch.device, job: Job) -> ContactMap:
    """Returns the Maxout networks' contact scores after filters like MetaPSICOV's, which the paper proposes."""
    table = PairTable.of(alignment, parts, job.part(0, 0.1))
    probabilities = EPSILON.predict(table, EPSILON.load(), job.part(0.1, 1))
    return ContactMap.from_matrix("epsilon", probabilities.numpy(), parameters={"inputs": list(parts)})
