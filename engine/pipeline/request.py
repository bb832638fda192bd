"""What a front end asks `run` to do, and what it is handed back."""

from dataclasses import dataclass
from typing import NamedTuple

from contactscope.model.contact_map import ContactMap
from contactscope.model.fingerprint import ALIGNMENT, FOLDING
from contactscope.model.homologs import AlignmentSource
from contactscope.model.project import DEFAULT_TIME_LIMIT
from contactscope.model.record import Record
from contactscope.model.restraints import RestraintList
from contactscope.model.structure import Structure
from contactscope.model.target import Target


@dataclass(frozen=True, kw_only=True)
class FoldRequest:
    """What to fold, and how."""

    contacts: str | ContactMap
    """The name of a prediction that the record has or will have; or imported contacts, to be added to it."""
    residues: str = ""
    """One range, such as "21-144". Empty for the whole sequence."""
    secondary: str | None = None
    """H, E or C for each residue, in place of the predicted states."""
    seed: int = 0
    restraints: tuple[RestraintList, ...] = ()
    """What has been measured, to act beside the prediction. It is added to the record."""


@dataclass(frozen=True, kw_only=True)
class Request:
    """The results wanted for one protein."""

    methods: tuple[str, ...] = ()
    with_mutations: bool = False
    """Whether a network's result that lacks the mutations' scores, as before release 2.4, must be made again."""
    fold: FoldRequest | None = None
    target: Target | None = None
    """In place of the record's."""
    source: AlignmentSource | None = None
    """In place of the record's."""
    structures: tuple[Structure, ...] = ()
    """Those that came with the target, to be kept with the record."""
    time_limit: float = DEFAULT_TIME_LIMIT
    """Seconds for each stage."""
    device: str = "auto"
    overwrite: bool = False
    """The user's word that results which are out of date, or were made with other choices, may be replaced."""
    as_it_is: bool = False
    """The user's word that the record's alignment and predictions may be folded as they are, up to date or not."""

    @property
    def results(self) -> tuple[str, ...]:
        """The names of the results asked for."""
        return (ALIGNMENT, *self.methods, *([FOLDING] if self.fold else []))


class Step(NamedTuple):
    """The record as it should now be kept."""

    stage: str
    """The name of the result that was made or that failed. Empty if only names or leftovers changed."""
    record: Record
    error: Exception | None = None
    """Why a method failed. The others go on."""
