"""The network's residual blocks.

A single representation is (batch, L, channels) and a pair representation is (batch, L, L, channels). The names of the
layers are keys in the weights file.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from contactscope.predictors.fusion import winograd

_FACTOR_THRESHOLD = 0.5  # most of a triangle update's factors start at zero
_LEAST_VARIANCE = 1e-2  # of a pair's sums over triangles; fainter ones are not amplified


def zero_init(layer: nn.Linear) -> nn.Linear:
    """Returns the layer with zero weights and bias, so that an untrained residual block is the identity."""
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


def layer_norm(state: Tensor) -> Tensor:
    """Returns (..., channels) normalised over the channels, with no learned gain or shift."""
    return F.layer_norm(state, state.shape[-1:])


class SequenceBlock(nn.Module):
    """A convolution along the sequence."""

    def __init__(self, width: int, dilation: int = 1) -> None:
        super().__init__()
        self.mix = nn.Conv1d(width, width, 5, padding=2 * dilation, dilation=dilation)
        self.out = nn.Sequential(nn.GELU(), nn.Dropout(0.15), zero_init(nn.Linear(width, width)))

    def forward(self, single: Tensor) -> Tensor:
        return single + self.out(self.mix(layer_norm(single).mT).mT)


class Convolution(nn.Module):
    """Updates each pair from the 3 x 3 pairs around it."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mix = nn.Conv2d(width, width, 3, padding=1, bias=False)
        self.out = zero_init(nn.Linear(width, width, bias=False))

    def forward(self, pair: Tensor) -> Tensor:
        return self.out(F.gelu(self._mixed(layer_norm(pair)))).add_(pair)

    def _mixed(self, pair: Tensor) -> Tensor:
        if pair.is_cpu and not (torch.is_grad_enabled() or torch.is_autocast_enabled("cpu")):
            return winograd.convolve(pair, self.mix.weight)
        return self.mix(pair.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


class TriangleUpdate(nn.Module):
    """Updates pair (i, j) from the products of (i, k) and (j, k), and of (k, i) and (k, j), summed over all k.

    These are AlphaFold 2's triangle multiplicative updates, with a ReLU in place of the factors' gates. A distant k
    then adds exactly nothing, so the sum does not grow with the protein's length.
    """

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.factors = nn.Linear(width, 2 * hidden, bias=False)
        self.gate = nn.Linear(width, hidden, bias=False)
        self.out = zero_init(nn.Linear(hidden, width, bias=False))

    def forward(self, pair: Tensor) -> Tensor:
        length = pair.shape[1]
        channels_first = layer_norm(pair).flatten(0, 2).T  # for the batched products
        factors = (self.factors.weight @ channels_first).sub_(_FACTOR_THRESHOLD).relu_()
        from_i, from_j, to_i, to_j = factors.view(4, -1, length, length)
        sums = torch.cat([from_i @ from_j.mT, to_i.mT @ to_j]).view(self.gate.out_features, -1)
        sums = sums - sums.mean(0)
        sums = sums * (sums.square().mean(0) + _LEAST_VARIANCE).rsqrt()
        gated = sums * (self.gate.weight @ channels_first).sigmoid_()
        return self.out(gated.T).view_as(pair).add_(pair)


class RowColumnPooling(nn.Module):
    """Updates pair (i, j) from (j, i), and from the strongest signals in its row and its column.

    A residue has few contacts, so its candidate partners compete with each other.
    """

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.signals = nn.Linear(width, 2 * hidden, bias=False)
        self.spread = nn.Linear(2 * hidden, 2 * hidden)
        self.out = zero_init(nn.Linear(hidden, width, bias=False))

    def forward(self, pair: Tensor) -> Tensor:
        direct, transposed = self.signals(layer_norm(pair)).chunk(2, -1)
        signals = direct + transposed.transpose(1, 2)
        strength = signals.relu().square()
        pooled = torch.cat([strength.sum(2), strength.sum(1)], -1)
        row, column = self.spread(pooled.mul(0.1).log1p()).chunk(2, -1)
        return self.out((signals + row[:, :, None]).add_(column[:, None]).relu_()).add_(pair)


class PairBlock(nn.Module):
    """A convolution, a triangle update and, if it is given channels for that, pooling."""

    def __init__(self, width: int, pooled: int = 0) -> None:
        super().__init__()
        self.convolution = Convolution(width)
        self.triangles = TriangleUpdate(width, width // 2)
        self.pooling = RowColumnPooling(width, pooled) if pooled else nn.Identity()

    def forward(self, pair: Tensor) -> Tensor:
        return self.pooling(self.triangles(self.convolution(pair)))


class Downsample(nn.Module):
    """Maps each 2 x 2 pairs to one cell. An odd last row and column count twice."""

    def __init__(self, width: int, coarse_width: int) -> None:
        super().__init__()
        self.merge = nn.Linear(4 * width, coarse_width, bias=False)

    def forward(self, pair: Tensor) -> Tensor:
        if pair.shape[1] % 2:
            pair = F.pad(pair, (0, 0, 0, 1, 0, 1), "replicate")
        batch = len(pair)
        half = pair.shape[1] // 2
        cells = layer_norm(pair).reshape(batch, half, 2, half, -1).transpose(2, 3)
        return self.merge(cells.flatten(3))


class Upsample(nn.Module):
    """Maps each cell to 2 x 2 pairs."""

    def __init__(self, coarse_width: int, width: int) -> None:
        super().__init__()
        self.split = nn.Linear(coarse_width, 4 * width, bias=False)

    def forward(self, coarse: Tensor) -> Tensor:
        batch, half = coarse.shape[:2]
        cells = self.split(layer_norm(coarse)).view(batch, half, half, 2, -1)
        return cells.transpose(2, 3).reshape(batch, 2 * half, 2 * half, -1)
