"""One structure in 3D, with others superposed on it and the selected contacts."""

from itertools import cycle

import numpy as np
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QPushButton

from contactscope.gui.state.workspace import NO_RESIDUES, Workspace
from contactscope.gui.theme import GREEN, GREY, PINK, VIOLET, rgb
from contactscope.gui.views.base import View
from contactscope.gui.views.map.layers import by_verdict
from contactscope.gui.views.names import structure_titles, titles_by_key
from contactscope.gui.views.structure.cartoon import Pieces, pieces
from contactscope.gui.views.structure.colourings import offered_colourings, residue_colours
from contactscope.gui.views.structure.molecule import Molecule
from contactscope.gui.views.structure.sticks import sticks
from contactscope.gui.widgets import TickMenu, allow, as_tip, choice, column, fill, label, row
from contactscope.model.domain_words import packing_warnings
from contactscope.model.fingerprint import FOLDING
from contactscope.model.geometry import CA, principal_axes
from contactscope.model.mapped_chain import MappedChain
from contactscope.model.residue_search import describe_residues
from contactscope.model.structure import Model, Role
from contactscope.reports.analysis import Analysis
from contactscope.reports.model_exports import describe_confidence
from contactscope.reports.scores import describe_model

_LOOKS = {"cartoon": "Cartoon", "tube": "Tube"}
_OTHERS_COLOURS = (PINK, GREEN, VIOLET, "#8a6d3b")
_OTHERS_RADIUS = 0.16  # ångströms
_MOST_LINKS = 500
_MOST_NAMED = 40  # residues
_MOST_SIDE_CHAINS = 150


def _upright(analysis: Analysis, shown: MappedChain) -> np.ndarray:
    """Returns the rotation that lays a structure like the native, or else like the first, with its long axis across."""
    reference = analysis.evaluator.native if analysis.evaluator else next(iter(analysis.structures.values()))
    scores = None if shown.structure is reference.structure else analysis.compared(shown, reference)
    if scores is None:
        return principal_axes(shown.backbone[shown.resolved, CA])
    return scores.rotation @ principal_axes(reference.backbone[reference.resolved, CA])


