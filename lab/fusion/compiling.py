"""`torch.compile` for square maps of any size, around two faults of torch 2.11 to 2.13."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from torch._inductor import ir
from torch._inductor.virtualized import V
from torch.utils._pytree import tree_map_only

# Each of these can tie the code to some sizes only.
_OPTIONS: dict[str, Any] = dict.fromkeys(
    ["layout_optimization", "comprehensive_padding", "triton.mix_order_reduction"], False
)


@cache
def _mend_stride_order() -> None:
    """Lets the compiler compare strides by their present sizes. Without them it cannot tell that L² exceeds L."""
    original = ir.get_stride_order

    def get_stride_order(seq: Sequence[Any], shape_env: Any = None) -> Sequence[int]:
        return original(seq, shape_env or V.graph.sizevars.shape_env)

    ir.get_stride_order = get_stride_order


def compile_for_all_sizes(module: nn.Module) -> None:
    """Makes the module run compiled. Modules of one class and width share their code."""
    _mend_stride_order()
    torch._dynamo.config.recompile_limit = 16
    forward = torch.compile(module.forward, dynamic=True, options=_OPTIONS)

    def forward_unmarked(*inputs: object) -> object:
        # torch marks a compiled module's output, and then no longer sees that its two sides are equal.
        tree_map_only(Tensor, lambda values: values.__dict__.clear(), inputs)
        return forward(*inputs)

    module.forward = forward_unmarked
