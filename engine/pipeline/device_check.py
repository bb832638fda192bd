"""Runs all that a GPU computes on a small fixed protein, there and in float32 on the CPU, and compares the two."""

from contextlib import nullcontext

import numpy as np
import torch

from contactscope.coevolution.statistics import Statistics
from contactscope.model.alphabet import STATES
from contactscope.model.methods import COEVOLUTION, METHODS
from contactscope.predictors.fusion.alignment_features import WeightedRows, pair_features, single_features
from contactscope.predictors.fusion.dense import float_dense
from contactscope.predictors.fusion.esm import TOKENS, Encoder, Layer
from contactscope.predictors.fusion.esm_features import ATTENTION_CHANNELS, AttentionProjection, esm_features
from contactscope.predictors.fusion.inference import load_network, quickest_precision
from contactscope.predictors.fusion.network import Features
from contactscope.runtime.devices import CPU, float_precision
from contactscope.runtime.job import Job
from contactscope.runtime.self_checks import disagreement

_TOLERANCE = 0.05  # bfloat16 moves a result by about 0.01
_ROWS = 300
_LENGTH = 48  # enough states for the covariance to be worked on in several blocks
_WIDTH = 128
_HEADS = 2


def _hairpin_family() -> np.ndarray:
    """Returns (rows, L) codes, in which each column of the first half varies with its mirror in the second."""
    rng = np.random.default_rng(0)
    codes = np.tile(rng.integers(STATES - 1, size=_LENGTH), (_ROWS, 1))
    changes = rng.integers(STATES, size=(_ROWS, _LENGTH // 2))
    divergence = np.linspace(0, 0.9, _ROWS)[:, None]
    is_changed = rng.random(codes.shape) < divergence
    return np.where(is_changed, np.hstack([changes, changes[:, ::-1]]), codes).astype(np.uint8)


def _attention(device: torch.device, precision: torch.dtype) -> np.ndarray:
    """Returns the (L, L, channels) features from one layer of ESM-2's design, with fixed random weights."""
    generator = torch.Generator().manual_seed(0)

    def random(*shape: int) -> torch.Tensor:
        return torch.randn(shape, generator=generator).to(device)

    shapes = [(3 * _WIDTH, _WIDTH), (_WIDTH, _WIDTH), (4 * _WIDTH, _WIDTH), (_WIDTH, 4 * _WIDTH)]
    weights = [random(outputs, inputs) / inputs**0.5 for outputs, inputs in shapes]
    layer = Layer(*(float_dense(weight.to(precision), random(len(weight))) for weight in weights))
    embedding = random(max(TOKENS.values()) + 1, _WIDTH)
    encoder = Encoder(embedding, (random(_WIDTH), random(_WIDTH)), _HEADS, layers=2, layer=lambda _: layer)
    projection = AttentionProjection(random(2, ATTENTION_CHANNELS, _HEADS), random(ATTENTION_CHANNELS) / 100)
    (features,) = esm_features(encoder, projection, ["".join(TOKENS) * 2], Job())
    return features.attention.cpu().numpy()


@torch.no_grad()
def _results(device: torch.device, is_exact: bool) -> dict[str, np.ndarray]:
    """Returns each stage's output, by name. Unless `is_exact`, the networks run in the device's usual precision."""
    codes = _hairpin_family()
    statistics = Statistics.of(codes, Job(), device=device)
    weights = statistics.weights["ccmpred"]
    rows = WeightedRows(codes, weights, device)
    features = Features(torch.arange(_LENGTH), single_features(rows), pair_features(rows, Job()))
    with nullcontext() if is_exact else quickest_precision(device):
        output = load_network(device)(features.as_batch(device), Job())
    results = {
        "the sequences' weighting": weights,
        "the alignment's covariance": features.pair.cpu().numpy(),
        "ESM-2's attention": _attention(device, torch.float32 if is_exact else float_precision(device)),
        "fusion's prediction": output.distance.float().softmax(-1).cpu().numpy(),
    }
    for method in METHODS.values():
        if method.group == COEVOLUTION:
            results[method.name] = np.triu(method.load()(statistics, device, Job()).matrix, 1)
    return results


def first_disagreement(device: torch.device) -> str:
    """Returns the first stage in which the device differs from the CPU, and by how much; or nothing."""
    expected = _results(CPU, is_exact=True)
    found = _results(device, is_exact=False)
    faults = (disagreement(name, found[name], expected[name], _TOLERANCE) for name in expected)
    return next(filter(None, faults), "")
