"""The one list of methods. Their code is imported on first use, since torch is slow to load."""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any


@dataclass(frozen=True)
class Method:
    name: str
    group: str
    summary: str
    function: str
    """A coevolution method takes (statistics, device, job); any other, (alignment, results by name, device, job)."""
    uses: tuple[str, ...] = ()
    """Methods to run first. It is given those that succeed."""
    matrices: float = 0
    """For a coevolution method, how many float32 matrices of 21L x 21L it holds at once."""

    def load(self) -> Callable[..., Any]:
        return resolve_name(f"engine.{self.function}")


NETWORKS, COEVOLUTION, PAPERS = "Deep networks", "Coevolution", "The papers' predictors"
_FOR_CONSTRUCT = ("fusion-offline", "mi", "psicov", "ccmpred", "mfdca")

METHODS = {
    method.name: method
    for method in (
        Method(
            "fusion", NETWORKS, "Language model and alignment: the most accurate", "predictors.fusion.predict:fusion"
        ),
        Method("fusion-offline", NETWORKS, "The same without the download", "predictors.fusion.predict:fusion_offline"),
        Method("mi", COEVOLUTION, "Mutual information", "coevolution.mutual_information:mi", matrices=1.2),
        Method(
            "mi-apc",
            COEVOLUTION,
            "Mutual information, corrected",
            "coevolution.mutual_information:mi_apc",
            matrices=1.2,
        ),
        Method(
            "mfdca", COEVOLUTION, "Mean-field DCA, as in FreeContact", "coevolution.direct_coupling:mfdca", matrices=2
        ),
        Method("gaussdca", COEVOLUTION, "Gaussian DCA", "coevolution.direct_coupling:gaussdca", matrices=2),
        Method("ccmpred", COEVOLUTION, "Pseudolikelihood", "coevolution.pseudolikelihood:ccmpred", matrices=4.3),
        Method(
            "gremlin", COEVOLUTION, "Pseudolikelihood with priors", "coevolution.pseudolikelihood:gremlin", matrices=4.3
        ),
        Method("psicov", COEVOLUTION, "Sparse inverse covariance", "coevolution.psicov:psicov", matrices=4.3),
        Method("novel", PAPERS, "MULTICOM-NOVEL: no coevolution", "predictors.novel:novel", ("fusion-offline",)),
        Method("construct", PAPERS, "MULTICOM-CONSTRUCT: two stages", "predictors.construct:construct", _FOR_CONSTRUCT),
        Method(
            "cluster",
            PAPERS,
            "MULTICOM-CLUSTER: their consensus",
            "predictors.consensus:cluster",
            ("construct", "novel"),
        ),
        Method(
            "epsilon",
            PAPERS,
            "EPSILON-CP: sequence, coevolution and decoys",
            "predictors.epsilon:epsilon",
            (*_FOR_CONSTRUCT, "gremlin", "gaussdca", "decoys"),
        ),
        Method(
            "decoys", PAPERS, "Contacts in decoys folded by energy", "predictors.decoys:decoys", ("fusion-offline",)
        ),
    )
}
