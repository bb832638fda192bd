"""The figures of a comparison, after those of the MULTICOM and EPSILON-CP papers."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from contactscope.model.contact_map import INTERFACE, in_range, separations
from contactscope.model.scorecard import LARGEST_SHARE, MEASURES, PRECISION, JudgedContacts, Row
from contactscope.reports.comparison_tables import format_p, format_value
from contactscope.reports.drawing import Axis, Box, Drawing, Frame, Look, round_ticks
from contactscope.reports.standings import Standings
from contactscope.reports.statistics import correlation

_NATIVE_GREY = "#a9b0b8"
_CURVE_POINTS = 40
_INTERFACE_CURVE_STEP = 2  # pairs
_MARGIN = 0.03  # of an axis' span, so that points at its ends are whole


class Picture(NamedTuple):
    """A chart at one size."""

    svg: str
    points: np.ndarray = np.zeros((0, 2))
    """(count, 2) in pixels, for each point that stands for a target."""
    rows: np.ndarray = np.zeros(0, int)
    """(count,) its index among the standings' rows."""


class Chart(NamedTuple):
    """A figure, which can be drawn at any size."""

    caption: str
    draw: Callable[[Look], Picture]


def _short_title(standings: Standings) -> str:
    return "Precision, %" if standings.measure.name == PRECISION else MEASURES[standings.measure.name]


def _score_axis(standings: Standings, title: str) -> Axis:
    highest = 100 if standings.measure.name == PRECISION else 1
    return Axis(title, -_MARGIN * highest, (1 + _MARGIN) * highest, round_ticks(0, highest, 5))


def _frame(drawing: Drawing, bottom: float, across: Axis, up: Axis, is_square: bool = False) -> Frame:
    """Draws axes that fill the drawing above `bottom`, and returns them."""
    size = drawing.look.font_size
    width = max(size, drawing.look.width - 5.4 * size)
    height = max(size, bottom - 3.9 * size)
    box = Box(4.2 * size, 0.6 * size, width, height)
    if is_square:
        side = min(width, height)
        box = Box(box.left + (width - side) / 2, box.top + (height - side) / 2, side, side)
    frame = Frame(box, across, up)
    frame.draw(drawing)
    return frame


def _style_index(standings: Standings, method: str) -> int:
    """A method has the same colour in every figure."""
    return standings.scorecard.methods.index(method)


def _key_entry(standings: Standings, method: str, look: Look, text: str = "") -> tuple[str, str, str]:
    index = _style_index(standings, method)
    return text or method, look.colour(index), look.dashes(index)


def _dot_radius(look: Look, count: int) -> float:
    return look.font_size * (0.3 if count < 300 else 0.18)


def precision_curves(standings: Standings) -> Chart:
    """Returns each method's mean precision against the number of contacts, with a band of one standard error."""
    steps = np.arange(1, _CURVE_POINTS + 1)
    if standings.measure.range == INTERFACE:
        x = steps * float(_INTERFACE_CURVE_STEP)
        tops = [f"{count:g}" for count in x]
        title = "Top contacts"
    else:
        x = steps * LARGEST_SHARE / _CURVE_POINTS
        tops = [f"{share:g}L" for share in x]
        title = "Top contacts, in multiples of L"
    means, errors = standings.at_tops(tops)

    def draw(look: Look) -> Picture:
        drawing = Drawing(look)
        bottom = drawing.key([_key_entry(standings, method, look) for method in standings.ranking])
        across = Axis(title, 0, x[-1], round_ticks(0, x[-1], 4))
        frame = _frame(drawing, bottom, across, Axis("Mean precision, %", 0, 101, round_ticks(0, 100, 5)))
        for method, mean, error in zip(standings.methods, means, np.nan_to_num(errors), strict=True):
            _, colour, dashes = _key_entry(standings, method, look)
            if np.isfinite(mean).all():
                drawing.band(
                    frame.place(x, (mean - error).clip(0)), frame.place(x, (mean + error).clip(0, 100)), colour
                )
                drawing.line(frame.place(x, mean), colour, 2, dashes)
        return Picture(drawing.svg())

    caption = f"Mean {standings.range_words} precision. A band is one standard error each way. {standings.summary}"
    return Chart(caption, draw)


