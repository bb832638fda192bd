"""MULTICOM-NOVEL, which is DNCON (Eickholt & Cheng 2012): boosted deep belief networks over seven window sizes."""

from collections.abc import Mapping

import torch

from contactscope.model.alignment import Alignment
from contactscope.model.contact_map import ContactMap
from contactscope.predictors.pair_table import Layout, PairTable
from contactscope.predictors.perceptrons import Perceptron, load_ensemble
from contactscope.runtime.job import Job

LAYOUTS = [Layout(window, middle=0, composition=True, maps=("potential",)) for window in range(7, 20, 2)]


def novel(alignment: Alignment, parts: Mapping[str, ContactMap], device: torch.device, job: Job) -> ContactMap:
    """Returns the mean of each window size's boosted vote. At the time limit, the mean of those finished so far."""
    table = PairTable.of(alignment, parts, job.part(0, 0.1))
    members = load_ensemble("novel")
    by_window: list[torch.Tensor] = []
    for index, layout in enumerate(LAYOUTS):
        if by_window and job.out_of_time:
            break
        votes = members["votes"][str(layout.window)]  # the weight of each round of boosting
        networks = [Perceptron.restore(members[f"{layout.window}.{round_}"]) for round_ in range(len(votes))]
        step = job.part(0.1, 1).part(index / len(LAYOUTS), (index + 1) / len(LAYOUTS))
        probabilities = table.predict(layout, networks, step)
        by_window.append(torch.einsum("n,nij->ij", votes / votes.sum(), probabilities))
    parameters = {"windows": len(by_window), "boosting_rounds": len(votes)}
    mean = torch.stack(by_window).mean(0).numpy()
    return ContactMap.from_matrix("novel", mean, parameters=parameters, complete=len(by_window) == len(LAYOUTS))
