"""The line under the contact map, about the pair that the pointer is on."""

import numpy as np

from contactscope.gui.state.workspace import Workspace
from contactscope.gui.views.names import structure_titles
from contactscope.model.contact_map import COPIES
from contactscope.model.distogram import CENTRES
from contactscope.reports.verdicts import VERDICTS


def describe_cell(workspace: Workspace, row: int, column: int) -> str:
    """Returns the two residues, their prediction, and their distance in each structure that is on view."""
    analysis = workspace.analysis
    shown = workspace.structure
    assert analysis is not None
    i, j = sorted((row, column))
    parts = [f"{workspace.residue_name(i)} – {workspace.residue_name(j)}"]
    if shown and workspace.display.style == "error" and shown.aligned_error is not None:
        parts += [f"aligned error {shown.aligned_error[row, column]:.1f} Å"] if shown.resolved[[i, j]].all() else []
        return "  ·  ".join(parts)
    below = workspace.predictions.get(workspace.display.lower) if row > column else None
    range_name = workspace.display.range
    if prediction := below or workspace.prediction:
        contacts = prediction.listed_in(range_name)
        scores = contacts.scores[(contacts.pairs[:, 0] == i) & (contacts.pairs[:, 1] == j)]
        parts += [f"{'probability' if contacts.calibrated else 'score'} {score:.2f}" for score in scores]
        if contacts.distogram:
            parts.append(f"predicted {contacts.distogram.probabilities[i, j] @ CENTRES:.1f} Å")
        if contacts is prediction and (workspace.likely_between_copies(prediction) == [i, j]).all(1).any():
            parts.append(f"between copies {prediction.between_copies.matrix()[i, j]:.2f}")
    titles = structure_titles(analysis)
    for structure in workspace.structures_on_view():
        is_native = structure.structure is analysis.record.native
        if np.isfinite(distance := analysis.distances(structure, range_name)[i, j]):
            parts.append(f"{'native' if is_native else titles[structure.structure]} {distance:.1f} Å")
        if (count := structure.structure.model_count) > 1 and range_name != COPIES:
            parts.append(f"in contact in {structure.frequencies[i, j] * count:,.0f} of {count:,} models")
        if is_native and analysis.classifier and (workspace.shown_pairs() == [i, j]).all(1).any():
            parts.append(VERDICTS[analysis.classifier.verdicts(np.array([[i, j]]), range_name)[0]])
    return "  ·  ".join(parts)
