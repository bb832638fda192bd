"""Which chains, crops and alignments each network is trained on."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from lab.chains import family_weights
from lab.fusion_cache import Example, load_alignment

_CROP_MULTIPLE = 8  # crops come in few sizes, so that oneDNN reuses its kernels
_MIN_GAP = 16  # between the two stretches of a crop
_CONTIGUOUS_PROBABILITY = 0.6


class Variant(Enum):
    """How much of its alignment an example is shown with."""

    WHOLE = auto()
    SUBSAMPLE = auto()
    QUERY_ONLY = auto()


class Phase(NamedTuple):
    """The size of the crops and of the steps, for a part of the training."""

    crop_length: int
    pairs_per_step: int


class Recipe(NamedTuple):
    """How one network is trained."""

    start_from: str
    """The network whose weights it begins with; empty for random weights."""
    learning_rate: float
    depth_power: float
    """Deep alignments are scarce, so chains are drawn in proportion to this power of their M_eff."""
    variant_probabilities: tuple[float, float, float]
    """In the order of `Variant`."""
    early: Phase
    late: Phase
    late_from: float
    """The share of the training at which `late` takes over."""


RECIPES = {
    "fusion-offline": Recipe(
        start_from="",
        learning_rate=3e-3,
        depth_power=0.5,
        variant_probabilities=(0.8, 0.17, 0.03),
        early=Phase(crop_length=128, pairs_per_step=30_000),
        late=Phase(crop_length=208, pairs_per_step=30_000),
        late_from=0.75,
    ),
    "fusion": Recipe(
        start_from="fusion-offline",
        learning_rate=3e-3,
        depth_power=0.15,
        variant_probabilities=(0.7, 0.2, 0.1),
        early=Phase(crop_length=128, pairs_per_step=30_000),
        late=Phase(crop_length=208, pairs_per_step=30_000),
        late_from=0.75,
    ),
    "fusion-large": Recipe(
        start_from="fusion",
        learning_rate=2.5e-3,
        depth_power=0,
        variant_probabilities=(0.68, 0.14, 0.18),
        early=Phase(crop_length=128, pairs_per_step=60_000),
        late=Phase(crop_length=176, pairs_per_step=82_500),
        late_from=0.7,
    ),
}


class Draw(NamedTuple):
    """One input to the network."""

    example: Example
    crop: np.ndarray
    """Positions within the example."""
    variant: Variant


def _crop(length: int, size: int, rng: np.random.Generator) -> np.ndarray:
    """Returns up to `size` positions: one stretch, or two with a gap between, so that distant pairs are seen too."""
    size = min(size, length // _CROP_MULTIPLE * _CROP_MULTIPLE)
    offsets = np.arange(size)
    first, second = np.sort(rng.integers(length - size + 1, size=2))
    if second - first < _MIN_GAP or rng.random() < _CONTIGUOUS_PROBABILITY:
        return offsets + rng.choice([first, second])
    return offsets + np.where(offsets < size // 2, first, second)


def sampling_probabilities(train: list[Example], recipe: Recipe) -> np.ndarray:
    """Returns each example's probability of being drawn, from its family's size, its length and its M_eff."""
    effective_rows = np.array([load_alignment(example).effective_rows for example in train])
    lengths = np.array([len(example) for example in train])
    weights = family_weights([example.chain for example in train]) * lengths**0.5
    weights *= (effective_rows + 5).clip(max=1000) ** recipe.depth_power
    return weights / weights.sum()


def step_draws(
    train: list[Example], probabilities: np.ndarray, recipe: Recipe, progress: float, rng: np.random.Generator
) -> list[Draw]:
    """Returns the crops of one step, largest first. `progress` is the share of the training that is done."""
    phase = recipe.early if progress < recipe.late_from else recipe.late
    draws: list[Draw] = []
    while sum(len(draw.crop) ** 2 for draw in draws) < phase.pairs_per_step:
        example = train[rng.choice(len(train), p=probabilities)]
        variant = list(Variant)[rng.choice(len(Variant), p=recipe.variant_probabilities)]
        draws.append(Draw(example, _crop(len(example), phase.crop_length, rng), variant))
    return sorted(draws, key=lambda draw: -len(draw.crop))
