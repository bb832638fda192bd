"""The ways in which the structure in 3D can be coloured: along its chain, by its interface, or by any track."""

import numpy as np
import pyqtgraph as pg

from contactscope.gui.state.workspace import Workspace
from contactscope.gui.theme import rgb
from contactscope.gui.views.tracks import Strip, tracks

_BY_POSITION = ("#3b5bdb", "#56B4E9", "#2fbf8f", "#F0E442", "#E69F00", "#9c1c3b")
_NO_VALUE = "#c9cdd3"
_PALE = 0.7  # the share of white in a residue that is outside the interface or the domain


def offered_colourings(workspace: Workspace) -> dict[str, Strip]:
    """Returns them by name, the usual one first: a predicted structure's confidence, or else the chain's course."""
    assert workspace.record is not None
    strips = tracks(workspace)
    if chains := strips.pop("chain", None):
        key = [(colour, f"{name}, interface") for colour, name in chains.key]
        own = {"position": chains, "interface": chains._replace(title="interface", key=key)}
    else:
        colours = pg.ColorMap(None, _BY_POSITION).map(np.linspace(0, 1, len(workspace.record.target)))
        key = [(_BY_POSITION[0], "N end"), (_BY_POSITION[-1], "C end")]
        own = {"position": Strip("position", "", colours, key, lambda _: "")}
    usual = {"confidence": strips["confidence"]} if "confidence" in strips else {}
    return usual | own | strips


def residue_colours(workspace: Workspace, name: str, strip: Strip) -> np.ndarray:
    """Returns each residue's RGB, (L, 3), in the named colouring. Residues outside the domain are pale."""
    assert workspace.analysis is not None
    colours = np.where(strip.colours[:, 3:] > 0, strip.colours[:, :3], rgb(_NO_VALUE)).astype(float)
    is_pale = ~workspace.analysis.domain
    if name == "interface":
        is_pale |= ~np.isin(np.arange(len(colours)), workspace.interface_residues())
    colours[is_pale] += _PALE * (255 - colours[is_pale])
    return colours
