"""Plain charts as SVG. The command's files, the HTML report and the window all show these same drawings."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import NamedTuple

import numpy as np

_LETTER_WIDTH = 0.6  # of the font's size: a generous mean, since no font is at hand to measure
_DASHES = ("", "7 4", "2 3")


@dataclass(frozen=True)
class Look:
    """A drawing's size in pixels, its font and its colours."""

    width: float = 480
    height: float = 400
    font_size: float = 13
    family: str = "sans-serif"
    paper: str = "#ffffff"
    ink: str = "#1c2128"
    muted: str = "#636c76"
    faint: str = "#dfe3e8"
    series: tuple[str, ...] = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#c9b800", "#1c2128")

    def colour(self, index: int) -> str:
        """Returns the colour of a method. They repeat, and lines are then dashed."""
        return self.series[index % len(self.series)]

    def dashes(self, index: int) -> str:
        """Returns the pattern of a method's line."""
        return _DASHES[index // len(self.series) % len(_DASHES)]

    def text_width(self, text: str) -> float:
        """Returns about how many pixels the text takes."""
        return _LETTER_WIDTH * self.font_size * len(text)


class Axis(NamedTuple):
    """Runs from `low` to `high`. Each tick is a value and its label."""

    title: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]


class Box(NamedTuple):
    """A rectangle, in pixels."""

    left: float
    top: float
    width: float
    height: float


def round_ticks(low: float, high: float, most: float) -> list[tuple[float, str]]:
    """Returns up to about `most` round numbers in a span, with their labels."""
    least_step = (high - low) / max(most, 1)
    power = 10 ** math.floor(math.log10(least_step))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least_step)
    values = step * np.arange(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    return [(float(value), f"{value:g}") for value in values]


def _path(points: np.ndarray) -> str:
    return "M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in points.tolist())


class Drawing:
    """Collects shapes. Points are (count, 2) in pixels."""

    def __init__(self, look: Look) -> None:
        self.look = look
        self._shapes: list[str] = []

    def text(self, x: float, y: float, text: str, anchor: str = "middle", turned: bool = False) -> None:
        """Writes a line whose baseline is at `y`; or if `turned`, one that reads upwards."""
        place = f'transform="translate({x:.1f} {y:.1f}) rotate(-90)"' if turned else f'x="{x:.1f}" y="{y:.1f}"'
        printable = "".join(letter if letter.isprintable() else "?" for letter in text)
        self._shapes.append(f'<text {place} text-anchor="{anchor}" fill="{self.look.ink}">{escape(printable)}</text>')

    def line(self, points: np.ndarray, colour: str, width: float = 1, dashes: str = "") -> None:
        """Joins the points."""
        pattern = f' stroke-dasharray="{dashes}"' if dashes else ""
        self._shapes.append(
            f'<path d="{_path(points)}" fill="none" stroke="{colour}" stroke-width="{width}"{pattern}/>'
        )

    def band(self, lower: np.ndarray, upper: np.ndarray, colour: str) -> None:
        """Tints the area between two lines."""
        self._shapes.append(
            f'<path d="{_path(np.vstack([lower, upper[::-1]]))}z" fill="{colour}" fill-opacity="0.18"/>'
        )

    def dots(self, points: np.ndarray, colour: str, radius: float) -> None:
        """Draws a dot at each point. Those below show through."""
        circles = "".join(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius:.1f}"/>' for x, y in points.tolist())
        self._shapes.append(f'<g fill="{colour}" fill-opacity="0.75">{circles}</g>')

    def squares(self, points: np.ndarray, colour: str, side: float) -> None:
        """Draws a square around each point."""
        outline = f"h{side:.1f}v{side:.1f}h-{side:.1f}z"
        if path := "".join(f"M{x:.1f} {y:.1f}{outline}" for x, y in (points - side / 2).tolist()):
            self._shapes.append(f'<path d="{path}" fill="{colour}"/>')

    def key(self, entries: Sequence[tuple[str, str, str]]) -> float:
        """Writes a legend of texts, colours and dashes along the bottom. Returns the height that is left above it."""
        look = self.look
        swatch = 1.4 * look.font_size
        lines: list[list[tuple[float, tuple[str, str, str]]]] = []
        widths: list[float] = []
        for entry in entries:
            width = look.text_width(entry[0]) + 2 * swatch
            if not lines or widths[-1] + width > look.width:
                lines.append([])
                widths.append(0)
            lines[-1].append((widths[-1], entry))
            widths[-1] += width
        top = look.height - 1.4 * look.font_size * len(lines) - 0.3 * look.font_size
        for number, (line, width) in enumerate(zip(lines, widths, strict=True)):
            y = top + 1.4 * look.font_size * (number + 0.5)
            for start, (text, colour, dashes) in line:
                x = max(0, look.width - width) / 2 + start + swatch / 4
                self.line(np.array([[x, y], [x + swatch, y]]), colour, 4, dashes)
                self.text(x + 1.25 * swatch, y + 0.35 * look.font_size, text, "start")
        return top

    def svg(self) -> str:
        """Returns the picture."""
        look = self.look
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{look.width:g}" height="{look.height:g}" '
            f'viewBox="0 0 {look.width:g} {look.height:g}" role="img">'
            f'<rect width="{look.width:g}" height="{look.height:g}" fill="{look.paper}"/>'
            f'<g font-family="{escape(look.family)}" font-size="{look.font_size:g}">{"".join(self._shapes)}</g></svg>'
        )


class Frame(NamedTuple):
    """Two axes around a box. The second runs from its `low` at the bottom."""

    box: Box
    across: Axis
    up: Axis

    def place(self, x: np.ndarray | Sequence[float], y: np.ndarray | Sequence[float]) -> np.ndarray:
        """Returns the (count, 2) pixels of these values."""
        across = (np.asarray(x, float) - self.across.low) / (self.across.high - self.across.low)
        up = (np.asarray(y, float) - self.up.low) / (self.up.high - self.up.low)
        return np.column_stack([self.box.left + across * self.box.width, self.box.top + (1 - up) * self.box.height])

    def draw(self, drawing: Drawing, with_grid: bool = True) -> None:
        """Draws the outline, the ticks' labels and the titles."""
        look = drawing.look
        size = look.font_size
        left, top, width, height = self.box
        for value, label in self.across.ticks:
            ends = self.place([value, value], [self.up.low, self.up.high])
            if with_grid:
                drawing.line(ends, look.faint)
            drawing.text(ends[0, 0], top + height + 1.2 * size, label)
        for value, label in self.up.ticks:
            ends = self.place([self.across.low, self.across.high], [value, value])
            if with_grid:
                drawing.line(ends, look.faint)
            drawing.text(left - 0.4 * size, ends[0, 1] + 0.35 * size, label, "end")
        corners = np.array([[0, 0], [width, 0], [width, height], [0, height], [0, 0]]) + np.array([left, top])
        drawing.line(corners, look.muted)
        if self.across.title:
            drawing.text(left + width / 2, top + height + 2.6 * size, self.across.title)
        if self.up.title:
            drawing.text(left - 2.9 * size, top + height / 2, self.up.title, turned=True)
