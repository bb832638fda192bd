"""The selection in 3D: its side chains, the rods between its pairs, and its names."""

import numpy as np

from contactscope.graphics.mesh import NOBODY, Mesh, joined, rods
from contactscope.graphics.sticks import side_chain_sticks
from contactscope.gui.state.workspace import NO_RESIDUES, Workspace
from contactscope.gui.theme import rgb
from contactscope.gui.views.map.layers import Part, by_verdict
from contactscope.gui.views.structure.molecule import Details
from contactscope.gui.views.structure.scene import Scene
from contactscope.model.geometry import CA, CB

_CARBON_COLOUR = "#a3a86b"
_ROD_RADIUS = 0.12  # ångströms, half that of a stick
_MOST_RODS = 500
_MOST_NAMED = 40  # residues
_MOST_SIDE_CHAINS = 150


def _rods(atoms: np.ndarray, groups: list[Part]) -> Mesh:
    """Returns rods between the CB atoms of each group's pairs."""
    meshes = []
    for pairs, colour, _ in groups:
        ends = atoms[pairs, CB]
        ends = ends[np.isfinite(ends).all((1, 2))]
        meshes.append(rods(ends, _ROD_RADIUS, np.tile(rgb(colour), (len(ends), 1)), np.full(len(ends), NOBODY)))
    return joined(meshes)


def _tip(atoms: np.ndarray) -> np.ndarray:
    """Returns the one of a residue's (14, 3) atoms that is furthest along its side chain."""
    side_chain = atoms[CB:]
    return side_chain[np.nanargmax(np.linalg.norm(side_chain - atoms[CA], axis=1))]


def selection_details(workspace: Workspace, scene: Scene) -> Details:
    """Returns them for the scene's structure. Of a stretch that was found, only the ends are named."""
    analysis = workspace.analysis
    shown = scene.shown
    assert analysis is not None
    if not len(workspace.selected_residues):
        return Details()
    atoms = shown.atoms @ scene.upright
    partners = np.unique(workspace.selected_pairs)
    stretches = workspace.found if len(workspace.found) or len(partners) else workspace.selected_residues
    ends = stretches[~(np.isin(stretches - 1, stretches) & np.isin(stretches + 1, stretches))]
    few_partners = partners if len(partners) <= _MOST_NAMED else NO_RESIDUES
    named = dict.fromkeys([*ends[:_MOST_NAMED], *few_partners])
    with_sticks = np.union1d(stretches if len(stretches) <= _MOST_SIDE_CHAINS else NO_RESIDUES, few_partners)
    with_sticks = with_sticks[shown.resolved[with_sticks]]
    letters = "".join(shown.chain.sequence[residue] for residue in shown.residues[with_sticks])
    return Details(
        meshes=(
            _rods(atoms, by_verdict(analysis, workspace.selected_pairs[:_MOST_RODS])),
            side_chain_sticks(atoms[with_sticks], letters, with_sticks, rgb(_CARBON_COLOUR).tolist()),
        ),
        labels=tuple((analysis.record.target.residue_name(at), _tip(atoms[at])) for at in named if shown.resolved[at]),
        focus=atoms[workspace.found[shown.resolved[workspace.found]], CA],
    )
