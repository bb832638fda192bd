"""A contact map as SVG, for a notebook and for the HTML report. No text of the user's goes into it."""

from collections.abc import Sequence

import numpy as np

BLUE, ORANGE, PALE_GREY, DARK_GREY = "#0072B2", "#D55E00", "#b8bec6", "#57606a"
_TICK_STEPS = (5, 10, 20, 50, 100, 200, 500)
_MOST_TICKS = 6


def _squares(pairs: np.ndarray, colour: str) -> str:
    path = "".join(f"M{column} {row}h1v1h-1z" for row, column in pairs.tolist())
    return f'<path fill="{colour}" d="{path}"/>'


def _axis_labels(length: int, font_size: float) -> str:
    step = next((step for step in _TICK_STEPS if length <= step * _MOST_TICKS), _TICK_STEPS[-1])
    labels = []
    for residue in range(step, length + 1, step):
        centre = residue - 0.5
        labels.append(f'<text x="{centre}" y="{length + 1.4 * font_size:g}" text-anchor="middle">{residue}</text>')
        labels.append(f'<text x="{-font_size / 2:g}" y="{centre + font_size / 3:g}" text-anchor="end">{residue}</text>')
    return f'<g font-family="sans-serif" font-size="{font_size:g}" fill="{DARK_GREY}">{"".join(labels)}</g>'


def map_svg(length: int, chain_starts: Sequence[int], layers: Sequence[tuple[np.ndarray, str]]) -> str:
    """Returns the map of L residues. Each layer is (count, 2) rows and columns, and their colour. Later ones cover."""
    font_size = length / 32
    left = -3.5 * font_size
    top = -font_size
    size = length + 5 * font_size
    boundaries = "".join(f"M{start} 0V{length}M0 {start}H{length}" for start in chain_starts[1:])
    lines = f"M0 0H{length}V{length}H0zL{length} {length}{boundaries}"
    squares = "".join(_squares(pairs, colour) for pairs, colour in layers if len(pairs))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="480" height="480" role="img" '
        f'viewBox="{left:g} {top:g} {size:g} {size:g}">'
        f'<rect x="{left:g}" y="{top:g}" width="{size:g}" height="{size:g}" fill="white"/>'
        f'<path d="{lines}" fill="none" stroke="#d0d7de" stroke-width="{length / 400:g}"/>'
        f"{squares}{_axis_labels(length, font_size)}</svg>"
    )
