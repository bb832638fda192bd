"""What is known of each residue, as colours: the strips above the contact map, which also colour the 3D view."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg

from contactscope.gui.state.workspace import Workspace
from contactscope.gui.theme import GREEN, ORANGE, PINK, RED, VIOLET, rgb, theme
from contactscope.gui.views.chains import CHAIN_COLOURS
from contactscope.gui.views.figures.figure import Key
from contactscope.model.alignment import Alignment
from contactscope.model.contact_map import ContactMap
from contactscope.model.distogram import LocalStructure
from contactscope.model.mapped_chain import MappedChain
from contactscope.model.structure import Role
from contactscope.model.target import chain_indices
from contactscope.model.track import Track
from contactscope.reports.measures import ABSENT, CANNOT_TELL, DISORDERED, JUDGEMENTS, SUSPECT, Support
from contactscope.reports.mutations import MutationEffects
from contactscope.reports.verdicts import OTHER_COPY

_BY_CONFIDENCE: dict[float, str] = {30: "#D55E00", 50: "#F0E442", 70: "#56B4E9", 90: "#1f5fd0"}
_BY_SUPPORT: dict[float, str] = {30: "#b5dcf3", 70: "#1f5fd0"}
_RISING = ("#fde725", "#21918c", "#440154")
_LOWEST = "#e4e7eb"
_UNJUDGED = "#d9d2b0"
_CLASS_COLOURS = (*CHAIN_COLOURS, ORANGE, "#1f5fd0", "#8a6d3b", "#7fc97f", "#e7298a", "#666666")


class Strip(NamedTuple):
    """One track, ready to be drawn."""

    title: str
    meaning: str
    colours: np.ndarray
    """(L, 4) RGBA. It is clear where there is nothing to show."""
    key: Key
    text_at: Callable[[int], str]
    """Gives the value at a position, or nothing."""
    is_scale: bool = False
    """Whether the key's colours run into one another, and are no classes."""
    short_key: Key = ()
    """One that fits beside the strip. Without it, the key goes into the map's legend."""


def _scale(title: str, meaning: str, values: np.ndarray, stops: dict[float, str], unit: str = "") -> Strip:
    """Returns a strip of (L,) numbers, between the colours at these values. NaN is clear."""
    colours = pg.ColorMap(list(stops), list(stops.values())).map(np.nan_to_num(values))
    key = [(colour, f"{stop:.3g}{unit}") for stop, colour in stops.items()]

    def text_at(position: int) -> str:
        return "" if np.isnan(values[position]) else f"{values[position]:.0f}{unit}"

    return Strip(title, meaning, colours * np.isfinite(values)[:, None], key, text_at, is_scale=True, short_key=key)


def _classes(title: str, meaning: str, indices: np.ndarray, names: Sequence[str], colours: Sequence[str] = ()) -> Strip:
    """Returns a strip of (L,) indices into the names. -1 is clear."""
    colours = np.resize(colours or _CLASS_COLOURS, len(names)).tolist()
    table = np.array([*([*rgb(colour), 255] for colour in colours), [0, 0, 0, 0]])
    texts = [*names, ""]
    return Strip(title, meaning, table[indices], list(zip(colours, names, strict=True)), lambda at: texts[indices[at]])


def _series(title: str, meaning: str, indices: np.ndarray, labels: Sequence[str]) -> Strip:
    """Returns a strip of chains or domains, from (L,) indices into their labels."""
    strip = _classes(title, meaning, indices, [f"{title} {label}" for label in labels], CHAIN_COLOURS)
    return strip._replace(short_key=[(colour, label) for (colour, _), label in zip(strip.key, labels, strict=True)])


def _own(track: Track) -> Strip:
    """Numbers of both signs get a scale that is pale at 0."""
    if track.classes:
        return _classes(track.name, "Your own track", np.nan_to_num(track.values, nan=-1).astype(int), track.classes)
    low, high = np.nanmin(track.values), np.nanmax(track.values)
    stops = dict(zip((low, (low + high) / 2, high), _RISING, strict=True))
    if low < 0 < high:
        stops = {-max(-low, high): RED, 0: _LOWEST, max(-low, high): "#1f5fd0"}
    return _scale(track.name, "Your own track", track.values, stops)._replace(text_at=track.text_at)


def _of_prediction(local: LocalStructure) -> Iterator[tuple[str, Strip]]:
    for state, (name, colour) in enumerate((("helix", PINK), ("strand", VIOLET))):
        strip = _scale(name, f"The predicted chance of a {name}", 100 * local.secondary[:, state], {0: colour}, "%")
        is_likeliest = local.secondary.argmax(1) == state
        key = [(colour, "predicted")]
        yield name, strip._replace(colours=strip.colours * is_likeliest[:, None], key=key, short_key=key)
    if np.isfinite(local.accessibility).all():  # an RR file does not keep it
        meaning = "The predicted share of the residue that water reaches"
        yield "exposed", _scale("exposed", meaning, 100 * local.accessibility, {0: _LOWEST, 75: "#0072B2"}, "%")
    if local.disorder is not None:
        meaning = "The predicted chance that the residue has no fixed structure"
        yield "disorder", _scale("disorder", meaning, 100 * local.disorder, {0: _LOWEST, 100: ORANGE}, "%")


