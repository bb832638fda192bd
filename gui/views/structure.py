"""A model on the native structure, with the selected contacts."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox

from engine.evaluation.mapping import MappedChain
from engine.model.fingerprint import FOLDING
from engine.model.geometry import CA
from engine.model.target import Target, chain_indices
from engine.pipeline.scores import describe_model
from gui.state.analysis import Analysis
from gui.state.workspace import Workspace
from gui.theme import rgb
from gui.views.base import View
from gui.views.cartoon import pieces
from gui.views.chains import CHAIN_COLOURS
from gui.views.figure import Key
from gui.views.map_layers import BY_CONFIDENCE, by_verdict
from gui.views.molecule import Molecule
from gui.widgets import allow, as_tip, choice, column, fill, label, row

_BY_POSITION = pg.ColorMap(None, ["#3b5bdb", "#56B4E9", "#2fbf8f", "#F0E442", "#E69F00", "#D55E00"])
_NATIVE_GREY = "#a9b0b8"
_LOOKS = {"cartoon": "Cartoon", "tube": "Tube"}
_COLOURINGS = {"position": "Position", "confidence": "Confidence"}
_COMPLEX_COLOURINGS = {"position": "Chain", "interface": "Interface", "confidence": "Confidence"}
_PALE = 0.7  # the share of white in a residue outside the interface
_MOST_LINKS = 500


def _model_titles(analysis: Analysis) -> list[str]:
    """Returns a short title for each model. The loaded ones' file names are too long for the list."""
    own = [model.name for model in analysis.record.models]
    return [*own, *(f"Loaded {rank}" for rank in range(1, len(analysis.models) - len(own) + 1))]


