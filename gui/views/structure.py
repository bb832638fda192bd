"""A model on the native structure, with the selected contacts."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QCheckBox

from engine.model.geometry import CA
from gui.state.workspace import Workspace
from gui.theme import rgb
from gui.views.base import View
from gui.views.cartoon import pieces
from gui.views.map_layers import by_verdict
from gui.views.molecule import Molecule
from gui.widgets import allow, choice, column, fill, label, row

_BY_POSITION = pg.ColorMap(None, ["#3b5bdb", "#56B4E9", "#2fbf8f", "#F0E442", "#E69F00", "#D55E00"])
_BY_CONFIDENCE = pg.ColorMap([0.3, 0.5, 0.7, 0.9], ["#D55E00", "#F0E442", "#56B4E9", "#1f5fd0"])
_MOST_LINKS = 500


class StructureView(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.model = choice({}, lambda _: self.invalidate(), "Best first")
        self.look = choice({"cartoon": "Cartoon", "tube": "Tube"}, lambda _: self.invalidate())
        self.colouring = choice(
            {"position": "Position", "confidence": "Confidence"}, lambda _: self.invalidate(), "Colour by"
        )
        self.native = QCheckBox("Native", checked=True, toolTip="Superpose the model on the native structure")
        self.native.toggled.connect(self.invalidate)
        self.molecule, self.scores = Molecule(), label(muted=True)
        self.molecule.picked.connect(lambda at: workspace.select_residues(np.array([at] if at >= 0 else [], int)))
        workspace.selection_changed.connect(self._show_links)
        self.figures = {"3D view": self.molecule}
        layout = column(row(self.model, self.look, self.colouring, self.native, None), self.molecule, self.scores)
        layout.setStretch(1, 1)
        self.set_content(layout)

    def missing(self) -> str:
        record = self.workspace.record
        return (
            ""
            if record and (record.folding or record.structure)
            else "Predict contacts, then click Fold to see a 3D model."
        )

    @property
    def rank(self) -> int:
        return max(0, self.model.currentIndex())

    def _show_links(self) -> None:
        study, pairs = self.workspace.study, self.workspace.selected_pairs[:_MOST_LINKS]
        self.molecule.links = [(members, colour) for members, colour, _ in by_verdict(study, pairs)] if study else []
        self.molecule.update()

    def redraw(self) -> None:
        study = self.workspace.study
        assert study is not None
        folding, judge, length = study.record.folding, study.judge, len(study.record.target)
        titles = [f"Model {rank + 1}" for rank in range(len(folding.models))] if folding else ["Native"]
        fill(self.model, {title: title for title in titles}, self.model.currentText())
        for control in (self.model, self.colouring):
            allow(control, "" if folding else "Click Fold to make models.")
        allow(self.native, "" if study.model_scores else "This needs both a model and a native structure.")

        scale, values, names = _BY_POSITION, np.linspace(0, 1, length), {0.0: "N end", 1.0: "C end"}
        parts, key = [], []
        if folding:
            model = folding.models[self.rank]
            backbone = model.on_sequence(length)
            text = f"Confidence {model.confidence.mean():.0f}; {model.satisfied:.0f}% of the top L contacts met."
            if self.colouring.currentData() == "confidence":
                scale, names = _BY_CONFIDENCE, {0.3: "30", 0.5: "50", 0.7: "70", 0.9: "90"}
                values[model.positions] = model.confidence / 100
            if judge and study.model_scores:
                scores = study.model_scores[self.rank]
                backbone = backbone @ scores.rotation + scores.shift
                text = (
                    "TM-score {tm_score:.2f}, GDT-TS {gdt_ts:.2f}, lDDT {lddt:.2f}, RMSD {rmsd:.1f} Å. ".format(
                        **scores.summary()
                    )
                    + text
                )
                if self.native.isChecked():
                    grey = np.tile(rgb("#a9b0b8"), (length, 1))
                    parts = pieces(judge.native.backbone, grey, cartoon=False, radius=0.16)
                    key = [("#a9b0b8", "native")]
        else:
            assert judge is not None
            backbone, text = judge.native.backbone, "The native structure. Click Fold to lay a model on it."
        parts += pieces(backbone, scale.map(values)[:, :3], self.look.currentData() == "cartoon")
        self.molecule.show_pieces(
            parts, backbone[:, CA], [*((scale.mapToQColor(at).name(), name) for at, name in names.items()), *key]
        )
        self.scores.setText(text)
        self._show_links()
