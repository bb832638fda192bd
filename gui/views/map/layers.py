"""Turns the workspace into what the contact map draws."""

from typing import NamedTuple

import numpy as np

from contactscope.gui.state.workspace import BETWEEN, INTERFACE_UNIT, NO_PAIRS, Workspace
from contactscope.gui.theme import GREEN, GREY, RED, rgb, theme
from contactscope.gui.views.figures.figure import Key
from contactscope.gui.views.map.items import Group
from contactscope.model.contact_map import COPIES, INTERFACE, RANGES
from contactscope.model.distogram import CENTRES
from contactscope.model.geometry import CONTACT_DISTANCE
from contactscope.model.mapped_chain import MappedChain
from contactscope.model.residue_search import describe_residues
from contactscope.reports.analysis import Analysis
from contactscope.reports.conformations import APART, are_among, likely_pairs
from contactscope.reports.verdicts import OTHER_COPY, VERDICTS

STYLES = {"dots": "Dots", "heat": "Heat map", "distance": "Distances", "difference": "Difference"}
ERROR_STYLE = {"error": "Aligned error"}
RANGE_TITLES = {
    name: "All ranges" if name == "all" else f"{name.capitalize()} range".replace("+", " + ") for name in RANGES
} | {INTERFACE: "Interface", COPIES: "Between copies"}
_LARGEST_ERROR = 30  # ångströms

Part = tuple[np.ndarray, str, str]
"""(count, 2) pairs, with their colour and their name in the legend."""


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


def _between_copies(pairs: np.ndarray) -> Part:
    return pairs, theme.verdicts[OTHER_COPY], "predicted between copies"


def by_verdict(analysis: Analysis, pairs: np.ndarray, range_name: str) -> list[Part]:
    """Returns the pairs of a range in groups, each with its colour and name."""
    if analysis.classifier is None:
        return [_between_copies(pairs) if range_name == COPIES else (pairs, theme.colours.blue, "predicted")]
    verdicts = analysis.classifier.verdicts(pairs, range_name)
    return [(pairs[verdicts == verdict], theme.verdicts[verdict], VERDICTS[verdict]) for verdict in np.unique(verdicts)]


def pairs_of(workspace: Workspace, source: str) -> np.ndarray:
    """Returns the shown pairs of a prediction or a structure, (count, 2)."""
    assert workspace.analysis is not None
    if structure := workspace.structure_at(source):
        pairs = structure.contacts if workspace.conformations else structure.contacts_in_any_model
        if workspace.display.range == COPIES:
            pairs = np.argwhere(np.triu(workspace.analysis.distances(structure, COPIES) < CONTACT_DISTANCE))
        pairs = pairs[workspace.is_in_range(*pairs.T)]
        return pairs[workspace.analysis.domain[pairs].all(1)]
    contacts = workspace.predictions.get(source)
    return workspace.pairs_shown_of(contacts) if contacts else NO_PAIRS


def _by_difference(workspace: Workspace, pairs: np.ndarray, other: MappedChain) -> list[Part]:
    """Returns a structure's contacts in groups, by whether the other one lacks them and the prediction has them."""
    is_unique = other.distances[*pairs.T] > APART
    parts = [(pairs[is_unique], RED, "only this one"), (pairs[~is_unique], GREY, "shared, or unresolved in one")]
    if workspace.prediction:
        is_predicted = are_among(pairs, likely_pairs(workspace.prediction))
        parts.insert(0, (pairs[is_unique & is_predicted], theme.colours.blue, "only this one, and predicted"))
    return parts


def _by_frequency(pairs: np.ndarray, frequencies: np.ndarray) -> list[Part]:
    colours = theme.colours
    return [
        (pairs[frequencies >= 0.9], colours.ink, "in 90% of the models"),
        (pairs[(frequencies >= 0.5) & (frequencies < 0.9)], colours.muted, "in half"),
        (pairs[frequencies < 0.5], _halfway(colours.muted), "in fewer"),
    ]


