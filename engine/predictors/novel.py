"""MULTICOM-NOVEL, which is DNCON (Eickholt & Cheng 2012): boosted deep belief networks over seven window sizes."""

from collections.abc import Mapping

import torch

from engine.model.alignment import Alignment
from engine.model.contact_map import ContactMap
from engine.predictors.pair_table import Layout, PairTable
from engine.predictors.perceptrons import Perceptron, load_group
from engine.runtime.job import Job

LAYOUTS = [Layout(window, 0, True, ("potential",)) for window in range(7, 20, 2)]


def novel(alignment: Alignment, parts: Mapping[str, ContactMap], device: torch.device, job: Job) -> ContactMap:
    table, members = PairTable.of(alignment, parts, job.part(0, 0.1)), load_group("novel")
    chances: list[torch.Tensor] = []
    for number, layout in enumerate(LAYOUTS):
        if chances and job.out_of_time:
            break
        votes = members["votes"][str(layout.window)]
        networks = [Perceptron.restore(members[f"{layout.window}.{round_}"]) for round_ in range(len(votes))]
        step = job.part(0.1, 1).part(number / len(LAYOUTS), (number + 1) / len(LAYOUTS))
        chances.append(torch.einsum("n,nij->ij", votes / votes.sum(), table.predict(layout, networks, step)))
    parameters = {"windows": len(chances), "boosting_rounds": len(votes)}
    mean = torch.stack(chances).mean(0).numpy()
    return ContactMap.from_matrix("novel", mean, parameters=parameters, complete=len(chances) == len(LAYOUTS))
