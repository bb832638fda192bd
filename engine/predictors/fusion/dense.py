"""ESM-2's dense layers, which take nearly all of its time: in floating point, or in 8-bit integers."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from contactscope.predictors.fusion.integer_products import integer_product

Dense = Callable[[Tensor], Tensor]
"""Maps (tokens, inputs) to (tokens, outputs), both float32."""

_MAX_WEIGHT = 63  # AVX2 adds two products in 16 bits, where larger weights could overflow
_INPUT_STEPS = 254  # from a token's least input to its largest; rounding may add one more


def float_dense(weight: Tensor, bias: Tensor) -> Dense:
    """Returns the layer that multiplies in the type of its (outputs, inputs) weight."""
    return lambda tokens: F.linear(tokens.to(weight.dtype), weight).float().add_(bias)


class Quantised(NamedTuple):
    """A dense layer with integer weights."""

    weight: Tensor
    """(outputs, inputs) int8."""
    scale: Tensor
    """(outputs,) the value of one step of the weights."""
    row_sums: Tensor
    """(outputs,) of the rounded weights."""
    centre: Tensor
    """(inputs,) is subtracted from every token."""
    bias: Tensor
    """(outputs,) the layer's output for `centre`."""

    @classmethod
    def of(cls, weight: Tensor, bias: Tensor, centre: Tensor) -> "Quantised":
        """Returns a float32 layer, rounded. `centre` is its typical input.

        A few of ESM-2's channels are huge and nearly constant. Without centring, they would take up the whole range of
        8 bits, and make the error ten times as large.
        """
        scale = torch.maximum(weight.amax(1), -weight.amin(1)).clamp_min(1e-12) / _MAX_WEIGHT
        rounded = (weight / scale[:, None]).round_()
        return cls(rounded.to(torch.int8), scale, rounded.sum(1) * scale, centre, bias + weight @ centre)


def integer_dense(layer: Quantised) -> Dense:
    """Returns the layer that rounds each token to 8 bits on a scale of its own, and multiplies integers."""
    multiply = integer_product(layer.weight, layer.scale)
    offset_and_bias = torch.stack([layer.row_sums, layer.bias])

    def apply(tokens: Tensor) -> Tensor:
        centred = tokens - layer.centre
        least = centred.amin(1, keepdim=True)
        step = (centred.amax(1, keepdim=True) - least).clamp_min(1e-12) / _INPUT_STEPS
        least_step = (least / step).floor()  # a whole number of steps, so that 0 stays exact
        # The cast truncates, so a half is added.
        levels = torch.addcmul(0.5 - least_step, centred, step.reciprocal(), out=centred).to(torch.uint8)
        factors = torch.cat([least_step * step, torch.ones_like(step)], 1)
        return multiply(levels).mul_(step).addmm_(factors, offset_and_bias)

    return apply
