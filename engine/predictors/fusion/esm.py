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
_RESIDUES = slice(1, -1)  # a sequence's tokens without the start and the end
_UNMASKED_SCALE = 1 - 0.15 * 0.8  # ESM-2 rescales embeddings by the share of tokens that training did not mask
_TOKENS_PER_CHUNK = 512  # few enough that a dense layer's activations stay in the CPU's cache
_INT8_MAX = 127
_ROTARY_BASE = 10000

AttentionVisitor = Callable[[int, int, Tensor], None]
"""Called with a layer's index, a sequence's index and that sequence's (heads, L, L) attention."""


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
        """Returns (n, width) rows as int8, and the (n, 1) scales that restore them."""
        largest = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True))
        scale = largest.clamp_min(1e-12) / _INT8_MAX
        return (rows * scale.reciprocal()).round_().to(torch.int8), scale

    def __call__(self, tokens: Tensor) -> Tensor:
        if self.weight.dtype != torch.int8:
            return F.linear(tokens.to(self.weight.dtype), self.weight).float().add_(self.bias)
        quantised, token_scale = self._quantise(tokens)
        product = torch._int_mm(quantised, self.weight.T).float().mul_(token_scale)
        return torch.addcmul(self.bias, product, self.scale.T)


def _rotate(heads: Tensor) -> Tensor:
    """Returns (..., tokens, width) queries or keys with the rotary position encoding applied."""
    tokens, width = heads.shape[-2:]
    frequency = _ROTARY_BASE ** (-torch.arange(0, width, 2, device=heads.device) / width)
    angle = torch.arange(tokens, device=heads.device)[:, None] * frequency
    cos, sin = angle.cos(), angle.sin()
    first, second = heads.chunk(2, -1)
    return torch.cat([first * cos - second * sin, second * cos + first * sin], -1)


def _tokenise(sequence: str) -> list[int]:
    """Returns L + 2 tokens: the start, the residues and the end."""
    return [_START, *(_TOKENS.get(letter, _TOKENS["X"]) for letter in sequence), _END]


class Encoder:
    """An ESM-2 checkpoint in a folder. `precision` is that of the dense layers: float32, bfloat16 or int8."""

    def __init__(self, folder: Path, device: torch.device, precision: torch.dtype) -> None:
        config = json.loads((folder / "config.json").read_text())
        self.layers: int = config["num_hidden_layers"]
        self.heads: int = config["num_attention_heads"]
        self.width: int = config["hidden_size"]
        self.file = folder / "model.safetensors"
        self.device = device
        self.precision = precision

    def _read(self, prefix: str) -> dict[str, Tensor]:
        """Returns the tensors whose names start with the prefix, by the rest of their names."""
        with safe_open(self.file, "pt") as file:
            names = [name for name in file.keys() if name.startswith(prefix)]  # noqa: SIM118
            return {name.removeprefix(prefix): file.get_tensor(name).to(self.device) for name in names}

    def _dense(self, weights: dict[str, Tensor], names: list[str], norm: str | None = None) -> _Linear:
        """Returns the named layers as one, with the gain and shift of the LayerNorm before them folded in."""
        weight = torch.cat([weights[f"{name}.weight"] for name in names])
        bias = torch.cat([weights[f"{name}.bias"] for name in names])
        if norm:
            bias += weight @ weights[f"{norm}.bias"]
            weight *= weights[f"{norm}.weight"]
        return _Linear(weight, bias, self.precision)

    def _attend(self, query_key_value: Tensor) -> tuple[Tensor, Tensor]:
        """Returns one sequence's attended values, (tokens, width), and its attention, (heads, tokens, tokens)."""
        query, key, value = query_key_value.view(len(query_key_value), 3, self.heads, -1).permute(1, 2, 0, 3)
        query = query * query.shape[-1] ** -0.5
        attention = (_rotate(query) @ _rotate(key).mT).softmax(-1)
        return (attention @ value).transpose(0, 1).flatten(1), attention

    def _apply_layer(self, layer: int, state: Tensor, sizes: list[int], visit: AttentionVisitor, job: Job) -> None:
        """Updates `state` in place. It is (tokens, width): all sequences end to end, with `sizes` tokens each."""
        weights = self._read(f"esm.encoder.layer.{layer}.")
        input_names = [f"attention.self.{name}" for name in ("query", "key", "value")]
        attention_in = self._dense(weights, input_names, norm="attention.LayerNorm")
        attention_out = self._dense(weights, ["attention.output.dense"])
        feed_forward_in = self._dense(weights, ["intermediate.dense"], norm="LayerNorm")
        feed_forward_out = self._dense(weights, ["output.dense"])

        chunks = state.split(_TOKENS_PER_CHUNK)
        projected = torch.cat([attention_in(F.layer_norm(chunk, [self.width])) for chunk in chunks])
        attended = []
        for sequence_index, query_key_value in enumerate(projected.split(sizes)):
            job.check()
            values, attention = self._attend(query_key_value)
            attended.append(values)
            visit(layer, sequence_index, attention[:, _RESIDUES, _RESIDUES])
        for chunk, values in zip(chunks, torch.cat(attended).split(_TOKENS_PER_CHUNK), strict=True):
            chunk += attention_out(values)
            hidden = F.gelu(feed_forward_in(F.layer_norm(chunk, [self.width])))
            chunk += feed_forward_out(hidden)

    @torch.no_grad()
    def run(self, sequences: Sequence[str], visit: AttentionVisitor, job: Job) -> list[Tensor]:
        """Returns each sequence's last hidden state, (L, width). Hands every layer's attention to `visit`."""
        tokenised = [_tokenise(sequence) for sequence in sequences]
        sizes = [len(tokens) for tokens in tokenised]
        all_tokens = [token for tokens in tokenised for token in tokens]
        embedding = self._read("esm.embeddings.word_embeddings.")["weight"]
        state = embedding[all_tokens] * _UNMASKED_SCALE
        for layer in range(self.layers):
            job.progress(layer / self.layers)
            self._apply_layer(layer, state, sizes, visit, job)
        norm = self._read("esm.encoder.emb_layer_norm_after.")
        state = F.layer_norm(state, [self.width], norm["weight"], norm["bias"])
        return [sequence_state[_RESIDUES] for sequence_state in state.split(sizes)]
