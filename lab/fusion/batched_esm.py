"""ESM-2 for training: frozen, on many sequences of one length at once, with a projection that learns."""

from collections.abc import Iterable
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from contactscope.predictors.fusion.blocks import layer_norm
from contactscope.predictors.fusion.esm import UNMASKED_SCALE, rotation
from contactscope.predictors.fusion.esm_features import ATTENTION_CHANNELS, AttentionProjection, symmetrised
from contactscope.predictors.fusion.esm_weights import folded_weights, load_encoder
from contactscope.runtime.devices import CPU, float_precision
from contactscope.runtime.job import Job
from lab.fusion.readings import EXTRA_TOKENS, Readings

_MOST_TOKENS = 1024
_STANDARDISED_SEPARATION = 3  # nearer pairs would set the scale of every head
_LEAST_SPREAD = 3e-3


def _frozen_linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], len(weight), device="meta")
    layer.weight, layer.bias = nn.Parameter(weight, requires_grad=False), nn.Parameter(bias, requires_grad=False)
    return layer


class BatchedLayer(nn.Module):
    """One transformer layer."""

    def __init__(self, weights: list[tuple[Tensor, Tensor]], heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.attention_in, self.attention_out, self.feed_forward_in, self.feed_forward_out = (
            _frozen_linear(*weight) for weight in weights
        )

    def forward(self, state: Tensor, own: Tensor, opposite: Tensor, chains: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the next state, (sequences, tokens, width), and the symmetrised attention, (sequences, heads, L, L).

        `own` and `opposite` are the tokens' factors of the rotary encoding.
        """
        dtype = self.attention_in.weight.dtype
        by_head = self.attention_in(layer_norm(state).to(dtype)).unflatten(-1, (3, self.heads, -1))
        query, key, value = by_head.permute(2, 0, 3, 1, 4)
        width = self.attention_out.in_features // self.heads
        query, key = (each * own + each.roll(width // 2, -1) * opposite for each in (query, key))
        logits = (query * width**-0.5).to(dtype) @ key.to(dtype).mT
        is_apart = chains[:, None, :, None] != chains[:, None, None]
        attention = logits.masked_fill(is_apart, -torch.inf).softmax(-1)
        state = state + self.attention_out((attention @ value).transpose(1, 2).flatten(2))
        state = state + self.feed_forward_out(F.gelu(self.feed_forward_in(layer_norm(state).to(dtype))))
        return state, symmetrised(attention[..., :-EXTRA_TOKENS, :-EXTRA_TOKENS])


class BatchedEncoder(nn.Module):
    """The checkpoint in a folder. On a GPU it multiplies in float16, as it did when it was trained."""

    def __init__(self, folder: Path, device: torch.device) -> None:
        super().__init__()
        encoder = load_encoder(folder, CPU, torch.float32, folder, Job())
        dtype = torch.float32 if device.type == "cpu" else torch.float16
        self.heads = encoder.heads
        self.width = encoder.width
        self.embedding = (encoder.embedding * UNMASKED_SCALE).to(device)
        self.gain, self.shift = (each.to(device) for each in encoder.final_norm)
        self.rotation = rotation(_MOST_TOKENS, encoder.width // encoder.heads, device)
        self.attention_dtype = float_precision(device)
        self.layers = nn.ModuleList(
            BatchedLayer(folded_weights(folder / "model.safetensors", index, device), encoder.heads).to(dtype)
            for index in range(encoder.layers)
        )

    @torch.no_grad()
    def forward(self, readings: Readings) -> tuple[Tensor, Tensor]:
        """Returns the last hidden state, (sequences, L, width), and all attention, (sequences, all heads, L, L)."""
        count, length = readings.weights.shape
        own, opposite = (factors[readings.positions][:, None] for factors in self.rotation)
        state = self.embedding[readings.tokens]
        attention = state.new_empty(count, len(self.layers), self.heads, length, length, dtype=self.attention_dtype)
        for index, layer in enumerate(self.layers):
            state, attention[:, index] = layer(state, own, opposite, readings.chains)
        return F.layer_norm(state[:, :length], [self.width], self.gain, self.shift), attention.flatten(1, 2)


class LearnedProjection(nn.Module):
    """`AttentionProjection`, learned on standardised heads, since some are a hundred times as strong as others."""

    mean: Tensor
    spread: Tensor

    def __init__(self, layers: int, heads: int) -> None:
        super().__init__()
        self.layers = layers
        self.read_heads = nn.Linear(layers * heads, ATTENTION_CHANNELS)
        self.register_buffer("mean", torch.zeros(layers * heads))
        self.register_buffer("spread", torch.ones(layers * heads))

    def standardise(self, samples: Iterable[Tensor]) -> None:
        """Sets each head's mean and spread from samples of attention, each (sequences, all heads, L, L)."""
        moments = []
        for attention in samples:
            length = attention.shape[-1]
            i, j = torch.triu_indices(length, length, _STANDARDISED_SEPARATION, device=attention.device)
            moments.append(torch.stack(torch.std_mean(attention[:2, :, i, j].float(), (0, 2))))
        spread, mean = torch.stack(moments).mean(0)
        self.mean.copy_(mean)
        self.spread.copy_(spread.clamp_min(_LEAST_SPREAD))

    def _folded(self) -> tuple[Tensor, Tensor]:
        weight = self.read_heads.weight / self.spread
        return weight, self.read_heads.bias - (weight * self.mean).sum(1)

    def forward(self, attention: Tensor) -> Tensor:
        """Returns (sequences, L, L, channels) from (sequences, all heads, L, L)."""
        weight, bias = self._folded()
        weights = weight.T.to(attention.dtype).contiguous().expand(len(attention), -1, -1)
        return torch.bmm(attention.flatten(2).mT, weights).unflatten(1, attention.shape[2:]) + bias

    def exported(self) -> AttentionProjection:
        """Returns the same map as predictions apply it."""
        weight, bias = (each.detach().cpu() for each in self._folded())
        return AttentionProjection(weight.unflatten(1, (self.layers, -1)).transpose(0, 1).contiguous(), bias)


class FamilyMean(nn.Module):
    """`weighted_mean` for every crop of a batch."""

    def forward(
        self, embedding: Tensor, attention: Tensor, readings: Readings, chains: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Returns `Features.embedding`, `.attention` and `.has_attention`. `chains` is the crops', (batch, L)."""

        def sums(values: Tensor) -> Tensor:
            return values.new_zeros(chains.shape[0], *values.shape[1:]).index_add(0, readings.owners, values)

        def mean(values: Tensor, weights: Tensor) -> Tensor:
            return sums(values * weights[..., None]) / sums(weights).clamp_min(1e-6)[..., None]

        pair_weights = readings.weights[:, :, None] * readings.weights[:, None]
        has_attention = (sums(pair_weights) > 0) & (chains[:, :, None] == chains[:, None])
        return mean(embedding, readings.weights), mean(attention, pair_weights).asinh(), has_attention
