"""The predicted effects of a protein's mutations: as tables, against a measured scan, and in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from contactscope.formats.tables import as_number
from contactscope.model.alignment import Alignment
from contactscope.model.alphabet import AMINO_ACIDS, GAP, encode
from contactscope.model.distogram import CONTACT_BINS
from contactscope.model.mutants import Change, Mutant, Scan, mutant_name, parse_mutant, scores_of
from contactscope.model.record import Record
from contactscope.model.target import Target

CAVEAT = "The scores rank how well changes are tolerated. They are not a ΔΔG, and not for clinical use."
_CONSERVED, _VARIABLE = 0.7, 0.3  # the share of the homologs that have the wild type
_BURIED, _EXPOSED = 0.15, 0.4  # relative accessibility
_FEWEST_ROWS = 10
_MOST_PARTNERS = 6
_FEWEST_MEASURED = 5


@dataclass(frozen=True, eq=False)
class MutationEffects:
    """How well each substitution is tolerated, by one of a protein's predictions. 0 is as well as the wild type."""

    protein: Record
    method: str

    @property
    def target(self) -> Target:
        """The protein's residues and their numbers."""
        return self.protein.target

    @property
    def scores(self) -> np.ndarray:
        """(L, 20) in the order ARNDCQEGHILKMFPSTWYV. NaN at an unknown residue."""
        scores = self.protein.predictions[self.method].mutations
        assert scores is not None
        return scores

    @cached_property
    def _is_change(self) -> np.ndarray:
        return (encode(self.target.sequence)[:, None] != np.arange(GAP)) & np.isfinite(self.scores)

    @cached_property
    def changes(self) -> np.ndarray:
        """(count, 2) the position and the new code of every substitution."""
        return np.argwhere(self._is_change)

    @cached_property
    def means(self) -> np.ndarray:
        """(L,) over each position's 19 substitutions."""
        return self.scores.sum(1) / (GAP - 1)

    @cached_property
    def _ascending(self) -> np.ndarray:
        return np.sort(self.scores[self._is_change])

    def ranks(self, scores: np.ndarray) -> np.ndarray:
        """Returns, for each score, the percentage of the protein's single substitutions that are less tolerated."""
        return 100 * np.searchsorted(self._ascending, scores) / len(self._ascending)

    def score(self, mutant: str) -> float:
        """Returns the score of a mutant such as "D10N" or "D10N,K12E"."""
        return float(scores_of([parse_mutant(mutant, self.target)], self.scores)[0])

    def table(self) -> dict[str, np.ndarray]:
        """Returns the columns for all single substitutions: `mutant`, `score`, `rank`, and the mutant's parts."""
        target = self.target
        positions, codes = self.changes.T
        scores = self.scores[positions, codes]
        residues = np.array([target.residue_name(position) for position in range(len(target))], object)
        letters = np.array(list(AMINO_ACIDS), object)
        return {
            "mutant": residues[positions] + letters[codes],
            "score": scores.astype(float).round(3),
            "rank": self.ranks(scores).round(1),
            "chain": np.array([target.chain_at(position).name for position in range(len(target))])[positions],
            "position": np.array(list(map(as_number, target.numbering)), object)[positions],
            "wild_type": np.array(list(target.sequence))[positions],
            "substitute": letters[codes],
        }

    def scan_table(self, scan: Scan) -> dict[str, np.ndarray]:
        """Returns `mutant`, `score` and `rank` for the listed mutants, and `measured` if anything was."""
        scores = scores_of(scan.mutants, self.scores)
        names = np.array([mutant_name(mutant, self.target) for mutant in scan.mutants], object)
        table = {"mutant": names, "score": scores.round(3), "rank": self.ranks(scores).round(1)}
        return table | {"measured": scan.values} if np.isfinite(scan.values).any() else table

    def correlation(self, scan: Scan) -> float | None:
        """Returns Spearman's correlation with the measured values. None if too few are measured, or all alike."""
        from scipy.stats import spearmanr  # slow to import

        is_measured = np.isfinite(scan.values)
        scores, values = scores_of(scan.mutants, self.scores)[is_measured], scan.values[is_measured]
        if len(values) < _FEWEST_MEASURED or not np.ptp(values) or not np.ptp(scores):
            return None
        return float(spearmanr(scores, values).statistic)

    def describe_scan(self, scan: Scan) -> str:
        """Returns a sentence on how well the scan agrees with the prediction."""
        if (correlation := self.correlation(scan)) is None:
            return f"{scan.name} has too few measured values for a correlation."
        sign = " It is negative, as it should be if a high value means harm." if correlation < 0 else ""
        count = np.isfinite(scan.values).sum()
        return f"{scan.name}: Spearman's correlation is {correlation:.2f}, over {count:,} mutants.{sign}"

    def _reasons(self, change: Change) -> str:
        position = change.position
        prediction = self.protein.predictions[self.method]
        facts = _in_homologs(self.protein.homologs.alignment, change) if self.protein.homologs else []
        if prediction.local:
            accessibility = prediction.local.accessibility[position]
            burial = "buried" if accessibility < _BURIED else "exposed" if accessibility > _EXPOSED else "half buried"
            facts.append(burial + {"H": " in a helix", "E": " in a strand", "C": ""}[prediction.local.states[position]])
        if prediction.distogram:
            chances = prediction.distogram.probabilities[position, :, :CONTACT_BINS].sum(1, dtype=np.float32)
            chances[max(0, position - 2) : position + 3] = 0
            partners = np.sort([other for other in np.argsort(-chances)[:_MOST_PARTNERS] if chances[other] >= 0.5])
            facts += [f"touches {', '.join(map(self.target.residue_name, partners))}"] if len(partners) else []
        return f"{self.target.residue_name(position)}: {'; '.join(facts)}."

    def describe(self, mutant: Mutant) -> str:
        """Returns a mutant's score, its rank within the protein, and what is known of its residues."""
        (score,) = scores_of([mutant], self.scores)
        rank = float(self.ranks(score))
        side, share = ("better", rank) if rank >= 50 else ("less well", 100 - rank)
        standing = f"{side} tolerated than {min(share, 99):.0f}% of this protein's single changes"
        return " ".join(
            [f"{mutant_name(mutant, self.target)} scores {score:.2f}, {standing}.", *map(self._reasons, mutant)]
        )

    def __repr__(self) -> str:
        return f"<MutationEffects of {self.target.id} by {self.method}: {len(self.changes):,} substitutions>"


def _in_homologs(alignment: Alignment, change: Change) -> list[str]:
    column = alignment.codes[1:, change.position]
    column = column[column != GAP]
    if len(column) < _FEWEST_ROWS:
        return ["too few homologs to tell if it is conserved"]
    kept, changed = ((column == code).mean() for code in (alignment.codes[0, change.position], change.code))
    word = "conserved" if kept >= _CONSERVED else "variable" if kept < _VARIABLE else "partly conserved"
    others = "none" if not changed else "under 1%" if changed < 0.01 else f"{changed:.0%}"
    return [f"{word} ({kept:.0%} of the homologs keep it, {others} have {AMINO_ACIDS[change.code]})"]


def effects_of(protein: Record, preferred: Sequence[str] = ()) -> MutationEffects | None:
    """Returns those of a preferred prediction, or else of the best one that has scored mutations."""
    able = [name for name, prediction in protein.predictions.items() if prediction.mutations is not None]
    return (
        MutationEffects(protein, min(able, key=lambda name: (name not in preferred, name != "fusion")))
        if able
        else None
    )
