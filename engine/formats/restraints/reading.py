"""Reads a file of restraints in any format, for one protein or complex."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from contactscope.formats.kinds import Format, identify, wrong_kind
from contactscope.formats.restraints.cross_links import read_bounded_rows, read_link_table
from contactscope.formats.restraints.cyana import read_upper_limits
from contactscope.formats.restraints.listed import Listed, Site
from contactscope.formats.restraints.placing import Place, find_places
from contactscope.formats.restraints.star import read_star
from contactscope.formats.restraints.xplor import read_assignments
from contactscope.model.hydrogens import atoms_named
from contactscope.model.restraints import USUAL_BOUND, Assignment, Copies, Restraint, RestraintList
from contactscope.model.target import Target
from contactscope.runtime.errors import InputError, require_within
from contactscope.runtime.job import Job
from contactscope.runtime.messages import Message

_READERS: dict[Format | None, Callable[[Path], Iterable[Listed]]] = {
    Format.CROSS_LINKS: read_link_table,
    Format.TABLE: read_bounded_rows,
    Format.BARE: read_bounded_rows,
    Format.CYANA: read_upper_limits,
    Format.XPLOR: read_assignments,
    Format.STAR: read_star,
}
_MOST_PAIRS = 200_000
_MOST_MISFITS = 0.2  # of the residues that the file spells
_MOST_NAMED = 8


@dataclass(frozen=True, kw_only=True)
class RestraintChoices:
    """What a user has said about a file of restraints."""

    bound: float | None = None
    """Ångströms: the upper limit of every cross-link, whatever the file says."""
    chains: Mapping[str, str] = field(default_factory=dict)
    """By the file's name for a protein, its chain."""
    offset: int | None = None
    """What is added to the file's residue numbers. None lets the residues tell."""


class RestraintFile:
    """A file's restraints, not yet placed."""

    def __init__(self, path: Path) -> None:
        found = identify(path)
        if found.format not in _READERS:
            raise wrong_kind(path, found, "cross-links as CSV or RR rows, or NMR restraints")
        self.path = path
        self.is_nmr = found.format in (Format.CYANA, Format.XPLOR, Format.STAR)
        self._listed = list(_READERS[found.format](path))
        if not self._listed:
            raise InputError(f"{path} holds no restraint on a distance. Give cross-links, or a list of NOEs.")
        if sum(len(listed.pairs) for listed in self._listed) > _MOST_PAIRS:
            raise InputError(f"{path} restrains over {_MOST_PAIRS:,} pairs of atoms. Give a part of it.")
        self.sites: dict[str, list[Site]] = defaultdict(list)
        """By molecule."""
        for site in dict.fromkeys(site for listed in self._listed for pair in listed.pairs for site in pair):
            self.sites[site.molecule].append(site)

    @property
    def lacks_bounds(self) -> bool:
        """Whether it leaves a cross-link's length unsaid."""
        return any(listed.upper is None for listed in self._listed)

    @property
    def shortest_limit(self) -> float:
        """Ångströms; 0 if any is unsaid."""
        return min(listed.upper or 0 for listed in self._listed)

    def places(self, target: Target, choices: RestraintChoices) -> dict[str, Place]:
        """Returns where each of its molecules lies, of those that the target has."""
        return find_places(self.sites, target, self.is_nmr, choices.chains, choices.offset)

    def _positions(self, places: Mapping[str, Place], target: Target) -> dict[Site, int]:
        """Returns the position of each site that the target has. Refuses a file that spells another protein."""
        placed = {
            site: position
            for molecule, place in places.items()
            for site in self.sites[molecule]
            if (position := place.position(site)) is not None
        }
        spelled = {
            at: site for site, at in placed.items() if site.letter and "X" not in (site.letter, target.sequence[at])
        }
        misfits = [at for at, site in spelled.items() if site.letter != target.sequence[at]]
        if len(misfits) > max(1, _MOST_MISFITS * len(spelled)):
            site = spelled[misfits[0]]
            raise InputError(
                f"{self.path} does not fit {target.id}: it has {site.letter}{site.number} in the place of "
                f"{target.residue_name(misfits[0])}, and {len(misfits) - 1} more residues differ.",
                "If it is the same protein, numbered otherwise, give {offset}.",
            )
        return {
            site: at for site, at in placed.items() if at not in misfits and atoms_named(target.sequence[at], site.atom)
        }

    def _copies(self, first: Site, second: Site, places: Mapping[str, Place]) -> Copies:
        """A mass spectrum cannot tell the copies of a chain apart. NMR restraints do, if they name several."""
        one, other = places[first.molecule].chain, places[second.molecule].chain
        if not self.is_nmr or (len(self.sites) == 1 and one is not None):
            return Copies.ANY
        return Copies.DIFFERENT if first.molecule != second.molecule and one == other else Copies.AS_PLACED

    def _note_places(self, places: Mapping[str, Place], target: Target, choices: RestraintChoices, job: Job) -> None:
        for molecule, place in places.items():
            chain = target.chains[place.chain].name if place.chain is not None else molecule
            is_chosen = target.is_complex or len(self.sites) > 1
            if is_chosen and molecule and chain != molecule and not choices.chains:
                job.on_note(f"In {self.path.name}, {molecule} is taken as chain {chain}, whose residues fit it.")
            if place.offset and choices.offset is None:
                of = f" of {molecule}" if len(self.sites) > 1 else ""
                job.on_note(f"The residues{of} in {self.path.name} fit with {place.offset:+d} on their numbers.")
        if unfound := [molecule for molecule in self.sites if molecule not in places]:
            cause = f"No chain of {target.id} was recognised as {_listing(unfound)}."
            remedy = "To name its chain, give {assign} as NAME=A."
            if not places:
                raise InputError(cause, remedy)
            job.on_note(Message(cause, remedy))

    def placed_on(self, target: Target, choices: RestraintChoices, job: Job) -> RestraintList:
        """Returns the restraints that lie on the target. A cross-link that is listed again counts once."""
        if choices.bound is not None:
            require_within("bound", choices.bound, 1, 200)
            if self.is_nmr:
                raise InputError(f"{self.path} states each restraint's limits.", "{bound} is for cross-links.")
        places = self.places(target, choices)
        self._note_places(places, target, choices, job)
        positions = self._positions(places, target)
        if self.lacks_bounds and choices.bound is None:
            cause = f"{self.path.name} names no linker, so the limit is {USUAL_BOUND:g} Å between Cα atoms."
            job.on_note(Message(cause, "For another, give {bound}."))
        distinct = {(frozenset(map(frozenset, own.pairs)), own.upper): own for own in self._listed}.values()
        listed = self._listed if self.is_nmr else list(distinct)
        restraints = []
        for pairs, lower, upper in listed:
            assignments = tuple(
                Assignment(
                    positions[first], first.atom, positions[second], second.atom, self._copies(first, second, places)
                )
                for first, second in dict.fromkeys(pairs)
                if first in positions and second in positions
            )
            if assignments:
                restraints.append(Restraint(assignments, lower, choices.bound or upper or USUAL_BOUND))
        if not restraints:
            raise InputError(
                f"{self.path} has no restraint between two residues of {target.id}.",
                "If it is numbered otherwise, give {offset}.",
            )
        return RestraintList(self.path.name, tuple(restraints), self.is_nmr, len(listed) - len(restraints))


def _listing(names: Sequence[str]) -> str:
    more = f" or {len(names) - _MOST_NAMED} others" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
