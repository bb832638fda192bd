"""What the table of pairs lists: the prediction, the partners of found residues, or what two structures differ in."""

from functools import partial
from typing import NamedTuple

import numpy as np

from contactscope.gui.state.workspace import MODEL, NO_PAIRS, Workspace
from contactscope.gui.theme import GREY, RED, theme
from contactscope.gui.views.map.layers import pairs_of
from contactscope.gui.views.names import structure_titles
from contactscope.gui.views.tables.array_table import Column, decimals
from contactscope.model.contact_map import COPIES, ContactMap
from contactscope.model.distogram import CONTACT_BINS
from contactscope.model.geometry import CONTACT_DISTANCE
from contactscope.model.mapped_chain import MappedChain
from contactscope.reports.analysis import Analysis
from contactscope.reports.conformations import are_among, likely_pairs, unique_contacts
from contactscope.reports.verdicts import VERDICTS

_MOST_ROWS = 15_000


class Listing(NamedTuple):
    """The table's pairs, (count, 2), and its columns after the two residues."""

    pairs: np.ndarray
    columns: list[Column]


def _score_column(prediction: ContactMap, scores: np.ndarray) -> Column:
    title, meaning = ("Prob.", "Probability of contact") if prediction.calibrated else ("Score", "Score")
    return Column(title, scores, decimals(2), heading=f"{meaning} by {prediction.title or prediction.method}")


def _distances(title: str, distances: np.ndarray, heading: str) -> Column:
    return Column(title, distances, decimals(1), heading=heading, exported=partial(round, ndigits=2))


def _distance_column(title: str, structure: MappedChain, pairs: np.ndarray) -> Column:
    return _distances(title, structure.distances[*pairs.T], f"Cβ–Cβ distance in {structure.structure.name}, Å")


def _distance_to_copies(analysis: Analysis, structure: MappedChain, pairs: np.ndarray) -> Column:
    distances = np.nan_to_num(analysis.distances(structure, COPIES)[*pairs.T], nan=np.nan, posinf=np.nan)
    return _distances("Å", distances, f"Cβ–Cβ distance to the nearest copy in {structure.structure.name}, Å")


def _scores_of(prediction: ContactMap | None, pairs: np.ndarray) -> np.ndarray:
    """Returns (count,) for any pairs; NaN where there is none. A distogram also has those close in the sequence."""
    if prediction is None:
        return np.full(len(pairs), np.nan)
    if prediction.distogram:
        return prediction.distogram.probabilities[*pairs.T][:, :CONTACT_BINS].sum(1, dtype=np.float32)
    is_listed = are_among(np.sort(pairs, 1), prediction.pairs)
    return np.where(is_listed, prediction.matrix()[*pairs.T], np.nan)


def _distance_columns(analysis: Analysis, structures: list[MappedChain], pairs: np.ndarray) -> list[Column]:
    titles = structure_titles(analysis)
    columns = []
    for structure in structures:
        title = "native" if structure.structure is analysis.record.native else titles[structure.structure][:7]
        columns.append(_distance_column(title if len(structures) > 1 else "Å", structure, pairs))
    return columns


def _predicted(workspace: Workspace, analysis: Analysis, prediction: ContactMap) -> Listing:
    ranks = workspace.shown_ranks(prediction)
    range_name = workspace.display.range
    listed = prediction.listed_in(range_name)
    pairs = listed.pairs[ranks]
    columns = [_score_column(listed, listed.scores[ranks])]
    if (below := workspace.predictions.get(workspace.display.lower)) and below is not prediction:
        columns.append(_score_column(below, _scores_of(below.listed_in(range_name), pairs))._replace(title="Below"))
    structures = workspace.structures_on_view()[:1]
    if range_name == COPIES:
        columns += [_distance_to_copies(analysis, structure, pairs) for structure in structures]
    else:
        columns += _distance_columns(analysis, structures, pairs)
    if analysis.classifier:
        verdicts = analysis.classifier.verdicts(pairs, range_name)
        columns.append(Column("Verdict", verdicts, VERDICTS.__getitem__, colour=theme.verdicts.__getitem__))
    return Listing(pairs, columns)


def _by_score(workspace: Workspace, pairs: np.ndarray) -> tuple[np.ndarray, list[Column]]:
    """Returns the pairs, the likeliest first, and the column of their scores if there is a prediction."""
    scores = _scores_of(workspace.prediction, pairs)
    order = np.argsort(-scores, kind="stable")[:_MOST_ROWS]
    return pairs[order], [_score_column(workspace.prediction, scores[order])] if workspace.prediction else []


def _partners(workspace: Workspace, analysis: Analysis) -> Listing:
    pairs, columns = _by_score(workspace, workspace.found_pairs())
    structures = workspace.structures_on_view()
    columns += _distance_columns(analysis, structures, pairs)
    loaded = [structure for structure in structures if not structure.structure.is_folded_here]
    if workspace.prediction and loaded:
        is_observed = np.any([structure.distances[*pairs.T] < CONTACT_DISTANCE for structure in loaded], axis=0)
        predicted = np.concatenate([likely_pairs(workspace.prediction), workspace.shown_pairs()])
        is_predicted = (
            are_among(np.sort(pairs, 1), predicted) | (columns[0].values >= 0.5) & workspace.prediction.calibrated
        )
        kinds = np.select([is_observed & is_predicted, is_observed], [0, 1], 2)
        names = ("both", "observed", "predicted")
        colours = (theme.colours.blue, GREY, RED)
        columns.append(
            Column("Found", kinds, names.__getitem__, colour=colours.__getitem__, heading="Predicted or observed")
        )
    return Listing(pairs, columns)


def _differences(workspace: Workspace, analysis: Analysis, upper: MappedChain, lower: MappedChain) -> Listing:
    starts = analysis.record.target.chain_starts
    pairs = np.concatenate([unique_contacts(upper, lower, starts), unique_contacts(lower, upper, starts)])
    pairs, columns = _by_score(workspace, pairs[workspace.is_in_range(*pairs.T) & analysis.domain[pairs].all(1)])
    is_upper = upper.distances[*pairs.T] < CONTACT_DISTANCE
    titles = structure_titles(analysis)
    columns += [_distance_column("Å above", upper, pairs), _distance_column("Å below", lower, pairs)]
    names = np.where(is_upper, titles[upper.structure], titles[lower.structure]).astype(object)
    return Listing(pairs, [*columns, Column("Only in", names, heading="In contact only in")])


def _observed(workspace: Workspace, structure: MappedChain) -> Listing:
    """Lists a structure's contacts; an ensemble's by their frequency."""
    pairs = pairs_of(workspace, MODEL)
    columns = []
    if structure.structure.model_count > 1:
        pairs = pairs[np.argsort(-structure.frequencies[*pairs.T], kind="stable")]
        frequencies = structure.frequencies[*pairs.T]
        columns.append(Column("Frequency", frequencies, decimals(2), heading="Share of the models in contact"))
    return Listing(pairs, [_distance_column("Å", structure, pairs), *columns])


def listing(workspace: Workspace) -> Listing:
    """Returns what the table shows now."""
    analysis = workspace.analysis
    assert analysis is not None
    if len(workspace.found):
        return _partners(workspace, analysis)
    if conformations := workspace.conformations:
        return _differences(workspace, analysis, *conformations)
    if workspace.prediction:
        return _predicted(workspace, analysis, workspace.prediction)
    return _observed(workspace, workspace.structure) if workspace.structure else Listing(NO_PAIRS, [])
