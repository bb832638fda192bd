"""One structure in 3D, with others superposed on it and the selected contacts."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QComboBox, QSpinBox, QToolButton

from contactscope.gui.commands.structures import Structures
from contactscope.gui.glossary import explained
from contactscope.gui.state.background import Background
from contactscope.gui.state.workspace import NO_RESIDUES, Workspace
from contactscope.gui.views.base import View
from contactscope.gui.views.names import titles_by_key
from contactscope.gui.views.structure.colourings import offered_colourings, residue_colours
from contactscope.gui.views.structure.molecule import Molecule
from contactscope.gui.views.structure.scene import Scene, build_scene, own_model
from contactscope.gui.views.structure.selection import selection_details
from contactscope.gui.views.tracks import Strip
from contactscope.gui.widgets import TickMenu, choice, column, fill, label, menu_button, row
from contactscope.model.contact_map import COPIES
from contactscope.model.domain_words import packing_warnings
from contactscope.model.fingerprint import FOLDING
from contactscope.model.mapped_chain import MappedChain
from contactscope.model.project import Display
from contactscope.model.residue_search import describe_residues
from contactscope.model.structure import Role
from contactscope.reports.analysis import Analysis
from contactscope.reports.model_exports import describe_confidence
from contactscope.reports.scores import describe_model

_HELP = "Drag or the arrow keys turn it, with Shift they move it, the wheel or + and − zoom, and Home resets it."


class StructureView(View):
    """The 3D view."""

    maximised = Signal(bool)
    drawn = Signal()

    def __init__(self, workspace: Workspace, structures: Structures) -> None:
        super().__init__(workspace)
        self.model = choice({}, lambda _: workspace.show(model=self.model.currentIndex()), "The structure to show")
        self.colouring = choice({}, lambda name: workspace.show(colouring=name), "Colour by")
        for box in (self.model, self.colouring):
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.setMaximumWidth(240)
        self.shown_menu = TickMenu(self)
        self.shown_menu.aboutToShow.connect(self._list_shown)
        self.maximise = QToolButton(checkable=True, toolTip=f"Fill the window (F11). {_HELP}")
        self.maximise.setAccessibleName("Maximise the 3D view")
        self.maximise.setText("⤢")
        self.maximise.toggled.connect(self.maximised)
        self.molecule = Molecule(self._name_of)
        self.scores = label(muted=True)
        self.member = QSpinBox(minimum=1, prefix="Model ", wrapping=True, keyboardTracking=False)
        self.member.setToolTip("The ensemble's model that is shown and judged")
        self.member.valueChanged.connect(
            lambda number: structures.step_to(number - 1), Qt.ConnectionType.QueuedConnection
        )
        self.scene: Scene | None = None
        self._strip: Strip | None = None
        self._drawn_display = Display()
        self._drawn_range = ""
        self._built = Background[Scene](self)
        self._built.finished.connect(self.invalidate)
        self.molecule.picked.connect(self._pick)
        self.molecule.moved.connect(self._note_camera)
        workspace.replaced.connect(self._restore_camera)
        workspace.display_changed.connect(self._follow_display)
        workspace.selection_changed.connect(self._show_selection)
        self.figures = {"3D view": self.molecule}
        shown = menu_button("Show", self.shown_menu, "Ribbons, ligands, other chains and superposed structures")
        controls = row(self.model, self.colouring, shown, self.maximise)
        controls.insertStretch(2)
        for place in (0, 1):
            controls.setStretch(place, 1)
        caption = row(self.member, self.scores)
        caption.setStretch(1, 1)
        layout = column(controls, self.molecule, caption)
        layout.setStretch(1, 1)
        self.set_content(layout)

    def missing(self) -> str:
        if self.workspace.structure:
            return ""
        return f"{'Click' if self.workspace.prediction else 'Predict contacts, then click'} Fold to see a 3D model."

    def _display(self) -> Display:
        """Returns the display without what only the map uses, so that the map's controls do not redraw this view."""
        display = replace(self.workspace.display, lower="", upper_structure="", style="", range="", hidden_tracks=())
        is_cut = display.colouring == "interface"
        return display if is_cut else replace(display, top=0, threshold=0, by_probability=False)

    def _follow_display(self) -> None:
        if self._display() != self._drawn_display:
            self.invalidate()
        elif COPIES in (self.workspace.display.range, self._drawn_range):
            self._show_selection()

    def _note_camera(self) -> None:
        molecule = self.molecule
        rotation, pan = (tuple(array.ravel().tolist()) for array in (molecule.rotation, molecule.pan))
        self.workspace.look_at(rotation=rotation, zoom=molecule.zoom, pan=pan)

    def _restore_camera(self) -> None:
        viewpoint = self.workspace.viewpoint
        self.molecule.rotation = np.array(viewpoint.rotation, float).reshape(3, 3)
        self.molecule.zoom = viewpoint.zoom
        self.molecule.pan = np.array(viewpoint.pan, float)
        self.molecule.update()

    @property
    def _is_current(self) -> bool:
        """Whether the scene is of the structure that should be shown, and no earlier one."""
        return self.scene is not None and self.scene.shown is self.workspace.structure

    @property
    def is_drawing(self) -> bool:
        """Whether the scene is still being worked out."""
        return self._built.busy

    def _name_of(self, owner: int) -> str:
        """Returns a residue's name with the value that it is coloured by, or the name of anything else."""
        if not (self.scene and self._strip and self._is_current):
            return ""
        if owner >= (length := len(self.scene.shown.residues)):
            return self.scene.names[owner - length]
        name = self.workspace.residue_name(owner)
        value = self._strip.text_at(owner)
        return (
            f"{name}  ·  {self._strip.title} {value}" if value and self._strip.is_scale else f"{name}  {value}".strip()
        )

    def _pick(self, owner: int) -> None:
        if self.scene and self._is_current:
            is_residue = 0 <= owner < len(self.scene.shown.residues)
            self.workspace.select_residues(np.array([owner]) if is_residue else NO_RESIDUES)

    def _show_selection(self) -> None:
        if self.scene and self._is_current:
            self._drawn_range = self.workspace.display.range
            self.molecule.show_details(selection_details(self.workspace, self.scene))

    def _list_shown(self) -> None:
        workspace = self.workspace
        analysis = workspace.analysis
        display = workspace.display
        menu = self.shown_menu
        assert analysis is not None
        menu.clear()
        menu.add_tick("Ribbons", display.look == "cartoon", lambda on: workspace.show(look="cartoon" if on else "tube"))
        menu.add_tick("Ligands", display.shows_ligands, lambda on: workspace.show(shows_ligands=on))
        menu.add_tick("Other chains", display.shows_partners, lambda on: workspace.show(shows_partners=on))
        if analysis.record.restraints:
            menu.add_tick("Restraints", display.shows_restraints, lambda on: workspace.show(shows_restraints=on))
        others = {key: mapped for key, mapped in analysis.structures.items() if mapped is not workspace.structure}
        if others:
            menu.addSection("Superposed")
        for key, mapped in others.items():
            menu.add_tick(mapped.structure.name, analysis.is_superposed(key, display), partial(self._superpose, key))

    def _superpose(self, key: str, is_shown: bool) -> None:
        workspace = self.workspace
        structure = self.workspace.structure_at(key)
        if structure and workspace.record and structure.structure is workspace.record.native:
            workspace.show(shows_native=is_shown)
        else:
            others = [other for other in workspace.display.superposed if other != key]
            workspace.show(superposed=(*others, *([key] if is_shown else [])))

    def _show_controls(self, analysis: Analysis, colourings: dict[str, Strip]) -> None:
        display = self.workspace.display
        titles = titles_by_key(analysis)
        fill(self.model, titles, list(titles)[display.model])
        fill(self.colouring, {name: f"By {strip.title}" for name, strip in colourings.items()}, display.colouring)
        structure = list(analysis.structures.values())[display.model].structure
        with QSignalBlocker(self.member):
            self.member.setMaximum(structure.model_count)
            self.member.setValue(structure.member + 1)
        self.member.setSuffix(f" of {structure.model_count:,}")
        self.member.setVisible(structure.model_count > 1)
        for box in (self.model, self.colouring):
            box.view().setMinimumWidth(box.view().sizeHintForColumn(0) + 24)

    def _caption(self, analysis: Analysis, shown: MappedChain) -> str:
        own = own_model(analysis, self.workspace.display)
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
                sentences.append("How its domains pack together is a guess.")
        elif shown.structure.role == Role.PREDICTED:
            measure = "confidence" if shown.structure.is_folded_here else "pLDDT"
            sentences.append(f"{chain}, mean {measure} {np.nanmean(shown.confidence):.0f}.")
        else:
            is_native = shown.structure is analysis.record.native
            sentences.append(f"{chain} of the native structure." if is_native else f"{chain}.")
        return " ".join(sentences)

    def redraw(self) -> None:
        analysis = self.workspace.analysis
        assert analysis is not None
        display = self._drawn_display = self._display()
        colourings = offered_colourings(self.workspace)
        self._show_controls(analysis, colourings)
        name = self.colouring.currentData()
        colours = residue_colours(self.workspace, name, colourings[name])
        scene = self._built.result(
            (analysis, display, colours.tobytes()), lambda _: build_scene(analysis, display, colours)
        )
        if scene is None:
            self.scores.setText("Drawing…")
            return
        strip = self._strip = colourings[name]
        self.scene = scene
        key = list(strip.key)
        if strip.is_scale:
            key[0] = key[0][0], f"{strip.title} {key[0][1]}"
        self.molecule.show_mesh(scene.mesh, [*key, *scene.key])
        self.scores.setText(self._caption(analysis, scene.shown))
        self.scores.setToolTip(explained(scene.shown.structure.name, self.scores.text()))
        self.molecule.caption = f"{scene.shown.structure.name}, by {strip.title}. {self.scores.text()}"
        self._show_selection()
        self.drawn.emit()
