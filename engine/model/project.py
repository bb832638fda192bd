"""What a user works on and saves. A change to these fields is a change to the project format."""

from dataclasses import dataclass, field

from engine.model.alignment import Alignment
from engine.model.contact_map import ContactMap
from engine.model.structure import Folding, Structure
from engine.model.target import Target

COLABFOLD_SERVER = "https://api.colabfold.com"


@dataclass(frozen=True)
class SearchSettings:
    """Where the alignment comes from. Empty text is "not used"; with no source, the sequence stands alone."""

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
        return bool(self.database or self.hhblits_database or self.server)


@dataclass(frozen=True)
class Settings:
    search: SearchSettings = SearchSettings()
    methods: tuple[str, ...] = ("fusion",)
    time_limit: float = 5 * 3600.0
    """Seconds for each stage: the MULTICOM paper's five hours."""
    device: str = "auto"
    seed: int = 0
    rounding: str = "up"


@dataclass(frozen=True)
class Rung:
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
    source: str
    """The rung chosen, the file's name or the server."""
    rungs: tuple[Rung, ...] = ()
    notes: tuple[str, ...] = ()
    complete: bool = True


@dataclass(frozen=True, eq=False)
class Record:
    """One protein, with everything found for it."""

    target: Target
    search: SearchSettings | None = None
    """The settings that gave `homologs`."""
    homologs: Homologs | None = None
    contacts: dict[str, ContactMap] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    """The message of each stage that failed."""
    seconds: dict[str, float] = field(default_factory=dict)
    folding: Folding | None = None
    structure: Structure | None = None
    chain: str | None = None
    domain: str = ""


@dataclass(frozen=True, eq=False)
class Project:
    records: tuple[Record, ...] = ()
    settings: Settings = Settings()
