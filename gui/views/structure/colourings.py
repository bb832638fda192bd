"""The ways in which the structure in 3D can be coloured."""

import numpy as np
import pyqtgraph as pg

from contactscope.gui.state.workspace import Workspace
from contactscope.gui.views.chains import CHAIN_COLOURS
from contactscope.gui.views.figures.figure import Key
from contactscope.gui.views.map.tracks import (
    BY_CONFIDENCE,
    SUPPORT_KEY,
    domain_colours,
    series_colours,
    support_colours,
)
from contactscope.model.structure import Role
from contactscope.model.target import chain_indices

_BY_POSITION = pg.ColorMap(None, ["#3b5bdb", "#56B4E9", "#2fbf8f", "#F0E442", "#E69F00", "#D55E00"])
_PALE = 0.7  # the share of white in a residue that is outside the interface or the domain


def offered_colourings(workspace: Workspace) -> dict[str, str]:
    """Returns the titles, by name, of the colourings that the structure in 3D can have."""
    record = workspace.record
    structure = workspace.structure
    assert record is not None
    assert structure is not None
    titles = {"position": "Chain", "interface": "Interface"} if record.target.is_complex else {"position": "Position"}
    if structure.structure.role == Role.PREDICTED:
        titles["confidence"] = "Confidence" if structure.structure.is_folded_here else "pLDDT"
    if workspace.validation:
        titles["support"] = "Support"
    if len(workspace.domains) > len(record.target.chains):
        titles["domain"] = "Domain"
    return titles


def _on_scale(scale: pg.ColorMap, values: np.ndarray, names: dict[float, str]) -> tuple[np.ndarray, Key]:
    return scale.map(values), [(scale.mapToQColor(value).name(), name) for value, name in names.items()]


def _full_colours(workspace: Workspace, colouring: str) -> tuple[np.ndarray, Key]:
    record = workspace.record
    structure = workspace.structure
    assert record is not None
    assert structure is not None
    target = record.target
    if colouring == "confidence":
        names = {0.3: "30", 0.5: "50", 0.7: "70", 0.9: "90"}
        return _on_scale(BY_CONFIDENCE, np.nan_to_num(structure.confidence) / 100, names)
    if colouring == "support" and workspace.validation:
        return support_colours(workspace.validation.support), SUPPORT_KEY
    if colouring == "domain":
        numbered = zip(CHAIN_COLOURS, range(1, len(workspace.domains) + 1), strict=False)
        return domain_colours(workspace), [(colour, f"domain {number}") for colour, number in numbered]
    if not target.is_complex:
        return _on_scale(_BY_POSITION, np.linspace(0, 1, len(target)), {0.0: "N end", 1.0: "C end"})
    suffix = ", interface" if colouring == "interface" else ""
    key = [(colour, chain.name + suffix) for chain, colour in zip(target.chains, CHAIN_COLOURS, strict=False)]
    return series_colours(chain_indices(target.chain_starts, np.arange(len(target)))), key


def residue_colours(workspace: Workspace, colouring: str) -> tuple[np.ndarray, Key]:
    """Returns each residue's RGB, (L, 3), and the legend. Residues outside the domain are pale."""
    assert workspace.analysis is not None
    colours, key = _full_colours(workspace, colouring)
    colours = colours[:, :3].astype(float)
    is_pale = ~workspace.analysis.domain
    if colouring == "interface":
        is_pale |= ~np.isin(np.arange(len(colours)), workspace.interface_residues())
    colours[is_pale] += _PALE * (255 - colours[is_pale])
    return colours, key
