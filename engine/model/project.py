"""What a user works on in the window, and saves."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from contactscope.model.homologs import AlignmentSource
from contactscope.model.methods import METHODS
from contactscope.model.record import Record
from contactscope.model.scorecard import Measure, Scorecard

DEFAULT_TIME_LIMIT = 5 * 3600.0
"""Seconds for each stage: the MULTICOM paper's five hours."""


@dataclass(frozen=True)
class Settings:
    """The choices that all of a project's proteins share."""

    source: AlignmentSource = field(default_factory=AlignmentSource)
    """For the proteins that have no source of their own."""
    methods: tuple[str, ...] = ("fusion",)
    time_limit: float = DEFAULT_TIME_LIMIT
    device: str = "auto"
    seed: int = 0
    rounding: str = "up"


@dataclass(frozen=True)
class Display:
    """What the contact map and the 3D view draw."""

    upper: str = ""
    """The prediction above the map's diagonal, which the other views follow."""
    lower: str = ""
    """A prediction or a structure."""
    upper_structure: str = ""
    """A structure that is drawn above the diagonal in the prediction's place."""
    style: str = "dots"
    range: str = "all"
    by_probability: bool = False
    """Whether the cut-off is `threshold` rather than `top`."""
    top: float = 1.5
    """Times L."""
    threshold: float = 0.5
    model: int = 0
    """The structure in 3D, from 0: the protein's own models, the loaded ones, and then the experimental structures."""
    look: str = "cartoon"
    colouring: str = ""
    """Empty for the structure's usual one."""
    shows_native: bool = True
    superposed: tuple[str, ...] = ()
    """The other structures that are laid on the one in 3D."""
    shows_ligands: bool = True
    shows_partners: bool = True
    shows_restraints: bool = True
    hidden_tracks: tuple[str, ...] = ()


@dataclass(frozen=True)
class Viewpoint:
    """Where the user is looking."""

    tab: int = 0
    map_region: tuple[float, ...] = ()
    """Left, right, top and bottom, in residues. Empty for the whole map."""
    rotation: tuple[float, ...] = (1, 0, 0, 0, 1, 0, 0, 0, 1)
    """The 3D view's 3 x 3 matrix, row by row."""
    zoom: float = 1.0
    """Of the 3D view."""
    pan: tuple[float, ...] = (0, 0, 0)
    """Ångströms from the middle of the structure to that of the 3D view."""


@dataclass(frozen=True)
class View:
    """All that the window needs to look as it did when the project was saved."""

    protein: int = 0
    display: Display = Display()
    viewpoint: Viewpoint = Viewpoint()
    selected_pairs: tuple[tuple[int, int], ...] = ()
    selected_residues: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class Project:
    """Proteins, their settings and the view of them."""

    records: tuple[Record, ...] = ()
    settings: Settings = Settings()
    view: View = View()
    scorecard: Scorecard | None = None
    """A comparison of methods, which need not be about these proteins."""
    measure: Measure = field(default_factory=Measure)
    """What that is shown by."""

    @classmethod
    def of(cls, records: Sequence[Record]) -> "Project":
        """Returns the project of these proteins, set to predict with the methods that they have results of."""
        methods = dict.fromkeys(name for record in records for name in record.predictions if name in METHODS)
        return cls(tuple(records), Settings(methods=tuple(methods) or Settings.methods))
