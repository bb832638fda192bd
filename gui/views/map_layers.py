"""Turns the workspace into what the contact map draws."""

from typing import NamedTuple

import numpy as np
import pyqtgraph as pg

from engine.evaluation.false_positives import OTHER_COPY, VERDICTS
from engine.evaluation.mapping import MappedChain
from engine.model.geometry import CONTACT_DISTANCE
from engine.model.target import chain_indices
from gui.state.analysis import Analysis
from gui.state.workspace import MODEL, NATIVE, NO_PAIRS, Workspace
from gui.theme import GREEN, PINK, RED, VIOLET, rgb, theme
from gui.views.chains import CHAIN_COLOURS
from gui.views.figure import Key
from gui.views.map_items import Group

STYLES = {"dots": "Dots", "heat": "Heat map", "distance": "Distances", "difference": "Difference"}
ERROR_STYLE = {"error": "Aligned error"}
BY_CONFIDENCE = pg.ColorMap([0.3, 0.5, 0.7, 0.9], ["#D55E00", "#F0E442", "#56B4E9", "#1f5fd0"])
_LARGEST_ERROR = 30  # ångströms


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


def sources(workspace: Workspace) -> tuple[str, str]:
    """Returns what is drawn above and below the diagonal. Until there is a prediction, a structure fills both."""
    return workspace.display.upper or workspace.display.lower, workspace.display.lower


def _structure(workspace: Workspace, source: str) -> MappedChain | None:
    if source == NATIVE and workspace.evaluator:
        return workspace.evaluator.native
    return workspace.model if source == MODEL else None


def pairs_of(workspace: Workspace, source: str) -> np.ndarray:
    """Returns the shown pairs of a prediction, the native structure or the model, (count, 2)."""
    if structure := _structure(workspace, source):
        pairs = structure.contacts[workspace.is_in_range(*structure.contacts.T)]
        return pairs[workspace.evaluator.scored[pairs].all(1)] if source == NATIVE and workspace.evaluator else pairs
    contacts = workspace.record.predictions.get(source) if workspace.record else None
    return contacts.pairs[workspace.shown_ranks(contacts)] if contacts else NO_PAIRS


def dots(workspace: Workspace, analysis: Analysis) -> Dots:
    """Returns the dots of both triangles."""
    groups, key = [], dict[str, str]()
    for source, step in zip(sources(workspace), (1, -1), strict=True):
        pairs, title = pairs_of(workspace, source), {NATIVE: "native", MODEL: "model"}.get(source)
        parts = [(pairs, theme.colours.muted, title)] if title else by_verdict(analysis, pairs)
        if source == NATIVE and analysis.classifier and len(copies := analysis.classifier.between_copies):
            is_shown = workspace.is_in_range(*copies.T) | (workspace.display.range == "all")
            parts.append((copies[is_shown], theme.verdicts[OTHER_COPY], VERDICTS[OTHER_COPY]))
        for members, colour, _ in reversed(parts):
            groups.append((members[:, ::step], colour))
        key |= {name: colour for _, colour, name in parts}
    return Dots(groups, [(colour, name) for name, colour in key.items()])


def _matrix(workspace: Workspace, analysis: Analysis, source: str, distances: bool) -> np.ndarray:
    """Returns (L, L) from 0 to 1: the probability of contact, or nearness from 20 Å to 4 Å."""
    length, contacts = len(analysis.record.target), analysis.record.predictions.get(source)
    if structure := _structure(workspace, source):
        apart = np.nan_to_num(structure.distances, nan=99).astype(np.float32)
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


def _halfway(colour: str) -> str:
    return "#" + bytes(((rgb(theme.colours.paper) + rgb(colour)) // 2).tolist()).hex()


def _error_shading(model: MappedChain) -> Shading:
    """Returns the model's PAE: the expected error of the column's residue, when aligned on the row's."""
    colours, length = theme.colours, len(model.residues)
    if model.aligned_error is None:
        return Shading(
            np.zeros((length, length)), (RED, colours.paper, GREEN), [(colours.faint, "This model has no PAE")]
        )
    sureness = np.nan_to_num(1 - model.aligned_error.astype(np.float32) / _LARGEST_ERROR).clip(0, 1)
    key = [(GREEN, "0 Å"), (_halfway(GREEN), "15 Å"), (colours.faint, "30 Å: the model's predicted aligned error")]
    return Shading(sureness, (RED, colours.paper, GREEN), key)


def shading(workspace: Workspace, analysis: Analysis) -> Shading:
    """Returns the image for any style but dots."""
    display, colours = workspace.display, theme.colours
    if display.style == "error" and workspace.model:
        return _error_shading(workspace.model)
    upper, lower = (_matrix(workspace, analysis, source, display.style == "distance") for source in sources(workspace))
    index = np.arange(len(upper), dtype=np.int16)
    offset = index - index[:, None]
    values = upper - lower if display.style == "difference" else np.where(offset > 0, upper, lower)
    if display.style == "difference" and display.lower == NATIVE and analysis.evaluator:
        values *= np.isfinite(analysis.evaluator.native.distances)
    if display.style != "distance" or display.range != "all":
        values *= workspace.is_in_range(index[:, None], index)
    middle = _halfway(colours.blue)
    keys = {
        "heat": [(colours.faint, "0"), (middle, "0.5"), (colours.blue, "1: probability, or share of the top score")],
        "distance": [(colours.blue, "4 Å"), (middle, "12 Å"), (colours.faint, "20 Å or more, or not predicted")],
        "difference": [(colours.blue, f"higher in {display.upper}"), (RED, f"higher in {display.lower}")],
    }
    return Shading(values, (RED, colours.paper, colours.blue), keys[display.style])


def tracks(analysis: Analysis, model: MappedChain | None) -> dict[str, np.ndarray]:
    """Returns each track's (L, 4) colours."""

    def shades(colour: str, strength: np.ndarray) -> np.ndarray:
        return np.column_stack([np.tile(rgb(colour), (len(strength), 1)), 255 * strength.clip(0, 1)])

    found, target = {}, analysis.record.target
    if target.is_complex:
        chains = chain_indices(target.chain_starts, np.arange(len(target)))
        found["chain"] = np.array([[*rgb(colour), 255] for colour in CHAIN_COLOURS])[chains]
    if local := analysis.local:
        found["helix"], found["strand"] = (
            shades(colour, local.secondary.argmax(1) == state) for state, colour in enumerate((PINK, VIOLET))
        )
        if np.isfinite(local.accessibility).all():  # an RR file does not keep it
            found["exposed"] = shades(theme.colours.blue, 1.3 * local.accessibility)
    if analysis.record.homologs and (alignment := analysis.record.homologs.alignment).rows > 1:
        found["conserved"] = shades(GREEN, alignment.conservation)
        found["depth"] = shades(theme.colours.muted, alignment.depth / alignment.rows)
    if model and model.structure in analysis.record.structures:
        found["pLDDT"] = BY_CONFIDENCE.map(np.nan_to_num(model.confidence) / 100) * model.resolved[:, None]
    return found
