"""The one list of methods. Their code is imported on first use, since torch is slow to load."""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

NETWORKS, COEVOLUTION, PAPERS = "Deep networks", "Coevolution", "The papers' predictors"


@dataclass(frozen=True)
class Method:
    """One way to predict contacts."""

    name: str
    group: str
    summary: str
    function: str
    """A coevolution method takes (statistics, device, job); any other, (alignment, results by name, device, job)."""
    uses: tuple[str, ...] = ()
    """Methods to run first. It is given those that succeed."""
    weights: tuple[str, ...] = ()
    """The files of weights that it reads."""
    matrices: float = 0
    """For a coevolution method, how many float32 matrices of 21L x 21L it holds at once."""
    revision: int = 1
    """Raise it when a change to the code changes the method's results. Saved results are then out of date."""

    def load(self) -> Callable[..., Any]:
        """Returns the method's function."""
        return resolve_name(f"contactscope.{self.function}")


_SMALL_NETWORKS = ("copies", "cis", "surroundings", "mutations")
_FOR_CONSTRUCT = ("fusion-offline", "mi", "psicov", "ccmpred", "mfdca")
_ALL = (
    Method(
        "fusion",
        NETWORKS,
        "Language model and alignment: the most accurate",
        "predictors.fusion.predict:fusion",
        weights=("attention-projection", "fusion", "disorder", *_SMALL_NETWORKS),
        revision=4,
    ),
    Method(
        "fusion-offline",
        NETWORKS,
        "The same without the download",
        "predictors.fusion.predict:fusion_offline",
        weights=("fusion", "disorder-offline", *_SMALL_NETWORKS),
        revision=3,
    ),
    Method("mi", COEVOLUTION, "Mutual information", "coevolution.mutual_information:mi", matrices=1.2),
    Method(
        "mi-apc", COEVOLUTION, "Mutual information, corrected", "coevolution.mutual_information:mi_apc", matrices=1.2
    ),
    Method(
        "mfdca",
        COEVOLUTION,
        "Coevolution by mean field, as in FreeContact",
        "coevolution.direct_coupling:mfdca",
        matrices=2,
    ),
    Method(
        "gaussdca",
        COEVOLUTION,
        "Coevolution by a Gaussian model",
        "coevolution.direct_coupling:gaussdca",
        matrices=2,
        revision=2,
    ),
    Method(
        "ccmpred",
        COEVOLUTION,
        "Coevolution by pseudolikelihood, as in CCMpred",
        "coevolution.pseudolikelihood:ccmpred",
        matrices=4.3,
        revision=2,
    ),
    Method(
        "gremlin",
        COEVOLUTION,
        "Coevolution with priors, as in GREMLIN",
        "coevolution.pseudolikelihood:gremlin",
        matrices=4.3,
        revision=2,
    ),
    Method(
        "psicov",
        COEVOLUTION,
        "Coevolution by sparse inverse covariance, as in PSICOV",
        "coevolution.psicov:psicov",
        matrices=4.3,
        revision=2,
    ),
    Method(
        "novel",
        PAPERS,
        "MULTICOM-NOVEL: no coevolution",
        "predictors.novel:novel",
        uses=("fusion-offline",),
        weights=("novel", "potentials"),
    ),
    Method(
        "construct",
        PAPERS,
        "MULTICOM-CONSTRUCT: two stages",
        "predictors.construct:construct",
        uses=_FOR_CONSTRUCT,
        weights=("construct", "potentials"),
    ),
    Method(
        "cluster",
        PAPERS,
        "MULTICOM-CLUSTER: the consensus of the next two",
        "predictors.consensus:cluster",
        uses=("construct", "novel"),
    ),
    Method(
        "epsilon",
        PAPERS,
        "EPSILON-CP: sequence, coevolution and decoys",
        "predictors.epsilon:epsilon",
        uses=(*_FOR_CONSTRUCT, "gremlin", "gaussdca", "decoys"),
        weights=("epsilon", "potentials"),
    ),
    Method(
        "decoys",
        PAPERS,
        "EPC-map: decoys folded by energy and coevolution",
        "predictors.decoys:decoys",
        uses=("fusion-offline", "gremlin"),
        weights=("potentials",),
        revision=2,
    ),
)
METHODS = {method.name: method for method in _ALL}
BY_PAPER = {
    "MULTICOM in CASP12": ("cluster", "construct", "novel", "ccmpred", "mfdca", "psicov"),
    "EPSILON-CP": ("epsilon", "decoys", "gremlin", "gaussdca", "mi", "mi-apc"),
}
"""Each paper's own predictors, and then the methods that they read. One that both read is under the first."""


def methods_behind(name: str) -> list[Method]:
    """Returns the method and all that it uses, directly or not, each once."""
    found = [METHODS[name]]
    for used in METHODS[name].uses:
        found += methods_behind(used)
    return list(dict.fromkeys(found))
