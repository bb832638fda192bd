"""What the 3D view draws, as meshes. It is worked out away from the window's thread, so it reads no workspace."""

from collections.abc import Iterator
from itertools import cycle
from typing import NamedTuple

import numpy as np

from contactscope.graphics.cartoon import Detail, cartoon
from contactscope.graphics.mesh import NOBODY, Mesh, joined, rods
from contactscope.graphics.sticks import ligand_sticks
from contactscope.gui.theme import GREEN, GREY, PINK, VIOLET, rgb
from contactscope.gui.views.figures.figure import Key
from contactscope.gui.views.names import structure_titles
from contactscope.gui.views.restraint_marks import by_verdict
from contactscope.model.geometry import CA, principal_axes
from contactscope.model.mapped_chain import MappedChain
from contactscope.model.project import Display
from contactscope.model.structure import Chain, Ligand, Model
from contactscope.reports.analysis import Analysis
from contactscope.reports.measures import partners_of
from contactscope.reports.restraints import MET, RestraintCheck

_OTHERS_COLOURS = (PINK, GREEN, VIOLET, "#8a6d3b")
_PARTNER_COLOUR = "#d8c7a8"
_LIGAND_COLOUR = "#3fbf4f"
_OTHERS_RADIUS = 0.17  # ångströms
_RESTRAINT_RADIUS = 0.25
_FEW_RESTRAINTS = 100
_MOST_RESTRAINTS = 1500  # of one verdict; more would hide the structure, and slow the view
_NEIGHBOURS = 3  # residues apart
_SIDE_CHAINS_REACH = {False: 3.5, True: 13.0}  # ångströms by which CA atoms may be further apart, by whether it is NMR
_LIGAND_REACH = 9  # ångströms from the nearest CA


class Scene(NamedTuple):
    """A structure laid upright, with all that is drawn around it."""

    shown: MappedChain
    upright: np.ndarray
    """(3, 3) from the structure's frame to the scene's, as `points @ upright`."""
    mesh: Mesh
    names: list[str]
    """Of the owners that come after the protein's own L residues."""
    key: Key
    """For all but the structure itself."""


def own_model(analysis: Analysis, display: Display) -> Model | None:
    """Returns the structure in 3D, if it is one of the protein's own models."""
    folding = analysis.record.folding
    return folding.models[display.model] if folding and display.model < len(folding.models) else None


def _axes(mapped: MappedChain) -> np.ndarray:
    """Those of an ensemble's first model, so that the view holds still from one model to the next."""
    return principal_axes(mapped.chain.models[0, mapped.residues[mapped.resolved], CA])


def _upright(analysis: Analysis, shown: MappedChain) -> np.ndarray:
    """Returns the rotation that lays a structure like the native, or else like the first, with its long axis across."""
    reference = analysis.evaluator.native if analysis.evaluator else next(iter(analysis.structures.values()))
    scores = None if shown.structure is reference.structure else analysis.compared(shown, reference)
    return scores.rotation @ _axes(reference) if scores else _axes(shown)


def _bound(ligands: list[Ligand], trace: np.ndarray) -> Iterator[Ligand]:
    """Yields the ligands that lie on an (n, 3) CA trace."""
    from scipy.spatial import KDTree  # slow to import

    tree = KDTree(trace)
    return (ligand for ligand in ligands if tree.query(ligand.points)[0].min() < _LIGAND_REACH)


