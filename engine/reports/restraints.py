"""Restraints judged against a structure and a prediction: as counts, a table and text."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from contactscope.evaluation.restraints import LIKELY, UNLIKELY, UNSURE, predicted_verdicts, restrained_distances
from contactscope.formats.tables import as_number
from contactscope.model.contact_map import ContactMap
from contactscope.model.mapped_chain import MappedChain
from contactscope.model.restraints import Assignment, RestraintList
from contactscope.model.target import Target

MET, VIOLATED, NOT_JUDGED = "met", "violated", "not judged"
_MOST_LISTED = 20


@dataclass(frozen=True, eq=False)
class RestraintCheck:
    """How well one file's restraints are met. Print it to see the counts and the worst violations.

    In an ensemble, a restraint is met if any model meets it.
    """

    restraints: RestraintList
    target: Target
    structure: MappedChain | None
    prediction: ContactMap | None = None
    allowance: float | None = None
    """Ångströms past a limit that still count as met, in place of the list's own tolerance."""

    @property
    def tolerance(self) -> float:
        """Ångströms past a limit that still count as met."""
        return self.restraints.tolerance if self.allowance is None else self.allowance

    @cached_property
    def _measured(self) -> tuple[np.ndarray, np.ndarray]:
        count = len(self.restraints.restraints)
        if self.structure is None:
            return np.full((1, count), np.nan), np.zeros(count, int)
        return restrained_distances(self.restraints, self.structure, self.target)

    @property
    def distances(self) -> np.ndarray:
        """(models, restraints) ångströms. NaN where the structure lacks the atoms."""
        return self._measured[0]

    @cached_property
    def excesses(self) -> np.ndarray:
        """(models, restraints) ångströms outside the limits, or 0. NaN where the structure lacks the atoms."""
        lower, upper = np.transpose([(restraint.lower, restraint.upper) for restraint in self.restraints.restraints])
        return np.maximum(self.distances - upper, lower - self.distances).clip(0)

    @cached_property
    def verdicts(self) -> np.ndarray:
        """(restraints,) `MET`, `VIOLATED` or `NOT_JUDGED`."""
        least = np.fmin.reduce(self.excesses)
        return np.where(np.isnan(least), NOT_JUDGED, np.where(least <= self.tolerance, MET, VIOLATED))

    @cached_property
    def predicted(self) -> np.ndarray | None:
        """(restraints,) whether the predicted distances find each likely. None without them."""
        distogram = self.prediction and self.prediction.distogram
        return predicted_verdicts(self.restraints, distogram, self.target) if distogram else None

    @cached_property
    def assignments(self) -> list[Assignment]:
        """Of each restraint, the one that is nearest in the structure; or else the first."""
        return [own.assignments[at] for own, at in zip(self.restraints.restraints, self._measured[1], strict=True)]

    @cached_property
    def pairs(self) -> np.ndarray:
        """(restraints, 2) the positions of `assignments`."""
        return np.array([(assignment.first, assignment.second) for assignment in self.assignments])

    @cached_property
    def report(self) -> dict[str, Any]:
        """The counts, as plain numbers, lists and dictionaries."""
        report: dict[str, Any] = {
            "met": int((self.verdicts == MET).sum()),
            "violated": int((self.verdicts == VIOLATED).sum()),
            "not_judged": int((self.verdicts == NOT_JUDGED).sum()) + self.restraints.left_out,
            "tolerance": self.tolerance,
            "models": [
                {"met": int((own <= self.tolerance).sum()), "violated": int((own > self.tolerance).sum())}
                for own in self.excesses
            ],
        }
        if self.predicted is not None:
            report["predicted"] = {name: int((self.predicted == name).sum()) for name in (LIKELY, UNLIKELY, UNSURE)}
        return report

    def table(self) -> dict[str, np.ndarray]:
        """Returns a column for each thing that is known of the restraints. Distances are the best model's, in Å."""
        target = self.target
        restraints = self.restraints.restraints
        best = np.nan_to_num(self.excesses, nan=np.inf).argmin(0), np.arange(len(restraints))
        columns: dict[str, Any] = {}
        atoms = zip(*((own.first_atom, own.second_atom) for own in self.assignments), strict=True)
        for end, positions, names in zip("ij", self.pairs.T, atoms, strict=True):
            columns[f"chain_{end}"] = [target.chain_at(position).name for position in positions]
            columns[end] = np.array([as_number(target.numbering[position]) for position in positions], object)
            columns[f"residue_{end}"] = [target.sequence[position] for position in positions]
            columns[f"atom_{end}"] = names
        columns |= {
            "assignments": [len(restraint.assignments) for restraint in restraints],
            "lower": [restraint.lower for restraint in restraints],
            "upper": [restraint.upper for restraint in restraints],
            "distance": self.distances[best].round(2),
            "violation": self.excesses[best].round(2),
            "verdict": self.verdicts,
            "frequency": np.where(self.verdicts == NOT_JUDGED, np.nan, (self.excesses <= self.tolerance).mean(0)),
        }
        if self.predicted is not None:
            columns["predicted"] = self.predicted
        return {name: np.asarray(values) for name, values in columns.items()}

    def site_names(self, index: int) -> tuple[str, str]:
        """Returns the two ends of a restraint, such as "K28 CA"."""
        i, first_atom, j, second_atom, _ = self.assignments[index]
        return (
            f"{self.target.residue_name(i)} {first_atom}".strip(),
            f"{self.target.residue_name(j)} {second_atom}".strip(),
        )

    def summary(self) -> list[str]:
        """Returns the counts in sentences."""
        report = self.report
        lines = []
        if self.structure:
            by = f" by over {self.tolerance:g} Å" if self.tolerance else ""
            lines.append(
                f"{self.structure.structure.name}: {report['met']:,} met, {report['violated']:,} violated{by}."
            )
        if len(counts := [model["violated"] for model in report["models"]]) > 1:
            worst = f"The worst model violates {max(counts):,}, the best {min(counts):,}." if any(counts) else "All do."
            lines.append(f"A restraint is met if any of the {len(counts):,} models meets it. {worst}")
        if unjudged := report["not_judged"] if self.structure else self.restraints.left_out:
            lines.append(f"{unjudged:,} not judged, for want of their residues or atoms, or of a second copy.")
        if self.prediction and (predicted := report.get("predicted")):
            lines.append(
                f"{self.prediction.method} finds {predicted[LIKELY]:,} likely and {predicted[UNLIKELY]:,} unlikely, "
                f"and cannot tell for {predicted[UNSURE]:,}."
            )
        return lines

    def __repr__(self) -> str:
        table = self.table()
        violated = np.flatnonzero(self.verdicts == VIOLATED)
        lines = self.summary()
        for index in violated[np.argsort(-table["violation"][violated], kind="stable")][:_MOST_LISTED]:
            distance, lower, upper = (table[name][index] for name in ("distance", "lower", "upper"))
            side = f"over its limit of {upper:g}" if distance > upper else f"under its limit of {lower:g}"
            ends = " – ".join(self.site_names(index))
            lines.append(f"  {ends}: {distance:.1f} Å, {table['violation'][index]:.1f} {side}")
        if len(violated) > _MOST_LISTED:
            lines.append(f"  and {len(violated) - _MOST_LISTED:,} more")
        return "\n".join(lines)