class StructureView(View):
    """The 3D view."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.model = choice({}, lambda _: workspace.show(model=self.model.currentIndex()), "Best first")
        self.look = choice(_LOOKS, lambda name: workspace.show(look=name))
        self.colouring = choice(_COLOURINGS, lambda name: workspace.show(colouring=name), "Colour by")
        self.native = QCheckBox("Native", checked=True, toolTip="Superpose the model on the native structure")
        self.native.toggled.connect(lambda checked: workspace.show(shows_native=checked))
        self.molecule, self.scores = Molecule(), label(muted=True)
        self._drawn_choices: tuple[object, ...] = ()
        self.molecule.picked.connect(lambda at: workspace.select_residues(np.array([at] if at >= 0 else [], int)))
        self.molecule.moved.connect(self._note_camera)
        workspace.replaced.connect(self._restore_camera)
        workspace.display_changed.connect(self._follow_display)
        workspace.selection_changed.connect(self._show_links)
        self.figures = {"3D view": self.molecule}
        layout = column(row(self.model, self.look, self.colouring, self.native, None), self.molecule, self.scores)
        layout.setStretch(1, 1)
        self.set_content(layout)

    def missing(self) -> str:
        has_atoms = self.workspace.model or self.workspace.evaluator
        return "" if has_atoms else "Predict contacts, then click Fold to see a 3D model."

    def _choices(self) -> tuple[object, ...]:
        display = self.workspace.display
        interface = (display.upper, display.top, display.threshold, display.by_probability)
        return (
            display.model,
            display.look,
            display.colouring,
            display.shows_native,
            display.colouring == "interface" and interface,
        )

    def _follow_display(self) -> None:
        """The cartoon is slow to build, so the map's own controls do not redraw it."""
        if self._choices() != self._drawn_choices:
            self.invalidate()

    def _note_camera(self) -> None:
        self.workspace.look_at(rotation=tuple(self.molecule.rotation.ravel().tolist()), zoom=self.molecule.zoom)

    def _restore_camera(self) -> None:
        viewpoint = self.workspace.viewpoint
        self.molecule.rotation, self.molecule.zoom = np.array(viewpoint.rotation, float).reshape(3, 3), viewpoint.zoom
        self.molecule.update()

    def _show_links(self) -> None:
        analysis, pairs = self.workspace.analysis, self.workspace.selected_pairs[:_MOST_LINKS]
        groups = by_verdict(analysis, pairs) if analysis else []
        self.molecule.links = [(members, colour) for members, colour, _ in groups]
        self.molecule.update()

    def _show_controls(self, analysis: Analysis) -> None:
        display = self.workspace.display
        titles = _model_titles(analysis)
        fill(self.model, {title: title for title in titles or ["Native"]}, titles[display.model] if titles else "")
        fill(self.look, _LOOKS, display.look)
        is_complex = analysis.record.target.is_complex
        fill(self.colouring, _COMPLEX_COLOURINGS if is_complex else _COLOURINGS, display.colouring)
        with QSignalBlocker(self.native):
            self.native.setChecked(display.shows_native)
        allow(self.model, "" if titles else "Click Fold to make models.")
        allow(self.colouring, "" if titles or is_complex else "Click Fold to make models.")
        is_judged = titles and analysis.scores_of_model(display.model)
        allow(self.native, "" if is_judged else "This needs both a model and a native structure.")

    def _caption(self, analysis: Analysis, model: MappedChain) -> str:
        rank, folding, evaluator = self.workspace.display.model, analysis.record.folding, analysis.evaluator
        own = folding.models[rank] if folding and rank < len(folding.models) else None
        sentences = ["These models are out of date."] if own and FOLDING in self.workspace.out_of_date else []
        if evaluator and (scores := analysis.scores_of_model(rank)):
            domain = f"Residues {evaluator.domain_label}: " if evaluator.domain_label else ""
            sentences.append(domain + describe_model(scores.summary(), 2))
            covered = (evaluator.scored & model.resolved).sum()
            if covered < evaluator.length:
                sentences.append(f"The model has {covered} of the {evaluator.length} scored residues.")
        confidence = np.nanmean(model.confidence)
        if own:
            sentences.append(f"Confidence {confidence:.0f}; {own.satisfied:.0f}% of the top L contacts met.")
        else:
            sentences.append(f"Chain{'s' * bool(model.parts)} {model.chain.id}, mean pLDDT {confidence:.0f}.")
        self.scores.setToolTip("" if own else as_tip(model.structure.name))
        return " ".join(sentences)

    def _colours(self, target: Target, model: MappedChain | None) -> tuple[np.ndarray, Key]:
        """Returns each residue's RGB, (L, 3), and the legend."""
        colouring = self.workspace.display.colouring
        if model and colouring == "confidence":
            scale, values = BY_CONFIDENCE, np.nan_to_num(model.confidence) / 100
            names = {0.3: "30", 0.5: "50", 0.7: "70", 0.9: "90"}
        elif not target.is_complex:
            scale, values, names = _BY_POSITION, np.linspace(0, 1, len(target)), {0.0: "N end", 1.0: "C end"}
        else:
            colours = np.array(list(map(rgb, CHAIN_COLOURS)), float)[
                chain_indices(target.chain_starts, np.arange(len(target)))
            ]
            if colouring == "interface":
                is_pale = ~np.isin(np.arange(len(target)), self.workspace.interface_residues())
                colours[is_pale] += _PALE * (255 - colours[is_pale])
            suffix = ", interface" * (colouring == "interface")
            return colours, [
                (each, f"{chain.name}{suffix}") for chain, each in zip(target.chains, CHAIN_COLOURS, strict=False)
            ]
        return scale.map(values)[:, :3], [(scale.mapToQColor(value).name(), name) for value, name in names.items()]

    def redraw(self) -> None:
        analysis, display = self.workspace.analysis, self.workspace.display
        assert analysis is not None
        self._drawn_choices = self._choices()
        self._show_controls(analysis)
        model, evaluator, length = self.workspace.model, analysis.evaluator, len(analysis.record.target)
        parts, native_key = [], []
        if model:
            backbone = model.backbone
            self.scores.setText(self._caption(analysis, model))
            if evaluator and (scores := analysis.scores_of_model(display.model)):
                backbone = backbone @ scores.rotation + scores.shift
                if display.shows_native:
                    grey = np.tile(rgb(_NATIVE_GREY), (length, 1))
                    parts = pieces(evaluator.native.backbone, grey, cartoon=False, radius=0.16)
                    native_key = [(_NATIVE_GREY, "native")]
        else:
            assert evaluator is not None
            backbone = evaluator.native.backbone
            self.scores.setText("The native structure. Predict, then Fold, to lay a model on it.")
        colours, key = self._colours(analysis.record.target, model)
        parts += pieces(backbone, colours, display.look == "cartoon")
        self.molecule.show_pieces(parts, backbone[:, CA], [*key, *native_key])
        self._show_links()
