"""The contact map, with its tracks and controls."""

from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSignalBlocker, Qt
from PySide6.QtWidgets import QSizePolicy, QSlider

from contactscope.gui.commands.additions import Additions
from contactscope.gui.glossary import explained
from contactscope.gui.state.workspace import BETWEEN, MODEL, NATIVE, NO_PAIRS, Workspace
from contactscope.gui.theme import theme
from contactscope.gui.views.base import View
from contactscope.gui.views.map import layers as map_layers
from contactscope.gui.views.map.figure import MapFigure
from contactscope.gui.views.map.hover import describe_cell
from contactscope.gui.views.map.layers import RANGE_TITLES
from contactscope.gui.views.map.preliminary import PreliminaryMap
from contactscope.gui.views.names import titles_by_key
from contactscope.gui.views.restraint_marks import by_verdict
from contactscope.gui.views.tracks import tracks
from contactscope.gui.widgets import TickMenu, allow, choice, column, fill, label, menu_button, row
from contactscope.model.contact_map import INTERFACE
from contactscope.model.target import format_residues, runs

_HELP = "Wheel zooms, drag pans, double-click resets. Click or Shift-drag selects."
_FOUND_MARGIN = 8  # residues shown around those found and their partners


class ContactMapView(View):
    """The Contact map tab."""

    def __init__(self, workspace: Workspace, additions: Additions) -> None:
        super().__init__(workspace, workspace.display_changed, workspace.preview_changed)
        self._additions = additions
        self.above = choice({}, self._choose_above, "Above the diagonal; the other views follow this prediction")
        self.below = choice({}, lambda name: workspace.show(lower=name), "Below the diagonal")
        self.style_choice = choice(map_layers.STYLES, lambda name: workspace.show(style=name))
        self.range = choice(
            {},
            self._choose_range,
            "How far apart in the sequence: short is 6-11 residues, medium 12-23, long 24 or more",
        )
        self.cutoff = choice(
            {"": "The best", "probability": "Probability"}, lambda name: workspace.show(by_probability=bool(name))
        )
        self.slider = QSlider(
            Qt.Orientation.Horizontal,
            minimum=1,
            maximum=100,
            toolTip=explained("How many contacts to show", "Contact, top L"),
        )
        self.slider.valueChanged.connect(self._slide)
        self.count = label(wrap=False)
        self.count.setToolTip(self.slider.toolTip())
        self.track_menu = TickMenu(self, toolTipsVisible=True)
        self.track_menu.aboutToShow.connect(self._list_tracks)
        self.hover = label(_HELP, muted=True, wrap=False)
        self.count.setMinimumWidth(self.fontMetrics().horizontalAdvance("≥ 0.00: 00,000 pairs"))
        for box in (self.above, self.below):
            box.setMinimumWidth(90)
            box.setMaximumWidth(220)
        self.hover.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

        self.plots = MapFigure()
        self.box, self.marks = self.plots.box, self.plots.marks
        self._drawn: dict[str, object] = {}

        self.box.sigRangeChanged.connect(self._note_region)
        workspace.replaced.connect(self._start_afresh)
        self.box.clicked.connect(self._click)
        self.box.boxed.connect(self._select_box)
        self.box.reset.connect(self.show_all)
        self.plots.scene().sigMouseMoved.connect(self._hover)
        self.plots.scene().sigMouseClicked.connect(self._click_track)
        workspace.selection_changed.connect(self._show_selection)
        workspace.found_changed.connect(self._show_found)
        self.figures = {"Contact map": self.plots}
        sources = row("Above", self.above, "below", self.below, None, self.style_choice)
        switches = menu_button("Tracks", self.track_menu, "The strips above the map")
        cutoff = row(self.range, self.cutoff, self.slider, self.count, switches)
        self.set_content(column(sources, cutoff, self.plots, self.hover, margin=6))

    def missing(self) -> str:
        record = self.workspace.record
        has_contacts = record and (record.predictions or self.workspace.structure)
        return "" if has_contacts else "Click Predict, and the contact map will appear here."

    @cached_property
    def preliminary(self) -> PreliminaryMap:
        """Made when first needed."""
        return PreliminaryMap()

    def stand_in(self) -> PreliminaryMap | None:
        record = self.workspace.record
        contacts = self.workspace.preliminary
        if not record or not contacts:
            return None
        self.preliminary.draw(record.target, contacts, self.workspace.display.top)
        return self.preliminary

    def _choose_range(self, name: str) -> None:
        """Shows a range. The interface of two chains fills the view, if as dots it can hold the native's too."""
        record = self.workspace.record
        was_interface = self.workspace.display.range == INTERFACE
        self.workspace.show(range=name)
        if record and name == INTERFACE and len(record.target.chains) == 2 and self.workspace.display.style == "dots":
            start = record.target.chain_starts[1]
            length = len(record.target)
            self.box.setRange(xRange=(start + 0.5, length + 0.5), yRange=(0.5, start + 0.5), padding=0.01)
        elif was_interface:
            self.show_all()

    def _choose_above(self, name: str) -> None:
        if self.workspace.structure_at(name):
            self.workspace.show(upper_structure=name)
        else:
            self.workspace.show(upper=name)

    def _list_tracks(self) -> None:
        self.track_menu.clear()
        for name, strip in tracks(self.workspace).items():
            is_shown = name not in self.workspace.display.hidden_tracks
            self.track_menu.add_tick(strip.title, is_shown, partial(self._switch_track, name)).setToolTip(strip.meaning)
        self.track_menu.addSeparator()
        self.track_menu.addAction("Add from a CSV file…", lambda: self._additions.tracks())

    def _switch_track(self, name: str, is_shown: bool) -> None:
        others = tuple(other for other in self.workspace.display.hidden_tracks if other != name)
        self.workspace.show(hidden_tracks=others if is_shown else (*others, name))

    def _click_track(self, event: Any) -> None:
        """A click on the domain track focuses on that domain, and one on any other selects the residue."""
        name, position = self.plots.track_at(event.scenePos()) or ("", 0)
        domains = [domain for domain in self.workspace.domains if domain.residues[position]]
        if name == "domain" and domains:
            self._additions.choose_domain(format_residues(domains[0].residues))
        elif name:
            self.workspace.select_residues(np.array([position]))

    def _show_found(self) -> None:
        """Names the residues that were searched for, and goes to them and their partners."""
        workspace = self.workspace
        was_searching = bool(self.marks.found)
        self._name_found()
        if len(workspace.found):
            first, last = workspace.selected_residues[[0, -1]].tolist()
            self.plots.show_square(max(0, first - _FOUND_MARGIN), min(self.marks.length, last + 1 + _FOUND_MARGIN))
        elif was_searching:
            self._show_domain()

    def _name_found(self) -> None:
        record = self.workspace.record
        found = self.workspace.found
        self.marks.found = []
        if record:
            for start, stop in runs(np.isin(np.arange(len(record.target)), found)):
                ends = dict.fromkeys(map(record.target.residue_name, (start, stop - 1)))
                self.marks.found.append((start, stop, "–".join(ends)))
        self.marks.update()

    def _show_domain(self) -> None:
        if self.workspace.analysis:
            first, last = np.flatnonzero(self.workspace.analysis.domain)[[0, -1]].tolist()
            self.plots.show_square(first, last + 1)

    def _slide(self, value: int) -> None:
        self.workspace.show(
            **({"threshold": value / 100} if self.workspace.display.by_probability else {"top": value / 20})
        )

    def show_all(self) -> None:
        """Zooms out to the whole map."""
        self.box.setRange(self.marks.boundingRect(), padding=0.005)

    def _show_region(self, region: tuple[float, ...]) -> None:
        if region:
            self.box.setRange(xRange=region[:2], yRange=region[2:], padding=0)
        else:
            self._show_domain()

    def _note_region(self) -> None:
        """Until the map has been drawn for this protein, its range is another's or the layout's, and not the user's."""
        record = self.workspace.record
        if record and self._drawn.get("protein") == (record.target,) and not self.plots.is_arranged:
            across, down = self.box.targetRange()
            self.workspace.look_at(map_region=tuple(map(float, (*across, *down))))

    def _start_afresh(self) -> None:
        self._drawn.clear()
        self.invalidate()

    def _is_new(self, part: str, *state: object) -> bool:
        """Returns whether a part's state has changed since it was drawn. The slider redraws only those."""
        new = self._drawn.get(part) != state
        self._drawn[part] = state
        return new

    def _show_controls(self) -> None:
        display = self.workspace.display
        analysis = self.workspace.analysis
        assert analysis is not None
        record = analysis.record
        triangles = self.workspace.triangles
        titles = {name: self.workspace.title_of(name) for name in self.workspace.predictions}
        names = {name: titles[name] for name in record.predictions}
        if self._is_new("controls", record, triangles, display.style, display.range, titles):
            structures = titles_by_key(analysis)
            fill(self.above, (names or {"": "the same"}) | structures, display.upper_structure or display.upper)
            followed = {NATIVE: "native structure", MODEL: "the one in 3D"}
            followed = {key: title for key, title in followed.items() if self.workspace.structure_at(key)}
            fill(self.below, titles | followed | structures, display.lower)
            has_errors = any(
                structure.structure.aligned_error is not None for structure in analysis.structures.values()
            )
            fill(self.style_choice, map_layers.STYLES | (map_layers.ERROR_STYLE if has_errors else {}), display.style)
            fill(self.range, {name: RANGE_TITLES[name] for name in self.workspace.ranges}, display.range)
        self.cutoff.setCurrentIndex(int(display.by_probability))
        with QSignalBlocker(self.slider):
            self.slider.setValue(round(100 * display.threshold if display.by_probability else 20 * display.top))
        cutoff = f"≥ {display.threshold:.2f}" if display.by_probability else f"{display.top:g} L"
        if display.range in BETWEEN and not display.by_probability:
            cutoff = ""
        is_cut = any(source in titles for source in triangles)
        if is_cut and not cutoff:
            self.count.setText(f"{len(self.workspace.shown_pairs()):,} pairs")
        elif is_cut:
            self.count.setText(f"{cutoff}: {len(self.workspace.shown_pairs()):,} pairs")
        else:
            self.count.setText(f"{len(map_layers.pairs_of(self.workspace, display.lower)):,} contacts")
        for control in (self.cutoff, self.slider):
            allow(control, "" if is_cut else "No prediction is on the map.")

    def redraw(self) -> None:
        workspace = self.workspace
        analysis = self.workspace.analysis
        display = self.workspace.display
        assert analysis is not None
        self._show_controls()
        self.hover.setText(_HELP)
        self.plots.caption = map_layers.caption(workspace)
        has_new_domain = self._is_new("domain", analysis.record.domain)
        if self._is_new("protein", analysis.record.target):
            region = workspace.viewpoint.map_region
            self.plots.show_target(analysis.record.target)
            self._show_region(region)
            self._name_found()
        elif has_new_domain:
            self._show_domain()
        if self._is_new(
            "tracks", analysis, display.model, display.upper, display.lower, display.hidden_tracks, theme.colours
        ):
            strips = tracks(workspace).items()
            self.plots.show_tracks({name: strip for name, strip in strips if name not in display.hidden_tracks})
            below = workspace.structure_at(display.lower) or workspace.structure_at(NATIVE)
            self.marks.unresolved = runs(~(analysis.domain & (below.resolved if below else True)))
        restraints = by_verdict(workspace.restraint_checks) if display.shows_restraints else []
        self.marks.crosses = [(pairs, colour) for pairs, colour, _ in reversed(restraints)]
        crosses_key = [(colour, f"× {title}") for _, colour, title in restraints]
        if display.style == "dots":
            self.marks.dots, key = map_layers.dots(workspace, analysis)
            self._drawn.pop("heat", None)
            self.plots.heat.show_values(None)
            self.plots.restyle([*key, *crosses_key])
        elif self._is_new(
            "heat",
            analysis,
            workspace.predictions.get(display.lower),
            replace(display, top=0, threshold=0),
            theme.colours,
        ):
            values, colours, key = map_layers.shading(workspace, analysis)
            self.marks.dots = ()
            self.plots.heat.show_values(values, colours)
            self.plots.restyle([*key, *crosses_key])
        self._show_selection()

    def _show_selection(self) -> None:
        pairs = self.workspace.selected_pairs
        self.marks.selected = np.concatenate([pairs, pairs[:, ::-1]])
        self.marks.update()

    def _cells(self) -> np.ndarray:
        """Returns (count, 2), the (row, column) of every pair that passes the cut-off, in either triangle."""
        upper, lower = (map_layers.pairs_of(self.workspace, triangle) for triangle in self.workspace.triangles)
        mirrored = lower if self.workspace.display.range == INTERFACE else NO_PAIRS
        copies = (
            self.workspace.likely_between_copies(self.workspace.prediction) if self.workspace.prediction else NO_PAIRS
        )
        return np.concatenate([upper, lower[:, ::-1], mirrored, copies, *(cells for cells, _ in self.marks.crosses)])

    def _cell_at(self, i: float, j: float) -> np.ndarray:
        """Returns (0 or 1, 2): the dot within a few pixels, else the cell itself."""
        cells = self._cells() if self.workspace.display.style == "dots" else NO_PAIRS
        apart = np.hypot(*(cells - [i, j]).T)
        if len(cells) and apart.min() < 4 * self.box.viewPixelSize()[0]:
            return cells[[apart.argmin()]]
        cell = np.rint([[i, j]]).astype(int)
        return cell if cell.min() >= 0 and cell.max() < self.marks.length and cell[0, 0] != cell[0, 1] else NO_PAIRS

    def _click(self, i: float, j: float, add: bool) -> None:
        self.workspace.select_pairs(
            np.concatenate([self.workspace.selected_pairs if add else NO_PAIRS, self._cell_at(i, j)])
        )

    def _select_box(self, box: QRectF) -> None:
        cells = self._cells()
        self.workspace.select_pairs(
            cells[((cells >= [box.top(), box.left()]) & (cells <= [box.bottom(), box.right()])).all(1)]
        )

    def _hover(self, position: QPointF) -> None:
        if self.workspace.record and (on_track := self.plots.track_at(position)):
            name, residue = on_track
            strip = self.plots.tracks[name]
            value = f"{strip.title}: {strip.text_at(residue) or 'none'}"
            self.hover.setText("  ·  ".join((self.workspace.residue_name(residue), value, strip.meaning)))
            return
        point = self.box.mapSceneToView(position)
        is_on_map = self.workspace.record and self.box.sceneBoundingRect().contains(position)
        cell = self._cell_at(point.y() - 1, point.x() - 1) if is_on_map else NO_PAIRS
        self.hover.setText(describe_cell(self.workspace, *cell[0].tolist()) if len(cell) else _HELP)