def _parts(workspace: Workspace, analysis: Analysis, source: str) -> list[Part]:
    """Returns one triangle's dots, the topmost group first."""
    pairs = pairs_of(workspace, source)
    structure = workspace.structure_at(source)
    if structure is None:
        other = next((name for name in workspace.triangles if name != source and name in workspace.predictions), None)
        if analysis.classifier or other is None:
            parts = by_verdict(analysis, pairs, workspace.display.range)
            contacts = workspace.predictions.get(source)
            if contacts and not analysis.classifier and len(copies := workspace.likely_between_copies(contacts)):
                parts.insert(0, _between_copies(copies))
            return parts
        is_shared = are_among(pairs, pairs_of(workspace, other))
        return [(pairs[~is_shared], RED, "only in this one"), (pairs[is_shared], theme.colours.blue, "in both")]
    is_native = structure.structure is analysis.record.native
    if workspace.display.range == COPIES:
        return [(pairs, theme.colours.muted, "native" if is_native else "structure")]
    if both := workspace.conformations:
        return _by_difference(workspace, pairs, both[both[0] is structure])
    parts = [(pairs, theme.colours.muted, "native" if is_native else "structure")]
    if structure.structure.model_count > 1:
        parts = _by_frequency(pairs, structure.frequencies[*pairs.T])
    if is_native and analysis.classifier and len(copies := analysis.classifier.between_copies):
        is_shown = workspace.is_in_range(*copies.T) | (workspace.display.range == "all")
        parts.append((copies[is_shown], theme.verdicts[OTHER_COPY], VERDICTS[OTHER_COPY]))
    return parts


def dots(workspace: Workspace, analysis: Analysis) -> Dots:
    """Returns the dots of both triangles. An interface is looked at from above, so a structure's lies there too."""
    groups: list[Group] = []
    key = dict[str, str]()
    for source, step in zip(workspace.triangles, (1, -1), strict=True):
        parts = _parts(workspace, analysis, source)
        groups += [(members[:, ::step], colour) for members, colour, _ in reversed(parts)]
        key |= {name: colour for _, colour, name in parts}
    lower = workspace.triangles[1]
    if workspace.display.range == INTERFACE and workspace.structure_at(lower) and not workspace.conformations:
        groups.insert(0, (pairs_of(workspace, lower), theme.colours.muted))
    return Dots(groups, [(colour, name) for name, colour in key.items()])


def _matrix(workspace: Workspace, analysis: Analysis, source: str, distances: bool) -> np.ndarray:
    """Returns (L, L) from 0 to 1: the probability of contact, or nearness from 20 Å to 4 Å."""
    length = len(analysis.record.target)
    contacts = workspace.predictions.get(source)
    range_name = workspace.display.range
    if structure := workspace.structure_at(source):
        apart = np.nan_to_num(analysis.distances(structure, range_name), nan=99, posinf=99).astype(np.float32)
        touching = (apart < CONTACT_DISTANCE).astype(np.float32) if range_name == COPIES else structure.frequencies
        return ((20 - apart) / 16).clip(0, 1) if distances else touching
    if contacts and range_name == COPIES:
        listed = contacts.between_copies
        nearness = (20 - contacts.copies.probabilities @ CENTRES) / 16 if contacts.copies and distances else None
        return listed.matrix(nearness).clip(0, 1)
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
    colours = theme.colours
    length = len(model.residues)
    if model.aligned_error is None:
        return Shading(
            np.zeros((length, length)),
            (RED, colours.paper, GREEN),
            [(colours.faint, "The structure in 3D has no expected errors (PAE)")],
        )
    sureness = np.nan_to_num(1 - model.aligned_error.astype(np.float32) / _LARGEST_ERROR).clip(0, 1)
    key = [(GREEN, "0 Å"), (_halfway(GREEN), "15 Å"), (colours.faint, "30 Å: the model's predicted aligned error")]
    return Shading(sureness, (RED, colours.paper, GREEN), key)


