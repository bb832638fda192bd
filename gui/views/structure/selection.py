"""The selection in 3D: its side chains, the rods between its pairs, and its names."""

import numpy as np

from contactscope.graphics.mesh import NOBODY, Mesh, joined, rods
from contactscope.graphics.sticks import side_chain_sticks
from contactscope.gui.state.workspace import NO_RESIDUES, Workspace
from contactscope.gui.theme import rgb
from contactscope.gui.views import restraint_marks
from contactscope.gui.views.map.layers import Part, by_verdict
from contactscope.gui.views.structure.molecule import Details
from contactscope.gui.views.structure.scene import Scene
from contactscope.model.contact_map import COPIES
from contactscope.model.geometry import CA, CB
from contactscope.reports.analysis import Analysis

_CARBON_COLOUR = "#a3a86b"
_ROD_RADIUS = 0.12  # ångströms, half that of a stick
_PIN_RADIUS, _PIN_LENGTH = 0.35, 4
_MOST_RODS = 500
_MOST_NAMED = 40  # residues
_MOST_SIDE_CHAINS = 150


def _rods(ends: np.ndarray, colour: str, radius: float = _ROD_RADIUS) -> Mesh:
    """Returns rods between those of the (count, 2, 3) ends that are there."""
    ends = ends[np.isfinite(ends).all((1, 2))]
    return joined([rods(ends, radius, np.tile(rgb(colour), (len(ends), 1)), np.full(len(ends), NOBODY))])


def _towards_copies(analysis: Analysis, scene: Scene, pairs: np.ndarray, colour: str) -> Mesh:
    """Returns rods to the nearest copy. Where there is none, a pin stands on each of the two residues."""
    both_ways = np.concatenate([pairs, pairs[:, ::-1]])
    ends = analysis.ends_between_copies(scene.shown, both_ways)
    alone = scene.shown.backbone[np.unique(both_ways[np.isnan(ends[:, 1, 0]), 0]), CA]
    outward = alone - np.nanmean(scene.shown.backbone[:, CA], 0)
    pins = np.stack([alone, alone + _PIN_LENGTH * outward / np.linalg.norm(outward, axis=1, keepdims=True)], 1)
    return joined([_rods(ends @ scene.upright, colour), _rods(pins @ scene.upright, colour, _PIN_RADIUS)])


def _as_restraints(analysis: Analysis, scene: Scene, pairs: np.ndarray) -> list[Part]:
    """Returns the pairs by their verdict as restraints, if all are ones. A link that is met is seldom a contact."""
    selected = set(map(frozenset, pairs.tolist()))
    checks = analysis.restraint_checks(scene.shown)
    masks = [np.array([frozenset(pair) in selected for pair in check.pairs.tolist()], bool) for check in checks]
    groups = restraint_marks.by_verdict(checks, masks)
    return groups if sum(len(members) for members, _, _ in groups) >= len(selected) else []


def _pair_meshes(workspace: Workspace, analysis: Analysis, scene: Scene) -> list[Mesh]:
    """Returns the selected pairs; or between copies, where none is selected, all those that are shown."""
    range_name = workspace.display.range
    pairs = workspace.selected_pairs
    if range_name == COPIES:
        groups = by_verdict(analysis, (pairs if len(pairs) else workspace.shown_pairs())[:_MOST_RODS], COPIES)
        return [_towards_copies(analysis, scene, members, colour) for members, colour, _ in groups]
    points = scene.shown.backbone[:, CB] @ scene.upright
    pairs = pairs[:_MOST_RODS]
    groups = _as_restraints(analysis, scene, pairs) or by_verdict(analysis, pairs, range_name)
    return [_rods(points[members], colour) for members, colour, _ in groups]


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
        return (
            Details(tuple(_pair_meshes(workspace, analysis, scene))) if workspace.display.range == COPIES else Details()
        )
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
            *_pair_meshes(workspace, analysis, scene),
            joined([side_chain_sticks(atoms[with_sticks], letters, with_sticks, rgb(_CARBON_COLOUR).tolist())]),
        ),
        labels=tuple((analysis.record.target.residue_name(at), _tip(atoms[at])) for at in named if shown.resolved[at]),
        focus=atoms[workspace.found[shown.resolved[workspace.found]], CA],
    )
