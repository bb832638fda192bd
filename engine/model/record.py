"""One protein, with everything found for it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from contactscope.model.contact_map import ContactMap
from contactscope.model.fingerprint import ALIGNMENT, FOLDING
from contactscope.model.homologs import AlignmentSource, Homologs
from contactscope.model.mutants import Scan
from contactscope.model.restraints import RestraintList
from contactscope.model.structure import Folding, Structure
from contactscope.model.target import Target
from contactscope.model.track import Track

Result = Homologs | ContactMap | Folding


@dataclass(frozen=True, eq=False)
class Record:
    """A target, its own alignment source, its results and its structures."""

    target: Target
    source: AlignmentSource | None = None
    """None until one has been chosen or used."""
    homologs: Homologs | None = None
    predictions: dict[str, ContactMap] = field(default_factory=dict)
    folding: Folding | None = None
    structures: tuple[Structure, ...] = ()
    """Those that the user loaded. Their names are unique."""
    native_name: str | None = None
    """The structure that results are judged against."""
    domain: str = ""
    """The residues that are scored, such as "21-44,172-216". Empty for all."""
    failures: dict[str, str] = field(default_factory=dict)
    """The message of each stage that failed."""
    seconds: dict[str, float] = field(default_factory=dict)
    """How long each stage took."""
    tracks: tuple[Track, ...] = ()
    """Those that the user loaded. Their names are unique."""
    restraints: tuple[RestraintList, ...] = ()
    scans: tuple[Scan, ...] = ()
    """Likewise, these two."""

    def __repr__(self) -> str:
        facts = [f"{len(self.target):,} residues"]
        if self.target.is_complex:
            facts.append(f"{len(self.target.chains)} chains")
        if self.homologs and self.homologs.alignment.rows > 1:
            facts.append(f"{self.homologs.alignment.rows:,} aligned rows")
        if self.predictions:
            facts.append(f"predicted by {', '.join(self.predictions)}")
        if self.folding:
            facts.append(f"{len(self.folding.models)} models")
        if len(self.structures) == 1:
            facts.append(f"structure {self.structures[0].name}")
        elif self.structures:
            facts.append(f"{len(self.structures)} structures")
        return f"<Record {self.target.id}: {'; '.join(facts)}>"

    @property
    def results(self) -> dict[str, Result]:
        """The alignment, the predictions and the models that exist, by name."""
        named = {ALIGNMENT: self.homologs, **self.predictions, FOLDING: self.folding}
        return {name: result for name, result in named.items() if result}

    @property
    def models(self) -> tuple[Structure, ...]:
        """The record's own models as structures, best first."""
        models = self.folding.models if self.folding else ()
        return tuple(model.as_structure(f"Model {rank}", self.target.sequence) for rank, model in enumerate(models, 1))

    @property
    def guiding_restraints(self) -> tuple[RestraintList, ...]:
        """The lists that the user wants to fold with."""
        return tuple(own for own in self.restraints if own.guides_folding)

    @property
    def native(self) -> Structure | None:
        """The structure that results are judged against."""
        return next((structure for structure in self.structures if structure.name == self.native_name), None)

    def with_prediction(self, prediction: ContactMap) -> "Record":
        """Returns the record with this prediction in the place of any of the same name."""
        return replace(self, predictions=self.predictions | {prediction.method: prediction})

    def with_title(self, name: str, title: str) -> "Record":
        """Returns the record with the named result under this title; with none, under its usual one."""
        if name == ALIGNMENT and self.homologs:
            return replace(self, homologs=replace(self.homologs, title=title))
        if name == FOLDING and self.folding:
            return replace(self, folding=replace(self.folding, title=title))
        return self.with_prediction(replace(self.predictions[name], title=title))

    def with_native(self, structure: Structure) -> "Record":
        """Returns the record judged against this structure, which takes the place of any of the same name."""
        structures = {loaded.name: loaded for loaded in (*self.structures, structure)}
        return replace(self, structures=tuple(structures.values()), native_name=structure.name)

    def with_restraints(self, lists: Sequence[RestraintList]) -> "Record":
        """Returns the record with these lists, each in the place of any of the same name."""
        return replace(self, restraints=tuple({own.name: own for own in (*self.restraints, *lists)}.values()))

    def without(self, names: Collection[str]) -> "Record":
        """Returns the record without the named results."""
        return replace(
            self,
            homologs=None if ALIGNMENT in names else self.homologs,
            predictions={name: prediction for name, prediction in self.predictions.items() if name not in names},
            folding=None if FOLDING in names else self.folding,
            seconds={stage: seconds for stage, seconds in self.seconds.items() if stage not in names},
        )