def one_against_another(standings: Standings, upright: str, level: str) -> Chart:
    """Returns a point for each counted target: one method's value upwards, and another's across."""
    y, x = (standings.counted_values[:, standings.methods.index(method)] for method in (upright, level))
    test = next(test for test in standings.tests if set(test.methods) == {upright, level})
    wins = dict(zip(test.methods, test.wins, strict=True))

    def draw(look: Look) -> Picture:
        drawing = Drawing(look)
        across = _score_axis(standings, level)
        frame = _frame(drawing, look.height, across, _score_axis(standings, upright), is_square=True)
        drawing.line(frame.place([across.low, across.high], [across.low, across.high]), look.muted, dashes="4 4")
        points = frame.place(x, y)
        drawing.dots(points, look.colour(0), _dot_radius(look, len(points)))
        return Picture(drawing.svg(), points, np.flatnonzero(standings.is_counted))

    caption = (
        f"{standings.title}. {upright} is better on {wins[upright]:,} targets, above the diagonal, and {level} on "
        f"{wins[level]:,}. Paired t-test p = {format_p(test.t_test_p)}; Wilcoxon p = {format_p(test.wilcoxon_p)}."
    )
    return Chart(caption, draw)


def _log_depths(standings: Standings, is_effective: bool) -> np.ndarray:
    """Returns (rows, methods) the decimal logarithm of N or M_eff. NaN is unknown."""
    depths = np.full(standings.values.shape, np.nan)
    for row, row_depths in zip(standings.rows, depths, strict=True):
        for index, method in enumerate(standings.methods):
            if (cell := row.cells.get(method)) and cell.depth:
                row_depths[index] = math.log10(max(1, cell.depth.m_eff if is_effective else cell.depth.rows))
    return depths


def _log_axis(title: str, logarithms: np.ndarray) -> Axis:
    """Returns an axis for these decimal logarithms, labelled with the numbers themselves."""
    margin = max(0.3, _MARGIN * np.ptp(logarithms))
    low = logarithms.min() - margin
    high = logarithms.max() + margin
    factors = (1,) if high - low > 3 else (1, 3)
    numbers = [factor * 10**power for power in range(math.ceil(high)) for factor in factors]
    return Axis(title, low, high, [(math.log10(n), f"{n:,}") for n in numbers if low <= math.log10(n) <= high])


def against_depth(standings: Standings, is_effective: bool) -> Chart | None:
    """Returns each method's values against log N or log M_eff, with Pearson's r; or None without alignments."""
    depths = _log_depths(standings, is_effective)
    is_known = np.isfinite(depths + standings.values) & standings.is_counted[:, None]
    if not is_known.any():
        return None
    across = _log_axis("Effective rows, M_eff" if is_effective else "Rows in the alignment, N", depths[is_known])
    series = {
        method: (depths[known, index], standings.values[known, index])
        for index, (method, known) in enumerate(zip(standings.methods, is_known.T, strict=True))
    }
    labels = {method: f"{method}, r = {format_value(correlation(*series[method]), 2)}" for method in series}

    def draw(look: Look) -> Picture:
        drawing = Drawing(look)
        bottom = drawing.key([_key_entry(standings, method, look, labels[method]) for method in standings.ranking])
        frame = _frame(drawing, bottom, across, _score_axis(standings, _short_title(standings)))
        points = [frame.place(x, y) for x, y in series.values()]
        for method, own_points in zip(series, points, strict=True):
            drawing.dots(own_points, look.colour(_style_index(standings, method)), _dot_radius(look, is_known.sum()))
        return Picture(drawing.svg(), np.concatenate(points), np.nonzero(is_known.T)[1])

    caption = f"{standings.title}. r is Pearson's correlation with log {'M_eff' if is_effective else 'N'}."
    return Chart(caption, draw)


