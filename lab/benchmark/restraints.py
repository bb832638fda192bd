"""What simulated cross-links and NMR contacts do to the first model's TM-score."""

import math
from argparse import Namespace
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from contactscope.evaluation.models import score_model
from contactscope.folding.fold import fold
from contactscope.model.contact_map import MIN_SEPARATION, ContactMap
from contactscope.model.geometry import CA, CB, CONTACT_DISTANCE, distance_matrix
from contactscope.model.restraints import Assignment, Restraint, RestraintList, coarse
from contactscope.model.target import Target
from contactscope.runtime.job import Job
from lab.benchmark.targets import cases, print_row
from lab.benchmark.validation import prediction
from lab.data.chains import chains

_LINK = 24.0  # ångströms between CA atoms
_LYSINE_LIKE = "KRSTY"
_POOR = 0.6  # TM-score
_LONGEST_VALID = 250  # residues


class Subject(NamedTuple):
    """A domain with its prediction."""

    name: str
    target: Target
    contacts: ContactMap
    native: np.ndarray
    """(L, 5, 3), NaN outside the scored residues."""

    @property
    def scored(self) -> np.ndarray:
        """The positions that the native has."""
        return np.flatnonzero(np.isfinite(self.native[:, CA, 0]))

    def tm_score(self, restraints: RestraintList | None) -> float:
        """Returns that of the first model of the scored span."""
        scored = self.scored
        assert self.contacts.local is not None
        measured = coarse([restraints], self.target) if restraints else None
        span = slice(scored[0], scored[-1] + 1)
        folding = fold(
            self.target.sequence, self.contacts, self.contacts.local, Job(), residues=span, measured=measured
        )
        return score_model(folding.models[0].on_sequence(len(self.target))[scored], self.native[scored]).tm_score


def _drawn(distances: np.ndarray, bound: float, atom: str, count: int, false_share: float) -> RestraintList:
    """Returns random pairs within the bound, of (L, L) distances that are NaN where none is drawn, and some past it."""
    rng = np.random.default_rng(len(distances))
    false_count = round(false_share * count)
    true, false = (
        rng.permutation(np.argwhere(np.triu(mask, MIN_SEPARATION))) for mask in (distances < bound, distances > bound)
    )
    pairs = [*true[: count - false_count].tolist(), *false[:false_count].tolist()]
    return RestraintList(
        "simulated", tuple(Restraint((Assignment(i, atom, j, atom),), 0, bound) for i, j in pairs), False
    )


def cross_links(subject: Subject) -> RestraintList:
    """Returns L/10 pairs of residues that an NHS ester or its like could join, a tenth of them false."""
    reacts = np.isin(list(subject.target.sequence), list(_LYSINE_LIKE))
    distances = distance_matrix(np.where(reacts[:, None], subject.native[:, CA], np.nan))
    return _drawn(distances, _LINK, "CA", math.ceil(len(subject.scored) / 10), 0.1)


def nmr_contacts(subject: Subject, false_share: float = 0) -> RestraintList:
    """Returns L/2 true contacts, or with this share of false ones."""
    count = math.ceil(len(subject.scored) / 2)
    return _drawn(distance_matrix(subject.native[:, CB]), CONTACT_DISTANCE, "CB", count, false_share)


KINDS: dict[str, Callable[[Subject], RestraintList]] = {
    "links": cross_links,
    "NMR": nmr_contacts,
    "10% false": lambda subject: nmr_contacts(subject, 0.1),
}


def subjects(set_name: str, every: int = 1) -> Iterator[Subject]:
    """Yields a set's domains. Those of `valid` are predicted by `fusion-offline`, which leaves many of them poor."""
    if set_name == "valid":
        for chain in [chain for chain in chains("valid") if len(chain) <= _LONGEST_VALID][::every]:
            target = Target.single(chain.id, "", chain.sequence)
            yield Subject(chain.id, target, prediction(chain, "fusion-offline"), chain.backbone)
        return
    for case in cases(set_name, every):
        contacts = case.prediction("fusion")
        assert contacts is not None
        native = np.where(case.evaluator.scored[:, None, None], case.evaluator.native.backbone, np.nan)
        yield Subject(case.name, case.target, contacts, native)


def run(options: Namespace) -> None:
    """Prints each domain's TM-scores. Of the CASP sets, only the domains that fold poorly without restraints count."""
    for set_name in options.sets or ("casp12", "casp13", "psicov"):
        print_row(set_name, "without", *KINDS)
        table = []
        for subject in subjects(set_name, options.every):
            without = subject.tm_score(None)
            if without < _POOR or not set_name.startswith("casp"):
                table.append([without, *(subject.tm_score(simulate(subject)) for simulate in KINDS.values())])
                print_row(subject.name, *(f"{score:.3f}" for score in table[-1]))
        print_row(f"mean of {len(table)}", *(f"{score:.3f}" for score in np.mean(table, 0)))
