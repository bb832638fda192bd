"""A protein's alignment, and where it comes from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from contactscope.model.alignment import Alignment
from contactscope.model.fingerprint import Fingerprint
from contactscope.model.target import Target

COLABFOLD_SERVER = "https://api.colabfold.com"
LADDER_NAMES = ("full", "short")


@dataclass(frozen=True)
class AlignmentSource:
    """A file, databases or a server, with their options. Empty text is unused; with none, the sequence is alone."""

    alignment: str = ""
    database: str = ""
    hhblits_database: str = ""
    hhblits: str = "hhblits"
    server: str = ""
    ladder: str = "short"
    include_weak_hits: bool = False
    min_coverage: float = 0.0
    min_identity: float = 0.0
    more_alignments: tuple[str, ...] = ()
    """For a complex whose chains each have a file: those after the first."""
    max_rows: int = 0
    """The rows that pass the two bounds are subsampled to this many; 0 keeps all."""

    @property
    def alignments(self) -> tuple[str, ...]:
        """Every alignment file."""
        return (self.alignment, *self.more_alignments) if self.alignment else ()

    def with_alignments(self, paths: Sequence[str]) -> "AlignmentSource":
        """Returns the source of these files alone, with the same options."""
        first, *others = paths
        return replace(
            self, alignment=first, more_alignments=tuple(others), database="", hhblits_database="", server=""
        )

    def with_filter_of(self, other: "AlignmentSource | None") -> "AlignmentSource":
        """Returns the source with another's row filter; with None, without any."""
        other = other or AlignmentSource()
        return replace(self, min_coverage=other.min_coverage, min_identity=other.min_identity, max_rows=other.max_rows)

    @property
    def is_filtered(self) -> bool:
        """Whether it drops rows by their coverage or identity, or at random."""
        return bool(self.min_coverage or self.min_identity or self.max_rows)

    def kept_rows(self, alignment: Alignment) -> Alignment:
        """Returns what its filter leaves of an alignment."""
        return alignment.filtered(self.min_coverage, self.min_identity).sample(self.max_rows or alignment.rows)

    @property
    def searches(self) -> bool:
        """Whether a database or a server is named."""
        return bool(self.database or self.hhblits_database or self.server)

    @property
    def gives_homologs(self) -> bool:
        """False if the sequence stands alone."""
        return bool(self.alignment) or self.searches


@dataclass(frozen=True)
class Rung:
    """One search of the alignment ladder."""

    name: str
    rows: int = 0
    m_eff: float = 0.0
    depth: tuple[int, ...] = ()
    """Rows with a residue in each column."""
    skipped: str = ""
    """Why it did not run."""


@dataclass(frozen=True, eq=False)
class Homologs:
    """An alignment, and how it came about."""

    alignment: Alignment
    m_eff: float
    """For a complex, that of the paired rows."""
    origin: str
    """The rung chosen, the file's name or the server."""
    rungs: tuple[Rung, ...] = ()
    notes: tuple[str, ...] = ()
    complete: bool = True
    """False if the time limit or a failed rung cut the search short."""
    source: AlignmentSource = field(default_factory=AlignmentSource)
    fingerprint: Fingerprint = field(default_factory=Fingerprint)
    chain_m_effs: tuple[float, ...] = ()
    """For a complex, each chain's M_eff over all the rows that have it."""
    unfiltered_rows: int = 0
    """How many rows there were before the source's filter; 0 if that was not recorded."""
    unfiltered: Alignment | None = None
    """Those rows, if there is a filter. Releases before 2.4 did not keep them."""
    title: str = ""
    """What the user has renamed it to."""

    def __repr__(self) -> str:
        return f"<Homologs: {self.alignment.rows:,} rows, M_eff {self.m_eff:,.0f}, from {self.origin}>"

    @property
    def all_rows(self) -> Alignment | None:
        """The alignment before the source's filter, if that is known."""
        return self.unfiltered if self.source.is_filtered else self.alignment

    @property
    def filter_summary(self) -> str:
        """Such as "301 rows, 2 kept by the filter (identity 90%)". Empty without a filter."""
        bounds = {"coverage": self.source.min_coverage, "identity": self.source.min_identity}
        parts = [f"{name} {100 * bound:g}%" for name, bound in bounds.items() if bound]
        chosen = ", ".join([*parts, f"at most {self.source.max_rows:,}"] if self.source.max_rows else parts)
        before = f"{self.unfiltered_rows:,} rows, " if self.unfiltered_rows else "Rows: "
        return f"{before}{self.alignment.rows:,} kept by the filter ({chosen})" if chosen else ""

    @classmethod
    def none_for(cls, target: Target) -> "Homologs":
        """Returns the alignment whose only row is the sequence."""
        return cls(
            replace(Alignment.from_rows([target.sequence]), chain_starts=target.chain_starts), 1, "the sequence alone"
        )
