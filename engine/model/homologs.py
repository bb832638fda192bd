"""A protein's alignment, and where it comes from."""

from dataclasses import dataclass, field

from engine.model.alignment import Alignment
from engine.model.fingerprint import Fingerprint

COLABFOLD_SERVER = "https://api.colabfold.com"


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
    origin: str
    """The rung chosen, the file's name or the server."""
    rungs: tuple[Rung, ...] = ()
    notes: tuple[str, ...] = ()
    complete: bool = True
    """False if the time limit or a failed rung cut the search short."""
    source: AlignmentSource = field(default_factory=AlignmentSource)
    fingerprint: Fingerprint = field(default_factory=Fingerprint)

    @classmethod
    def none_for(cls, sequence: str) -> "Homologs":
        """Returns the alignment whose only row is the sequence."""
        return cls(Alignment.from_rows([sequence]), 1, "the sequence alone")
