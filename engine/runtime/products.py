"""Multiplies large float32 matrices with oneDNN on x86. torch's own choice, MKL, is slower on AMD's CPUs."""

import torch
from torch import Tensor

from contactscope.runtime.devices import suits_onednn


def row_products(first: Tensor, second: Tensor) -> Tensor:
    """Returns `first @ second.T`, with no gradient."""
    if first.is_cpu and first.dtype == torch.float32 and suits_onednn():
        return torch.ops.mkldnn._linear_pointwise(first, second, None, "none", [], "")  # torch does not document it
    return first @ second.T