def _panel_boxes(count: int, look: Look, bottom: float) -> list[Box]:
    """Returns the largest equal squares that fit, each with room for a title above and for numbers beside it."""
    beside = 3 * look.font_size
    above = 1.7 * look.font_size
    below = 1.7 * look.font_size

    def side(columns: int) -> float:
        return min(
            (look.width - look.font_size) / columns - beside, bottom / math.ceil(count / columns) - above - below
        )

    columns = max(range(1, count + 1), key=side)
    size = max(side(columns), look.font_size)
    left = (look.width - look.font_size - columns * (size + beside)) / 2 + beside
    top = (bottom - math.ceil(count / columns) * (size + above + below)) / 2 + above
    places = (divmod(index, columns) for index in range(count))
    return [
        Box(left + across * (size + beside), top + down * (size + above + below), size, size) for down, across in places
    ]


def _draw_map(drawing: Drawing, box: Box, contacts: JudgedContacts, ranks: np.ndarray, range_name: str) -> None:
    """Draws the ranked pairs above the diagonal, and the native's in that range on both sides."""
    look = drawing.look
    start, stop = contacts.span
    ticks = round_ticks(start + 1, stop, box.width / (2.6 * look.font_size))
    frame = Frame(box, Axis("", start + 0.5, stop + 0.5, ticks), Axis("", stop + 0.5, start + 0.5, ticks))
    frame.draw(drawing, with_grid=False)
    ends = [start + 0.5, stop + 0.5]
    drawing.line(frame.place(ends, ends), look.faint)
    for boundary in (first + 0.5 for first in contacts.chain_starts if start < first < stop):
        drawing.line(frame.place([boundary, boundary], ends), look.faint)
        drawing.line(frame.place(ends, [boundary, boundary]), look.faint)
    cell = box.width / (stop - start)
    i, j = contacts.native_pairs.T + 1
    drawing.squares(frame.place(i, j), _NATIVE_GREY, max(cell, 1))
    is_shown = in_range(separations(i - 1, j - 1, contacts.chain_starts), range_name)
    drawing.squares(frame.place(j[is_shown], i[is_shown]), look.faint, max(cell, 1))
    for is_right, colour in ((True, look.colour(0)), (False, look.colour(1))):
        i, j = contacts.pairs[ranks[contacts.is_right[ranks] == is_right]].T + 1
        drawing.squares(frame.place(j, i), colour, max(cell, look.font_size / 4))


def _draw_maps(standings: Standings, judged: dict[str, JudgedContacts], look: Look) -> Picture:
    measure = standings.measure
    rounding = standings.scorecard.rounding
    drawing = Drawing(look)
    bottom = drawing.key([("right", look.colour(0), ""), ("wrong", look.colour(1), ""), ("native", _NATIVE_GREY, "")])
    for box, (method, contacts) in zip(_panel_boxes(len(judged), look, bottom), judged.items(), strict=True):
        (precision,) = contacts.precision(measure.range, [measure.top], rounding)
        room = max(4, int((box.width + 2 * look.font_size) / look.text_width("x")) - 5)
        name = method if len(method) <= room else method[: room - 1] + "…"
        title = f"{name} {precision:.0f}%" if np.isfinite(precision) else name
        drawing.text(box.left + box.width / 2, box.top - 0.45 * look.font_size, title)
        _draw_map(drawing, box, contacts, contacts.best_ranks(measure.range, measure.top, rounding), measure.range)
    return Picture(drawing.svg())


def maps_side_by_side(standings: Standings, row: Row) -> Chart | None:
    """Returns each method's map of one target, with its precision; or None if none has contacts."""
    cells = {method: row.cells.get(method) for method in standings.scorecard.methods_under(standings.measure)}
    judged = {method: cell.contacts for method, cell in cells.items() if cell and cell.contacts}
    caption = (
        f"{row.subject.name}: each method's top {standings.measure.top} {standings.range_words} contacts above the "
        "diagonal, and the native structure's below."
    )
    return Chart(caption, partial(_draw_maps, standings, judged)) if judged else None
