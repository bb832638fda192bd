"""Single chains with a known structure, from the `valid` split and the benchmark sets alike."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from contactscope.folding.fold import fold
from contactscope.model.contact_map import ContactMap
from contactscope.model.homologs import Homologs
from contactscope.model.structure import Folding
from contactscope.model.target import Target
from contactscope.pipeline.predict import Predictor
from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job
from lab.benchmark.cache import cache_file, cached_folding, cached_prediction
from lab.benchmark.targets import cases
from lab.benchmark.validation import prediction
from lab.data.chains import Chain, chains


@dataclass(frozen=True, eq=False)
class Protein:
    """One chain, with its cached predictions and models."""

    set: str
    name: str
    sequence: str
    native: np.ndarray
    """(L, 5, 3), NaN where unresolved."""
    prediction: Callable[[str], ContactMap | None]
    """Returns a method's result from the protein's alignment."""

    def model(self, method: str) -> np.ndarray | None:
        """Returns (L, 5, 3), the first model folded from a method's prediction; None if the method fails."""
        contacts = self.prediction(method)
        return self.folding(contacts, self.name, method).models[0].backbone if contacts else None

    def folding(self, contacts: ContactMap, name: str, method: str) -> Folding:
        """Returns the models from these contacts, which are cached under this name for as long as the method stays."""

        def compute() -> Folding:
            network = contacts if contacts.local else self.prediction("fusion-offline")
            assert network is not None
            assert network.local is not None
            return fold(self.sequence, contacts, network.local, Job())

        folding = cached_folding(self.set, name, method, compute)
        assert folding is not None
        return folding


def _valid_prediction(chain: Chain, method: str) -> ContactMap | None:
    with suppress(InputError):  # too few rows for the method
        return prediction(chain, method)
    return None


def proteins(set_name: str, every: int = 1) -> list[Protein]:
    """Returns every nth protein of "valid", or of a benchmark set."""
    if set_name == "valid":
        return [
            Protein(set_name, chain.id, chain.sequence, chain.backbone, partial(_valid_prediction, chain))
            for chain in chains("valid")[::every]
        ]
    return [
        Protein(set_name, case.name, case.target.sequence, case.evaluator.native.backbone, case.prediction)
        for case in cases(set_name, every)
    ]


def unaligned_prediction(members: list[Protein], method: str = "fusion") -> ContactMap:
    """Returns the prediction, with no alignment, for these proteins fused end to end."""
    name = "+".join(member.name for member in members)
    homologs = Homologs.none_for(Target.single(name, "", "".join(member.sequence for member in members)))
    file = cache_file(members[0].set, f"{name}.False", method)
    result = cached_prediction(file, method, lambda: Predictor(homologs, Job()).required(method))
    assert result is not None
    return result
