"""A structure's own contacts as a table, alone or against another conformation."""

from dataclasses import dataclass

import numpy as np

from contactscope.formats.tables import as_number
from contactscope.model.contact_atoms import CONTACT_ATOMS, ContactRule, OwnContacts
from contactscope.model.mapped_chain import MappedChain
from contactscope.runtime.job import Job


@dataclass(frozen=True, eq=False)
class StructureContacts:
    """The pairs of residues that touch in any of a structure's models, or in any of another structure's."""

    structure: MappedChain
    rule: ContactRule
    own: OwnContacts
    other: OwnContacts | None = None
    """The same pairs in the other conformation."""

    @classmethod
    def of(
        cls, structure: MappedChain, rule: ContactRule, job: Job, other: MappedChain | None = None
    ) -> "StructureContacts":
        """Returns the contacts. With another conformation, only residues that both have count."""
        from contactscope.evaluation.own_contacts import measured, touching_pairs  # loads numba

        pairs = touching_pairs(structure, rule, job)
        if other is None:
            return cls(structure, rule, measured(structure, pairs, rule))
        pairs = np.unique(np.concatenate([pairs, touching_pairs(other, rule, job)]), axis=0)
        pairs = pairs[(structure.resolved & other.resolved)[pairs].all(1)]
        return cls(structure, rule, measured(structure, pairs, rule), measured(other, pairs, rule))

    def table(self) -> dict[str, np.ndarray]:
        """Returns the columns: `i` and `j` in the structure's numbers, `distance` in Å, `frequency`, and more."""
        mapped = self.structure
        parts = mapped.parts or [mapped]
        chains = np.repeat(
            [part.chain.segment or part.chain.id for part in parts], [len(part.residues) for part in parts]
        )
        numbers = np.array([as_number(mapped.chain.label(residue)) for residue in mapped.residues], object)
        letters = np.array(list(mapped.chain.sequence))[mapped.residues]
        secondary = np.concatenate([part.secondary for part in parts])
        i, j = self.own.pairs.T
        columns = {
            "i": numbers[i],
            "j": numbers[j],
            "distance": self.own.distances.round(3),
            "frequency": self.own.frequencies,
        }
        if self.other:
            columns["other_distance"] = self.other.distances.round(3)
            columns["other_frequency"] = self.other.frequencies
            columns["difference"] = (self.own.distances - self.other.distances).round(3)
        for name, values in (("chain", chains), ("residue", letters), ("secondary", secondary)):
            columns |= {f"{name}_i": values[i], f"{name}_j": values[j]}
        return columns

    def __repr__(self) -> str:
        structure = self.structure.structure
        frequencies = self.own.frequencies
        rule = f"within {self.rule.distance:g} Å by {CONTACT_ATOMS[self.rule.atoms].title}"
        text = f"{structure.name}: {(frequencies > 0).sum():,} contacts {rule}"
        if structure.model_count > 1:
            text += f", of which {(frequencies == 1).sum():,} are in all {structure.model_count:,} models"
        if self.other:
            lost, gained = (self.other.frequencies == 0).sum(), (frequencies == 0).sum()
            text += f". The other structure lacks {lost:,} of them, and has {gained:,} more"
        return f"{text}."
