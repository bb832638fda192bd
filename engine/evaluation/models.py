"""TM-score, GDT-TS, RMSD and lDDT of a model, on CA atoms."""

from dataclasses import dataclass

import numpy as np

from contactscope.evaluation.dockq import DockingScores
from contactscope.model.geometry import CA, lddt, superpose, tm_scale
from contactscope.model.target import MAX_LENGTH
from contactscope.runtime.errors import InputError

FEWEST_COMMON_RESIDUES = 4
_SEEDS_A_SIZE = 150


@dataclass(frozen=True, eq=False)
class ModelScores:
    """How close a model is to the native structure. RMSD is in ångströms; the others run from 0 to 1."""

    tm_score: float
    gdt_ts: float
    rmsd: float
    lddt: float
    rotation: np.ndarray
    shift: np.ndarray
    """`model @ rotation + shift` is the superposition with that TM-score."""
    docking: DockingScores | None = None
    """For a complex."""

    def summary(self) -> dict[str, float]:
        """Returns the scores by name, to four decimals."""
        scores = {name: getattr(self, name) for name in ("tm_score", "gdt_ts", "rmsd", "lddt")}
        return {
            name: round(value, 4) for name, value in (scores | (self.docking._asdict() if self.docking else {})).items()
        }


def _seeds(count: int) -> np.ndarray:
    """Returns (seeds, count) masks: runs of the whole length, a half, a quarter and so on."""
    index = np.arange(count)
    sizes = sorted({max(min(4, count), count >> level) for level in range(7)})
    seeds_a_size = min(_SEEDS_A_SIZE, _SEEDS_A_SIZE * MAX_LENGTH // count)
    starts = [(size, np.unique(np.linspace(0, count - size, seeds_a_size).astype(int))[:, None]) for size in sizes]
    return np.concatenate([(index >= start) & (index < start + size) for size, start in starts])


def _deviations(moving: np.ndarray, fixed: np.ndarray, rotations: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """Returns (fits, n) how far each of (n, 3) moved points lies from its fixed one."""
    squares = np.zeros((len(rotations), len(moving)))
    for axis in range(3):
        squares += (rotations[..., axis] @ moving.T + shifts[..., axis] - fixed[:, axis]) ** 2
    return np.sqrt(squares)


def score_model(model: np.ndarray, native: np.ndarray) -> ModelScores:
    """Returns the scores of a backbone against another. Both are (L, 5, 3), NaN where absent.

    TM-score, GDT-TS and lDDT are per native residue (Zhang & Skolnick 2004), so what the model lacks counts against it.
    """
    in_native = np.isfinite(native[:, CA, 0])
    both = in_native & np.isfinite(model[:, CA, 0])
    if both.sum() < FEWEST_COMMON_RESIDUES:
        raise InputError("The model and the native structure have fewer than four residues in common.")
    moving = model[both, CA].astype(float)
    fixed = native[both, CA]
    length = int(in_native.sum())
    scale = tm_scale(length)

    best = (-1.0, np.eye(3), np.zeros(3))
    within = np.zeros(4)
    weights = _seeds(len(moving)).astype(float)
    for step in range(10):
        rotation, shift = superpose(moving, fixed, weights)
        distance = _deviations(moving, fixed, rotation, shift)
        closeness = 1 / (1 + (distance / scale) ** 2)
        order = np.argsort(-closeness.sum(1))
        best = max(
            best, (closeness[order[0]].sum() / length, rotation[order[0]], shift[order[0]]), key=lambda fit: fit[0]
        )
        within = np.maximum(within, [(distance <= bound).sum(1).max() for bound in (1, 2, 4, 8)])
        # Reweighting climbs the TM-score; hard cut-offs look for the best superposition at each GDT bound.
        cut = [(distance[order[:20]] <= bound) + 1e-6 for bound in (1.2, 2.2, 4.2, 8.2)]
        weights = np.concatenate([closeness[order[: 60 if step else 300]] ** 2, *cut])
    rotation, shift = superpose(moving, fixed, np.ones(len(moving)))
    rmsd = np.sqrt(((moving @ rotation + shift - fixed) ** 2).sum(1).mean())
    mean_lddt = lddt(model[in_native, CA].astype(float), native[in_native, CA]).mean()
    return ModelScores(float(best[0]), float(within.mean() / length), float(rmsd), float(mean_lddt), *best[1:])