def _between_copies(prediction: ContactMap) -> Strip:
    listed = prediction.between_copies
    chances = np.zeros(prediction.length)
    np.maximum.at(chances, listed.pairs, listed.scores[:, None])
    meaning = "The predicted chance of the residue's likeliest contact with another copy of the chain"
    return _scale("binds copy", meaning, 100 * chances, {0: _LOWEST, 100: theme.verdicts[OTHER_COPY]}, "%")


def _of_alignment(alignment: Alignment) -> Iterator[tuple[str, Strip]]:
    meaning = "The share of the aligned sequences that have the commonest amino acid"
    yield "conserved", _scale("conserved", meaning, 100 * alignment.conservation, {0: _LOWEST, 100: GREEN}, "%")
    meaning = "The share of the aligned sequences that reach the residue"
    shares = 100 * alignment.depth / alignment.rows
    yield "depth", _scale("depth", meaning, shares, {0: _LOWEST, 100: theme.colours.muted}, "%")


def _tolerance(effects: MutationEffects) -> Strip:
    low, middle, high = np.nanquantile(effects.means, [0.03, 0.5, 0.97])
    meaning = "The mean score of the residue's 19 substitutions. Higher is better tolerated"
    strip = _scale("tolerance", meaning, effects.means, {low: RED, middle: _LOWEST, high: "#1f5fd0"})
    key = [(RED, "low"), (_LOWEST, "middling"), ("#1f5fd0", "high")]
    return strip._replace(key=key, short_key=key, text_at=Track("", effects.means.round(2).astype(float)).text_at)


def _confidence(structure: MappedChain) -> Strip:
    title = "confidence" if structure.structure.is_folded_here else "pLDDT"
    return _scale(title, "How sure the model in 3D is, from 0 to 100", structure.confidence, _BY_CONFIDENCE)


def _secondary(structure: MappedChain) -> Strip:
    indices = np.select([structure.secondary == "H", structure.secondary == "E"], [0, 1], -1)
    return _classes(
        "secondary", "The helices and strands of the structure in 3D", indices, ["helix", "strand"], [PINK, VIOLET]
    )


def _support(support: Support) -> Strip:
    """It is blue by support, red where suspect, and beige where the prediction cannot tell."""
    values = np.where(support.judgements == ABSENT, np.nan, support.values)
    strip = _scale("support", "How well the prediction bears out the structure in 3D", values, _BY_SUPPORT)
    strip.colours[support.judgements == SUSPECT, :3] = rgb(RED)
    strip.colours[np.isin(support.judgements, [CANNOT_TELL, DISORDERED]), :3] = rgb(_UNJUDGED)
    key = [
        (_BY_SUPPORT[70], "support 70"),
        (_BY_SUPPORT[30], "support 30"),
        (RED, "suspect"),
        (_UNJUDGED, "cannot tell"),
    ]

    def text_at(position: int) -> str:
        if support.judgements[position] == DISORDERED:
            return JUDGEMENTS[DISORDERED]
        return strip.text_at(position) and f"{strip.text_at(position)}, {JUDGEMENTS[support.judgements[position]]}"

    return strip._replace(key=key, text_at=text_at, is_scale=False, short_key=())


def tracks(workspace: Workspace) -> dict[str, Strip]:
    """Returns every track by the name that the display knows it by. Confidence and support are of the structure in 3D.

    A model that was folded here has no support track, since it was made to fit the prediction.
    """
    analysis = workspace.analysis
    structure = workspace.structure
    assert analysis is not None
    record = analysis.record
    target = record.target
    found = {}
    if target.is_complex:
        chains = chain_indices(target.chain_starts, np.arange(len(target)))
        found["chain"] = _series("chain", "The chain", chains, [chain.name for chain in target.chains])
    if len(domains := workspace.domains) > len(target.chains):
        indices = np.select([domain.residues for domain in domains], range(len(domains)), -1)
        numbers = [str(number) for number in range(1, len(domains) + 1)]
        found["domain"] = _series("domain", "The predicted domain. Click to focus on it", indices, numbers)
    if analysis.local:
        found.update(_of_prediction(analysis.local))
    if workspace.prediction and workspace.prediction.binds_itself and not target.is_complex:
        found["copies"] = _between_copies(workspace.prediction)
    if record.homologs and record.homologs.alignment.rows > 1:
        found.update(_of_alignment(record.homologs.alignment))
    if effects := workspace.effects:
        found["tolerance"] = _tolerance(effects)
    if structure and not structure.structure.is_folded_here:
        found["secondary"] = _secondary(structure)
    if structure and structure.structure.role == Role.PREDICTED:
        found["confidence"] = _confidence(structure)
    if structure and not structure.structure.is_folded_here and (validation := workspace.validation):
        found["support"] = _support(validation.support)
    return found | {track_key(track.name): _own(track) for track in record.tracks}


def track_key(name: str) -> str:
    """Returns what the display calls one of the user's own tracks."""
    return f"track:{name}"
