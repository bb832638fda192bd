"""The ESM-2 encoder (Lin et al. 2023, Science 379:1123), run one layer at a time.

A layer's weights are read, applied to every sequence and dropped, and its attention is handed to the caller at
once. So memory holds neither the whole model nor all of its attention maps.
"""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional as F

from engine.runtime.job import Job

_TOKENS = {letter: code for code, letter in enumerate("LAGVSERTIDPKQNFYMHWCX", start=4)}
_START, _END = 0, 2
_UNMASKED_SCALE = 1 - 0.15 * 0.8  # ESM-2 rescales embeddings by the share of tokens that training did not mask
_CHUNK = 512  # tokens a product, so that its activations stay in cache

AttentionVisitor = Callable[[int, int, Tensor], None]
"""Called with a layer's number, a sequence's number and its attention (heads, L, L)."""


class _Linear:
    """A dense layer in float32, bfloat16 or int8 (one scale for each token and each output)."""

    def __init__(self, weight: Tensor, bias: Tensor, precision: torch.dtype) -> None:
        self.bias = bias
        if precision == torch.int8:
            self.weight, self.scale = self._quantise(weight)
        else:
            self.weight = weight.to(precision)

    @staticmethod
    def _quantise(rows: Tensor) -> tuple[Tensor, Tensor]:
        scale = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True)).clamp_min(1e-12) / 127
        return (rows * scale.reciprocal()).round_().to(torch.int8), scale

    def __call__(self, tokens: Tensor) -> Tensor:
        if self.weight.dtype != torch.int8:
            return F.linear(tokens.to(self.weight.dtype), self.weight).float().add_(self.bias)
        quantised, scale = self._quantise(tokens)
        return torch.addcmul(self.bias, torch._int_mm(quantised, self.weight.T).float().mul_(scale), self.scale.T)


def _rotate(heads: Tensor) -> Tensor:
    """Rotary position encoding of (..., tokens, width)."""
    tokens, width = heads.shape[-2:]
    frequency = 10000 ** (-torch.arange(0, width, 2, device=heads.device) / width)
    angle = torch.arange(tokens, device=heads.device)[:, None] * frequency
    cos, sin = angle.cos(), angle.sin()
    first, second = heads.chunk(2, -1)
    return torch.cat([first * cos - second * sin, second * cos + first * sin], -1)


class Encoder:
    def __init__(self, folder: Path, device: torch.device, precision: torch.dtype) -> None:
        config = json.loads((folder / "config.json").read_text())
        self.layers: int = config["num_hidden_layers"]
        self.heads: int = config["num_attention_heads"]
        self.width: int = config["hidden_size"]
        self.file, self.device, self.precision = folder / "model.safetensors", device, precision

    def _read(self, prefix: str) -> dict[str, Tensor]:
        with safe_open(self.file, "pt") as file:
            names = [name for name in file.keys() if name.startswith(prefix)]  # noqa: SIM118
            return {name.removeprefix(prefix): file.get_tensor(name).to(self.device) for name in names}

    def _dense(self, weights: dict[str, Tensor], names: list[str], norm: str | None = None) -> _Linear:
        """The named layers side by side, with the gain and shift of the LayerNorm before them folded in."""
        weight = torch.cat([weights[f"{name}.weight"] for name in names])
        bias = torch.cat([weights[f"{name}.bias"] for name in names])
        if norm:
            bias += weight @ weights[f"{norm}.bias"]
            weight *= weights[f"{norm}.weight"]
        return _Linear(weight, bias, self.precision)

    @torch.no_grad()
    def run(self, sequences: Sequence[str], visit: AttentionVisitor, job: Job) -> list[Tensor]:
        """Returns each sequence's last hidden state, (L, width)."""
        codes = [[_START, *(_TOKENS.get(letter, _TOKENS["X"]) for letter in each), _END] for each in sequences]
        sizes = [len(each) for each in codes]
        embedding = self._read("esm.embeddings.word_embeddings.")["weight"]
        state = embedding[[code for each in codes for code in each]] * _UNMASKED_SCALE
        for layer in range(self.layers):
            job.progress(layer / self.layers)
            weights = self._read(f"esm.encoder.layer.{layer}.")
            parts = [f"attention.self.{part}" for part in ("query", "key", "value")]
            project = self._dense(weights, parts, "attention.LayerNorm")
            merge = self._dense(weights, ["attention.output.dense"])
            expand = self._dense(weights, ["intermediate.dense"], "LayerNorm")
            contract = self._dense(weights, ["output.dense"])
            projected = torch.cat([project(F.layer_norm(chunk, [self.width])) for chunk in state.split(_CHUNK)])
            mixed = []
            for number, own in enumerate(projected.split(sizes)):
                job.check()
                query, key, value = own.view(len(own), 3, self.heads, -1).permute(1, 2, 0, 3)
                attention = (_rotate(query * query.shape[-1] ** -0.5) @ _rotate(key).mT).softmax(-1)
                mixed.append((attention @ value).transpose(0, 1).flatten(1))
                visit(layer, number, attention[:, 1:-1, 1:-1])
            for chunk, attended in zip(state.split(_CHUNK), torch.cat(mixed).split(_CHUNK), strict=True):
                chunk += merge(attended)
                chunk += contract(F.gelu(expand(F.layer_norm(chunk, [self.width]))))
        norm = self._read("esm.encoder.emb_layer_norm_after.")
        state = F.layer_norm(state, [self.width], norm["weight"], norm["bias"])
        return [own[1:-1] for own in state.split(sizes)]