class StructureView(View):
    """The 3D view."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.model = choice({}, lambda _: workspace.show(model=self.model.currentIndex()), "The structure to show")
        self.model.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.look = choice(_LOOKS, lambda name: workspace.show(look=name))
        self.colouring = choice({}, lambda name: workspace.show(colouring=name), "Colour by")
        self.superpose = QPushButton("With", toolTip="The structures to superpose on this one")
        self.superpose.setMenu(TickMenu(self))
        self.superpose.menu().aboutToShow.connect(self._list_others)
        self.superpose.setFixedWidth(self.fontMetrics().horizontalAdvance("With") + 32)
        self.molecule = Molecule()
        self.scores = label(muted=True)
        self._drawn_choices: tuple[object, ...] = ()
        self._drawn: tuple[MappedChain, np.ndarray] | None = None  # with the rotation that lays it upright
        self.molecule.picked.connect(lambda at: workspace.select_residues(np.array([at] if at >= 0 else [], int)))
        self.molecule.moved.connect(self._note_camera)
        workspace.replaced.connect(self._restore_camera)
        workspace.display_changed.connect(self._follow_display)
        workspace.selection_changed.connect(self._show_selection)
        self.figures = {"3D view": self.molecule}
        controls = row(self.model, self.superpose, self.look, self.colouring)
        controls.setStretch(0, 1)
        layout = column(controls, self.molecule, self.scores)
        layout.setStretch(1, 1)
        self.set_content(layout)

    def missing(self) -> str:
        return "" if self.workspace.structure else "Predict contacts, then click Fold to see a 3D model."

    def _choices(self) -> tuple[object, ...]:
        display = self.workspace.display
        cutoff = display.colouring == "interface" and (display.top, display.threshold, display.by_probability)
        shown = display.model, display.shows_native, display.superposed
        return *shown, display.upper, display.look, display.colouring, cutoff

    def _follow_display(self) -> None:
        """The cartoon is slow to build, so the map's own controls do not redraw it."""
        if self._choices() != self._drawn_choices:
            self.invalidate()

    def _note_camera(self) -> None:
        self.workspace.look_at(rotation=tuple(self.molecule.rotation.ravel().tolist()), zoom=self.molecule.zoom)

    def _restore_camera(self) -> None:
        viewpoint = self.workspace.viewpoint
        self.molecule.rotation = np.array(viewpoint.rotation, float).reshape(3, 3)
        self.molecule.zoom = viewpoint.zoom
        self.molecule.update()

    def _sticks(self, positions: np.ndarray) -> Pieces | None:
        """Returns the side chains at these positions in the structure that is drawn, unless they are very many."""
        if self._drawn is None or self._drawn[0] is not self.workspace.structure or len(positions) > _MOST_SIDE_CHAINS:
            return None
        shown, upright = self._drawn
        positions = positions[shown.resolved[positions]]
        letters = "".join(shown.chain.sequence[residue] for residue in shown.residues[positions])
        return sticks(shown.atoms[positions] @ upright, letters) if letters else None

    def _show_selection(self) -> None:
        """Joins the selected pairs, shows their side chains, and names them after the ends of any stretch found."""
        workspace = self.workspace
        analysis = self.workspace.analysis
        groups = by_verdict(analysis, workspace.selected_pairs[:_MOST_LINKS]) if analysis else []
        self.molecule.links = [(members, colour) for members, colour, _ in groups]
        partners = np.unique(workspace.selected_pairs)
        stretches = workspace.found if len(workspace.found) or len(partners) else workspace.selected_residues
        ends = stretches[~(np.isin(stretches - 1, stretches) & np.isin(stretches + 1, stretches))]
        few_partners = partners if len(partners) <= _MOST_NAMED else NO_RESIDUES
        named = [*ends[:_MOST_NAMED], *few_partners]
        self.molecule.names = {each: analysis.record.target.residue_name(each) for each in named} if analysis else {}
        self.molecule.focus = workspace.found
        self.molecule.sticks = self._sticks(np.union1d(stretches, few_partners))
        self.molecule.update()

    def _list_others(self) -> None:
        analysis = self.workspace.analysis
        menu = self.superpose.menu()
        assert analysis is not None
        menu.clear()
        for key, structure in analysis.structures.items():
            if structure is not self.workspace.structure:
                action = QAction(structure.structure.name.replace("&", "&&"), menu, checkable=True)
                action.setChecked(self.workspace.is_superposed(key))
                action.triggered.connect(lambda checked, key=key: self._superpose(key, checked))
                menu.addAction(action)

    def _superpose(self, key: str, is_shown: bool) -> None:
        workspace = self.workspace
        structure = self.workspace.structure_at(key)
        if structure and workspace.record and structure.structure is workspace.record.native:
            workspace.show(shows_native=is_shown)
        else:
            others = [other for other in workspace.display.superposed if other != key]
            workspace.show(superposed=(*others, *([key] if is_shown else [])))

    def _show_controls(self, analysis: Analysis) -> None:
        display = self.workspace.display
        titles = titles_by_key(analysis)
        fill(self.model, titles, list(titles)[display.model])
        self.model.view().setMinimumWidth(self.model.view().sizeHintForColumn(0) + 24)
        fill(self.look, _LOOKS, display.look)
        fill(self.colouring, offered_colourings(self.workspace), display.colouring)
        allow(self.superpose, "" if len(titles) > 1 else "Fold, or add another structure.")

    def _own_model(self, analysis: Analysis) -> Model | None:
        rank = self.workspace.display.model
        folding = analysis.record.folding
        return folding.models[rank] if folding and rank < len(folding.models) else None

    def _caption(self, analysis: Analysis, shown: MappedChain) -> str:
        own = self._own_model(analysis)
        target = analysis.record.target
        evaluator = analysis.evaluator
        sentences = ["These models are out of date."] if own and FOLDING in self.workspace.out_of_date else []
        if evaluator and (scores := analysis.judged(shown)):
            domain = f"Residues {describe_residues(evaluator.domain, target)}: " if evaluator.domain_label else ""
            sentences.append(domain + describe_model(scores.summary(), 2))
            covered = (evaluator.scored & shown.resolved).sum()
            if covered < evaluator.length:
                sentences.append(f"It has {covered} of the {evaluator.length} scored residues.")
        chain = f"{'Chains' if shown.parts else 'Chain'} {shown.chain.id or '(unnamed)'}"
        if own:
            sentences.append(describe_confidence(own, target))
            if packing_warnings(self.workspace.domains, target, shown.resolved):
                sentences.append("The packing of its domains is unsupported.")
        elif shown.structure.role == Role.PREDICTED:
            measure = "confidence" if shown.structure.is_folded_here else "pLDDT"
            sentences.append(f"{chain}, mean {measure} {np.nanmean(shown.confidence):.0f}.")
        else:
            is_native = shown.structure is analysis.record.native
            sentences.append(f"{chain} of the native structure." if is_native else f"{chain}.")
        return " ".join(sentences)

    def _others(self, analysis: Analysis) -> list[tuple[np.ndarray, str, str]]:
        """Returns each superposed structure's (L, 5, 3) backbone in the shown one's frame, its colour and its title."""
        others = []
        titles = structure_titles(analysis)
        colours = cycle(_OTHERS_COLOURS)
        for other, scores in self.workspace.superposed:
            is_native = other.structure is analysis.record.native
            look = (GREY, "native") if is_native else (next(colours), titles[other.structure])
            others.append(((other.backbone - scores.shift) @ scores.rotation.T, *look))
        return others

    def redraw(self) -> None:
        analysis = self.workspace.analysis
        shown = self.workspace.structure
        assert analysis is not None
        assert shown is not None
        self._drawn_choices = self._choices()
        self._show_controls(analysis)
        self.scores.setText(self._caption(analysis, shown))
        self.scores.setToolTip(as_tip(shown.structure.name))
        colours, key = residue_colours(self.workspace, self.colouring.currentData())
        upright = _upright(analysis, shown)
        others = self._others(analysis)
        own = self._own_model(analysis)
        self._drawn = (shown, upright)
        unplaced = np.isin(np.arange(len(colours)), own.unplaced_positions if own else ())
        parts = pieces(shown.backbone @ upright, colours, self.workspace.display.look == "cartoon", unplaced=unplaced)
        for backbone, colour, _ in others:
            parts += pieces(backbone @ upright, np.tile(rgb(colour), (len(colours), 1)), False, _OTHERS_RADIUS)
        self.molecule.show_pieces(parts, shown.backbone[:, CA] @ upright, [*key, *(other[1:] for other in others)])
        self.molecule.caption = (
            f"{shown.structure.name}, by {self.colouring.currentText().lower()}. {self.scores.text()}"
        )
        self._show_selection()
