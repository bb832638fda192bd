"""Turns the workspace into what the contact map draws."""

from typing import NamedTuple

import numpy as np

from engine.evaluation.false_positives import VERDICTS
from engine.model.alphabet import GAP, state_counts
from engine.model.contact_map import in_range
from engine.model.geometry import CONTACT_DISTANCE
from gui.state.analysis import Analysis
from gui.state.workspace import NATIVE, NO_PAIRS, Workspace
from gui.theme import GREEN, ORANGE, PINK, RED, rgb, theme
from gui.views.figure import Key
from gui.views.map_items import Group

STYLES = {"dots": "Dots", "heat": "Heat map", "distance": "Distances", "difference": "Difference"}


class Dots(NamedTuple):
    """The map as dots, with its legend."""

    groups: list[Group]
    key: Key


class Shading(NamedTuple):
    """The map as an image, with its legend."""

    values: np.ndarray
    """(L, L) from -1 to 1."""
    colours: tuple[str, ...]
    key: Key


def by_verdict(analysis: Analysis, pairs: np.ndarray) -> list[tuple[np.ndarray, str, str]]:
    """Returns the pairs in groups, each with its colour and name."""
    if analysis.classifier is None:
        return [(pairs, theme.colours.blue, "predicted")]
    verdicts = analysis.classifier.verdicts(pairs)
    return [(pairs[verdicts == each], theme.verdicts[each], VERDICTS[each]) for each in np.unique(verdicts)]


def pairs_of(workspace: Workspace, source: str) -> np.ndarray:
    """Returns the shown pairs of a prediction or of the native structure, (count, 2)."""
    if source == NATIVE and workspace.evaluator:
        return workspace.evaluator.contacts(workspace.display.range)
    contacts = workspace.record.predictions.get(source) if workspace.record else None
    return contacts.pairs[workspace.shown_ranks(contacts)] if contacts else NO_PAIRS


def dots(workspace: Workspace, analysis: Analysis) -> Dots:
    """Returns the dots of both triangles."""
    groups, key = [], dict[str, str]()
    for source, step in ((workspace.display.upper, 1), (workspace.display.lower, -1)):
        pairs = pairs_of(workspace, source)
        parts = [(pairs, theme.colours.muted, "native")] if source == NATIVE else by_verdict(analysis, pairs)
        for members, colour, _ in reversed(parts):
            groups.append((members[:, ::step], colour))
        key |= {name: colour for _, colour, name in parts}
    return Dots(groups, [(colour, name) for name, colour in key.items()])


def _matrix(analysis: Analysis, source: str, distances: bool) -> np.ndarray:
    """Returns (L, L) from 0 to 1: the probability of contact, or nearness from 20 Å to 4 Å."""
    length, contacts = len(analysis.record.target), analysis.record.predictions.get(source)
    if source == NATIVE and analysis.evaluator:
        apart = np.nan_to_num(analysis.evaluator.native.distances, nan=99).astype(np.float32)
        return ((20 - apart) / 16).clip(0, 1) if distances else (apart < CONTACT_DISTANCE).astype(np.float32)
    if contacts and not distances:
        return contacts.matrix(
            contacts.confidence
            if contacts.calibrated
            else (contacts.scores / max(contacts.scores.max(initial=0), 1e-9)).clip(0)
        )
    if contacts and contacts.distogram:
        return ((20 - contacts.distogram.expected_distance()) / 16).clip(0, 1)
    return np.zeros((length, length), np.float32)


def shading(workspace: Workspace, analysis: Analysis) -> Shading:
    """Returns the image for the heat, distance or difference style."""
    display, colours = workspace.display, theme.colours
    upper, lower = (_matrix(analysis, source, display.style == "distance") for source in (display.upper, display.lower))
    index = np.arange(len(upper), dtype=np.int16)
    offset = index - index[:, None]
    values = upper - lower if display.style == "difference" else np.where(offset > 0, upper, lower)
    if display.style == "difference" and display.lower == NATIVE and analysis.evaluator:
        values *= np.isfinite(analysis.evaluator.native.distances)
    if display.style != "distance" or display.range != "all":
        values *= in_range(np.abs(offset), display.range)
    middle = "#" + bytes(((rgb(colours.paper) + rgb(colours.blue)) // 2).tolist()).hex()
    keys = {
        "heat": [(colours.faint, "0"), (middle, "0.5"), (colours.blue, "1: probability, or share of the top score")],
        "distance": [(colours.blue, "4 Å"), (middle, "12 Å"), (colours.faint, "20 Å or more, or not predicted")],
        "difference": [(colours.blue, f"higher in {display.upper}"), (RED, f"higher in {display.lower}")],
    }
    return Shading(values, (RED, colours.paper, colours.blue), keys[display.style])


def tracks(analysis: Analysis) -> dict[str, np.ndarray]:
    """Returns each track's (L, 4) colours."""

    def shades(colour: str, strength: np.ndarray) -> np.ndarray:
        return np.column_stack([np.tile(rgb(colour), (len(strength), 1)), 255 * strength.clip(0, 1)])

    found = {}
    if local := analysis.local:
        found["helix"], found["strand"] = (
            shades(colour, local.secondary.argmax(1) == state) for state, colour in enumerate((PINK, ORANGE))
        )
        if np.isfinite(local.accessibility).all():  # an RR file does not keep it
            found["exposed"] = shades(theme.colours.blue, 1.3 * local.accessibility)
    if analysis.record.homologs and (alignment := analysis.record.homologs.alignment).rows > 1:
        sample = alignment.codes[:: alignment.rows // 2000 + 1]
        counts = state_counts(sample)[:, :GAP]
        found["conserved"] = shades(GREEN, counts.max(1) / np.maximum(counts.sum(1), 1))
        found["depth"] = shades(theme.colours.muted, alignment.depth / alignment.rows)
    return found
