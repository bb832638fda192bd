"""The networks' residual blocks. A sequence is (L, channels), and its pairs are (L, L, channels)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def _convolve(layer: nn.Module, pair: Tensor) -> Tensor:
    """Apply a 2D layer to (L, L, channels) without leaving the channels-last layout."""
    return layer(pair[None].permute(0, 3, 1, 2)).permute(0, 2, 3, 1).squeeze(0)


def silent(layer: nn.Linear) -> nn.Linear:
    """A layer that adds nothing until it has been trained."""
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


def normalised(state: Tensor) -> Tensor:
    return F.layer_norm(state, state.shape[-1:])


class SequenceBlock(nn.Module):
    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.mix = nn.Conv1d(width, width, 5, padding="same", dilation=dilation)
        self.out = nn.Sequential(nn.ReLU(), nn.Dropout(0.15), silent(nn.Linear(width, width)))

    def forward(self, single: Tensor) -> Tensor:
        return single + self.out(self.mix(normalised(single).T).T)


class PairBlock(nn.Module):
    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.mix = nn.Conv2d(width, width, 3, padding=dilation, dilation=dilation)
        self.out = silent(nn.Linear(width, width))

    def forward(self, pair: Tensor) -> Tensor:
        return pair + self.out(_convolve(self.mix, normalised(pair)).relu())


class Triangle(nn.Module):
    """Updates (i, j) from (i, k) and (j, k) over all k. Rectified factors let distant k add nothing, at any length."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.factors = nn.Linear(width, 2 * hidden)
        self.out = silent(nn.Linear(hidden, width))

    def forward(self, pair: Tensor) -> Tensor:
        length = len(pair)
        flat = normalised(pair).flatten(0, 1)
        factors = torch.addmm(self.factors.bias[:, None] - 0.5, self.factors.weight, flat.T).relu()
        left, right = factors.view(2, -1, length, length)
        paths = (left @ right.mT).flatten(1).T.contiguous()
        return pair + self.out(normalised(paths)).view_as(pair)


class _Rivals(nn.Module):
    """Shows (i, j) its mirror image, and the strongest signals of its row and column: a residue has few partners."""

    def __init__(self, width: int, hidden: int = 32) -> None:
        super().__init__()
        self.signals = nn.Linear(width, 2 * hidden)
        self.spread = nn.Linear(2 * hidden, 2 * hidden)
        self.out = silent(nn.Linear(hidden, width))

    def forward(self, pair: Tensor) -> Tensor:
        own, mirrored = self.signals(normalised(pair)).chunk(2, -1)
        both = own + mirrored.transpose(0, 1)
        strong = both.relu().square()
        row, column = self.spread(torch.cat([strong.sum(1), strong.sum(0)], 1).mul(0.1).log1p()).chunk(2, -1)
        return pair + self.out((both + row[:, None] + column).relu())


def halved(layer: nn.Conv2d, pair: Tensor) -> Tensor:
    return _convolve(layer, F.pad(pair, (0, 0, 0, 1, 0, 1)) if len(pair) % 2 else pair)


def doubled(layer: nn.Linear, pair: Tensor, length: int) -> Tensor:
    half = len(pair)
    cells = layer(normalised(pair)).view(half, half, 2, -1).transpose(1, 2)
    return cells.reshape(2 * half, 2 * half, -1)[:length, :length]


class Topology(nn.Module):
    """Halves the coarse pairs again, to where a cell spans a turn of a helix or most of a strand."""

    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.rivals = _Rivals(width)
        self.down = nn.Conv2d(width, inner, 2, stride=2)
        self.blocks = nn.Sequential()
        for dilation in (1, 2, 1):
            self.blocks.extend([PairBlock(inner, dilation), Triangle(inner, 48), _Rivals(inner, 64)])
        self.up = silent(nn.Linear(inner, 4 * width))

    def forward(self, pair: Tensor) -> Tensor:
        pair = self.rivals(pair)
        return pair + doubled(self.up, self.blocks(halved(self.down, normalised(pair))), len(pair))