class _Builder:
    def __init__(self, shown: MappedChain, upright: np.ndarray, residue_count: int, is_cartoon: bool) -> None:
        self._shown = shown
        self._upright = upright
        self._detail = Detail.for_residues(residue_count)
        self._is_cartoon = is_cartoon
        self._meshes: list[Mesh] = []
        self._names: list[str] = []
        self._key: dict[str, str] = {}

    @property
    def _next_owner(self) -> int:
        return len(self._shown.residues) + len(self._names)

    def add_shown(self, colours: np.ndarray, unplaced: np.ndarray) -> None:
        states = self._shown.secondary if self._is_cartoon else np.full(len(colours), "C")
        trace = self._shown.backbone[:, CA] @ self._upright
        self._meshes.append(cartoon(trace, states, colours, np.arange(len(trace)), self._detail, unplaced=unplaced))

    def add_superposed(self, trace: np.ndarray, colour: str, title: str) -> None:
        states, colours = np.full(len(trace), "C"), np.tile(rgb(colour), (len(trace), 1))
        owners = np.full(len(trace), NOBODY)
        self._meshes.append(cartoon(trace @ self._upright, states, colours, owners, self._detail, _OTHERS_RADIUS))
        self._key[title] = colour

    def add_partner(self, chain: Chain) -> None:
        length = len(chain.sequence)
        states = chain.secondary if self._is_cartoon else np.full(length, "C")
        colours = np.tile(rgb(_PARTNER_COLOUR), (length, 1))
        trace = chain.backbone[:, CA] @ self._upright
        self._meshes.append(cartoon(trace, states, colours, self._next_owner + np.arange(length), self._detail))
        self._names += [f"{letter}{chain.label(at)} of chain {chain.id}" for at, letter in enumerate(chain.sequence)]
        self._key["other chains"] = _PARTNER_COLOUR

    def add_ligands(self, ligands: list[Ligand], title: str) -> None:
        if ligands:
            placed = [ligand._replace(points=ligand.points @ self._upright) for ligand in ligands]
            self._meshes.append(ligand_sticks(placed, self._next_owner, rgb(_LIGAND_COLOUR).tolist()))
            self._names += [ligand.name for ligand in ligands]
            self._key[title] = _LIGAND_COLOUR

    def add_restraints(self, checks: list[RestraintCheck]) -> None:
        """Leaves out the met ones between neighbours in the chain, and those that another copy of the chain meets."""
        trace = self._shown.backbone[:, CA] @ self._upright
        masks = []
        for check in checks:
            lengths = np.linalg.norm(np.subtract(*trace[check.pairs.T]), axis=1)
            is_within = lengths <= np.fmax.reduce(check.distances) + _SIDE_CHAINS_REACH[check.restraints.is_nmr]
            masks.append(is_within & ((np.ptp(check.pairs, axis=1) > _NEIGHBOURS) | (check.verdicts != MET)))
        for all_pairs, colour, title in by_verdict(checks, masks):
            pairs = all_pairs[:: len(all_pairs) // _MOST_RESTRAINTS + 1]
            radius = _RESTRAINT_RADIUS if len(pairs) < _FEW_RESTRAINTS else _RESTRAINT_RADIUS / 3
            colours = np.tile(rgb(colour), (len(pairs), 1))
            self._meshes.append(rods(trace[pairs], radius, colours, np.full(len(pairs), NOBODY)))
            self._key[title] = colour

    def scene(self) -> Scene:
        key = [(colour, title) for title, colour in self._key.items()]
        return Scene(self._shown, self._upright, joined(self._meshes), self._names, key)


def build_scene(analysis: Analysis, display: Display, colours: np.ndarray) -> Scene:
    """Returns the display's structure in these (L, 3) colours. One with no ligands shows a superposed native's."""
    from contactscope.graphics.raster import load_kernels  # loads numba

    load_kernels()
    shown = list(analysis.structures.values())[display.model]
    others = analysis.superposed(shown, display)
    partners = partners_of(shown) if display.shows_partners and not shown.structure.is_folded_here else []
    residue_count = len(colours) * (1 + len(others)) + sum(len(chain.sequence) for chain in partners)
    builder = _Builder(shown, _upright(analysis, shown), residue_count, display.look == "cartoon")
    own = own_model(analysis, display)
    builder.add_shown(colours, np.isin(np.arange(len(colours)), own.unplaced_positions if own else ()))
    for chain in partners:
        builder.add_partner(chain)

    if display.shows_restraints:
        builder.add_restraints(analysis.restraint_checks(shown))

    ligands = list(shown.structure.ligands)
    ligand_title = "ligands"
    titles = structure_titles(analysis)
    other_colours = cycle(_OTHERS_COLOURS)
    for other, scores in others:
        is_native = other.structure is analysis.record.native
        look = (GREY, "native") if is_native else (next(other_colours), titles[other.structure])
        builder.add_superposed((other.backbone[:, CA] - scores.shift) @ scores.rotation.T, *look)
        if is_native and not ligands:
            ligand_title = "the native's ligands"
            for ligand in other.structure.ligands:
                ligands.append(ligand._replace(points=(ligand.points - scores.shift) @ scores.rotation.T))
    if display.shows_ligands:
        traces = [shown.backbone[shown.resolved, CA], *(chain.backbone[:, CA] for chain in partners)]
        builder.add_ligands(list(_bound(ligands, np.concatenate(traces))), ligand_title)
    analysis.judged(shown)  # for the caption
    return builder.scene()
