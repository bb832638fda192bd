"""The strips above the contact map, each with a colour for every residue."""

import numpy as np
import pyqtgraph as pg

from contactscope.gui.state.workspace import Workspace
from contactscope.gui.theme import GREEN, PINK, RED, VIOLET, rgb, theme
from contactscope.gui.views.chains import CHAIN_COLOURS
from contactscope.gui.views.figures.figure import Key
from contactscope.model.structure import Role
from contactscope.model.target import chain_indices
from contactscope.reports.measures import ABSENT, CANNOT_TELL, SUSPECT, Support

BY_CONFIDENCE = pg.ColorMap([0.3, 0.5, 0.7, 0.9], ["#D55E00", "#F0E442", "#56B4E9", "#1f5fd0"])
_BY_SUPPORT = pg.ColorMap([0.3, 0.7], ["#b5dcf3", "#1f5fd0"])
_UNJUDGED = "#d9d2b0"
SUPPORT_KEY: Key = [("#1f5fd0", "support 70"), ("#b5dcf3", "30"), (RED, "suspect"), (_UNJUDGED, "cannot tell")]


def support_colours(support: Support) -> np.ndarray:
    """Returns (L, 4) RGBA: blue by support, red where suspect, and beige where the prediction cannot tell."""
    colours = _BY_SUPPORT.map(np.nan_to_num(support.values) / 100)
    colours[support.judgements == SUSPECT, :3] = rgb(RED)
    colours[support.judgements == CANNOT_TELL, :3] = rgb(_UNJUDGED)
    return colours * (support.judgements != ABSENT)[:, None]


def series_colours(indices: np.ndarray) -> np.ndarray:
    """Returns (L, 4) RGBA for each residue's chain or domain, given its index."""
    return np.array([[*rgb(colour), 255] for colour in CHAIN_COLOURS])[indices % len(CHAIN_COLOURS)]


def domain_colours(workspace: Workspace) -> np.ndarray:
    """Returns (L, 4) RGBA, by domain."""
    return series_colours(np.argmax([domain.residues for domain in workspace.domains], axis=0))


def _shades(colour: str, strength: np.ndarray) -> np.ndarray:
    return np.column_stack([np.tile(rgb(colour), (len(strength), 1)), 255 * strength.clip(0, 1)])


def tracks(workspace: Workspace) -> dict[str, np.ndarray]:
    """Returns each track's (L, 4) colours. pLDDT and support are those of the structure in 3D."""
    analysis = workspace.analysis
    structure = workspace.structure
    assert analysis is not None
    found = {}
    record = analysis.record
    if record.target.is_complex:
        found["chain"] = series_colours(chain_indices(record.target.chain_starts, np.arange(len(record.target))))
    if len(workspace.domains) > len(record.target.chains):
        found["domain"] = domain_colours(workspace)
    if local := analysis.local:
        found["helix"] = _shades(PINK, local.secondary.argmax(1) == 0)
        found["strand"] = _shades(VIOLET, local.secondary.argmax(1) == 1)
        if np.isfinite(local.accessibility).all():  # an RR file does not keep it
            found["exposed"] = _shades(theme.colours.blue, 1.3 * local.accessibility)
    if record.homologs and (alignment := record.homologs.alignment).rows > 1:
        found["conserved"] = _shades(GREEN, alignment.conservation)
        found["depth"] = _shades(theme.colours.muted, alignment.depth / alignment.rows)
    if structure and structure.structure.role == Role.PREDICTED:
        name = "confidence" if structure.structure.is_folded_here else "pLDDT"
        found[name] = BY_CONFIDENCE.map(np.nan_to_num(structure.confidence) / 100) * structure.resolved[:, None]
    if validation := workspace.validation:
        found["support"] = support_colours(validation.support)
    return found
