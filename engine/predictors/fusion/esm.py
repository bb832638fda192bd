"""The ESM-2 encoder (Lin et al. 2023, Science 379:1123), run one layer at a time.

A layer is applied to every sequence, and its attention is handed to the caller at once. So memory need hold neither
the whole model nor all of its attention maps.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from contactscope.model.alphabet import AMINO_ACIDS
from contactscope.predictors.fusion.dense import Dense
from contactscope.runtime.job import Job

ESM_WIDTH = 1280  # of the hidden state, in the model that `fusion` uses
TOKENS = {letter: code for code, letter in enumerate("LAGVSERTIDPKQNFYMHWCX", start=4)}
START, END = 0, 2
_RESIDUES = slice(1, -1)  # a sequence's tokens without the start and the end
UNMASKED_SCALE = 1 - 0.15 * 0.8  # ESM-2 rescales embeddings by the share of tokens that training did not mask
_CPU_TOKENS_PER_CHUNK = 768  # few enough that a dense layer's activations stay in the cache
_ROTARY_BASE = 10000

AttentionVisitor = Callable[[int, int, Tensor], None]
"""Called with a layer's index, a sequence's index and that sequence's (heads, L, L) attention."""


class Layer(NamedTuple):
    """One transformer layer. The gain and shift of each LayerNorm are folded into the dense layer after it."""

    attention_in: Dense
    attention_out: Dense
    feed_forward_in: Dense
    feed_forward_out: Dense


@lru_cache(maxsize=16)
def rotation(tokens: int, width: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """Returns the (tokens, width) factors of a query's channels, and of those half the width away."""
    frequency = _ROTARY_BASE ** (-torch.arange(0, width, 2, device=device) / width)
    angle = torch.arange(tokens, device=device)[:, None] * frequency
    return angle.cos().repeat(1, 2), torch.cat([-angle.sin(), angle.sin()], 1)


def _rotate(heads: Tensor) -> Tensor:
    """Returns (..., tokens, width) queries or keys with the rotary position encoding applied."""
    tokens, width = heads.shape[-2:]
    own, opposite = rotation(tokens, width, heads.device)
    return heads.roll(width // 2, -1).mul_(opposite).addcmul_(heads, own)


def _tokenise(sequence: str) -> list[int]:
    """Returns L + 2 tokens: the start, the residues and the end."""
    return [START, *(TOKENS.get(letter, TOKENS["X"]) for letter in sequence), END]


@dataclass(frozen=True, eq=False)
class Encoder:
    """ESM-2 on a device."""

    embedding: Tensor
    """(tokens, width)"""
    final_norm: tuple[Tensor, Tensor]
    """The last LayerNorm's gain and shift, both (width,)."""
    heads: int
    layers: int
    layer: Callable[[int], Layer]
    """Returns the layer with this index, which may have to be read."""
    head: Mapping[str, Tensor] = field(default_factory=dict)
    """The weights that turn the last hidden state into amino acids, by their names in the checkpoint."""

    @property
    def width(self) -> int:
        """The channels of the hidden state."""
        return self.embedding.shape[1]

    @property
    def device(self) -> torch.device:
        """Where it computes."""
        return self.embedding.device

    def log_probabilities(self, state: Tensor) -> np.ndarray:
        """Returns (L, 20) for the amino acids at each residue, from the (L, width) last hidden state."""
        head = self.head
        tokens = [TOKENS[letter] for letter in AMINO_ACIDS]
        hidden = F.gelu(F.linear(state, head["dense.weight"], head["dense.bias"]))
        hidden = F.layer_norm(hidden, [self.width], head["layer_norm.weight"], head["layer_norm.bias"])
        return F.linear(hidden, self.embedding, head["bias"]).cpu()[:, tokens].log_softmax(1).numpy()

    def _attend(self, query_key_value: Tensor) -> tuple[Tensor, Tensor]:
        """Returns one sequence's attended values, (tokens, width), and its attention, (heads, tokens, tokens)."""
        by_head = query_key_value.view(len(query_key_value), 3, self.heads, -1).permute(1, 2, 0, 3)
        query, key = _rotate(by_head[:2])
        attention = (query.mul_(query.shape[-1] ** -0.5) @ key.mT).softmax(-1)
        return (attention @ by_head[2]).transpose(0, 1).flatten(1), attention

    def _apply_layer(self, index: int, state: Tensor, sizes: list[int], visit: AttentionVisitor, job: Job) -> None:
        """Updates `state` in place. It is (tokens, width): all sequences end to end, with `sizes` tokens each."""
        layer = self.layer(index)
        chunk_count = len(state) // _CPU_TOKENS_PER_CHUNK + 1 if self.device.type == "cpu" else 1
        chunks = state.tensor_split(chunk_count)
        projected = torch.cat([layer.attention_in(F.layer_norm(chunk, [self.width])) for chunk in chunks])
        attended = []
        for sequence_index, query_key_value in enumerate(projected.split(sizes)):
            job.check()
            values, attention = self._attend(query_key_value)
            attended.append(values)
            visit(index, sequence_index, attention[:, _RESIDUES, _RESIDUES])
        for chunk, values in zip(chunks, torch.cat(attended).tensor_split(chunk_count), strict=True):
            chunk += layer.attention_out(values)
            hidden = F.gelu(layer.feed_forward_in(F.layer_norm(chunk, [self.width])))
            chunk += layer.feed_forward_out(hidden)

    @torch.no_grad()
    def run(self, sequences: Sequence[str], visit: AttentionVisitor, job: Job) -> list[Tensor]:
        """Returns each sequence's last hidden state, (L, width). Hands every layer's attention to `visit`."""
        tokenised = [_tokenise(sequence) for sequence in sequences]
        sizes = [len(tokens) for tokens in tokenised]
        all_tokens = torch.tensor([token for tokens in tokenised for token in tokens])
        state = self.embedding[all_tokens] * UNMASKED_SCALE
        for index in range(self.layers):
            job.progress(index / self.layers)
            self._apply_layer(index, state, sizes, visit, job)
        state = F.layer_norm(state, [self.width], *self.final_norm)
        return [sequence_state[_RESIDUES] for sequence_state in state.split(sizes)]