def _movement_shading(workspace: Workspace, upper: MappedChain, lower: MappedChain) -> Shading:
    """Returns the difference of two conformations' distances, on a scale that fits it."""
    differences = np.nan_to_num(upper.distances - lower.distances).astype(np.float32)
    largest = max(1, int(np.ceil(np.quantile(np.abs(differences), 0.995))))
    index = np.arange(len(differences), dtype=np.int16)
    if workspace.display.range != "all":
        differences *= workspace.is_in_range(index[:, None], index)
    blue, name = theme.colours.blue, upper.structure.name
    key = [
        (blue, f"{largest} Å closer in {name}"),
        (theme.colours.faint, "unchanged"),
        (RED, f"{largest} Å further apart"),
    ]
    return Shading((-differences / largest).clip(-1, 1), (RED, theme.colours.paper, blue), key)


def shading(workspace: Workspace, analysis: Analysis) -> Shading:
    """Returns the image for any style but dots."""
    display = workspace.display
    colours = theme.colours
    if display.style == "error" and workspace.structure:
        return _error_shading(workspace.structure)
    if display.style == "difference" and workspace.conformations:
        return _movement_shading(workspace, *workspace.conformations)
    upper, lower = (_matrix(workspace, analysis, source, display.style == "distance") for source in workspace.triangles)
    index = np.arange(len(upper), dtype=np.int16)
    offset = index - index[:, None]
    values = upper - lower if display.style == "difference" else np.where(offset > 0, upper, lower)
    for structure in filter(None, map(workspace.structure_at, workspace.triangles)):
        values *= np.isfinite(structure.distances) | (display.style != "difference")
    if display.style != "distance" or display.range != "all":
        values *= workspace.is_in_range(index[:, None], index)
    middle = _halfway(colours.blue)
    above, below = (_source_title(workspace, source, has_cutoff=False) for source in workspace.triangles)
    keys = {
        "heat": [
            (colours.faint, "0"),
            (middle, "0.5"),
            (colours.blue, "1: probability, or share of the models or top score"),
        ],
        "distance": [(colours.blue, "4 Å"), (middle, "12 Å"), (colours.faint, "20 Å or more, or not predicted")],
        "difference": [(colours.blue, f"higher in {above}"), (RED, f"higher in {below}")],
    }
    return Shading(values, (RED, colours.paper, colours.blue), keys[display.style])


def _source_title(workspace: Workspace, source: str, has_cutoff: bool = True) -> str:
    if structure := workspace.structure_at(source):
        return structure.structure.name
    display = workspace.display
    prediction = workspace.predictions.get(source)
    title = (prediction and prediction.title) or source
    if not prediction or not has_cutoff:
        return title
    if display.by_probability:
        return f"{title}, {'probability' if prediction.calibrated else 'scaled score'} ≥ {display.threshold:.2f}"
    top = round(display.top * INTERFACE_UNIT) if display.range in BETWEEN else f"{display.top:g} L"
    return f"{title}, top {top}"


def caption(workspace: Workspace) -> str:
    """Returns a sentence or two that say what the map shows: the method, the cut-off and the range."""
    display = workspace.display
    analysis = workspace.analysis
    assert analysis is not None
    if display.style == "error" and workspace.structure:
        return f"Predicted aligned error of {workspace.structure.structure.name}."
    upper, lower = (_source_title(workspace, source, display.style == "dots") for source in workspace.triangles)
    sources = f"Above the diagonal: {upper}. Below: {lower}." if upper != lower else f"{upper}."
    if display.style == "difference":
        sources = f"{upper} minus {lower}."
    scope = f"{RANGE_TITLES[display.range]}, within {describe_residues(analysis.domain, analysis.record.target)}"
    scope = RANGE_TITLES[display.range] if analysis.domain.all() else scope
    return f"{sources} {scope}; a contact is Cβ–Cβ under 8 Å."


def prediction_caption(workspace: Workspace) -> str:
    """Returns the shown prediction's method, cut-off and range."""
    return f"{_source_title(workspace, workspace.display.upper)}. {RANGE_TITLES[workspace.display.range]}."
