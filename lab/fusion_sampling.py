"""Which chains, crops and alignments each network is trained on."""

from typing import NamedTuple

import numpy as np
import torch

from lab.chains import family_weights
from lab.fusion_cache import Example

_STRIDE = 8  # crops come in few sizes, so that oneDNN reuses its kernels


class Recipe(NamedTuple):
    start: str
    """The network whose weights it begins with, if any."""
    rate: float
    depth_power: float
    """Deep alignments are scarce, so chains come up by this power of their M_eff."""
    variant_odds: tuple[float, float, float]
    """Of the whole alignment, its subsample and the sequence alone."""
    early: tuple[int, int]
    """The crops' size, and the pairs in a step."""
    late: tuple[int, int]
    late_from: float
    """The share of the training at which `late` takes over."""


RECIPES = {
    "fusion-offline": Recipe("", 3e-3, 0.5, (0.8, 0.17, 0.03), (128, 30_000), (208, 30_000), 0.75),
    "fusion": Recipe("fusion-offline", 3e-3, 0.15, (0.7, 0.2, 0.1), (128, 30_000), (208, 30_000), 0.75),
    "fusion-large": Recipe("fusion", 2.5e-3, 0, (0.68, 0.14, 0.18), (128, 60_000), (176, 82_500), 0.7),
}


class Draw(NamedTuple):
    example: Example
    crop: np.ndarray
    variant: int | None
    """The whole alignment (0), its subsample (-1) or the sequence alone (None)."""


def _crop(length: int, size: int, rng: np.random.Generator) -> np.ndarray:
    """One stretch, or two with a gap between, so that distant pairs are seen too."""
    size = min(size, length // _STRIDE * _STRIDE)
    first, second = np.sort(rng.integers(length - size + 1, size=2))
    if second - first < 16 or rng.random() < 0.6:
        return np.arange(size) + rng.choice([first, second])
    return np.arange(size) + np.where(np.arange(size) < size // 2, first, second)


def sampling_odds(train: list[Example], recipe: Recipe) -> np.ndarray:
    effective = np.array([torch.load(each.file("alignment"), mmap=True)[0][2] for each in train])
    odds = family_weights([each.chain for each in train]) * np.array([len(each) for each in train]) ** 0.5
    odds *= (effective + 5).clip(max=1000) ** recipe.depth_power
    return odds / odds.sum()


def step_draws(
    train: list[Example], odds: np.ndarray, recipe: Recipe, share: float, rng: np.random.Generator
) -> list[Draw]:
    """The crops of a step at this share of the training, largest first."""
    size, pairs = recipe.early if share < recipe.late_from else recipe.late
    draws: list[Draw] = []
    while sum(len(draw.crop) ** 2 for draw in draws) < pairs:
        example, variant = train[rng.choice(len(train), p=odds)], (0, -1, None)[rng.choice(3, p=recipe.variant_odds)]
        draws.append(Draw(example, _crop(len(example), size, rng), variant))
    return sorted(draws, key=lambda draw: -len(draw.crop))
