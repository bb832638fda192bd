"""Replays a training step as a CUDA graph. Launching its thousands of kernels one by one takes longer than they do."""

from collections.abc import Callable
from typing import Generic, TypeVar

import torch
from torch.utils._pytree import tree_leaves, tree_map

Tensors = TypeVar("Tensors")


def moved(tensors: Tensors, device: torch.device) -> Tensors:
    """Returns nested tuples of tensors on a device."""
    return tree_map(lambda values: values.to(device), tensors)


class Replayed(Generic[Tensors]):
    """A step that is recorded once for each shape of its input. It may write only to tensors that outlive it."""

    def __init__(self, step: Callable[[Tensors], None], device: torch.device) -> None:
        self._step = step
        self._device = device
        self._stream = torch.cuda.Stream(device)
        self._pool = torch.cuda.graph_pool_handle()
        self._graphs: dict[tuple[torch.Size, ...], tuple[torch.cuda.CUDAGraph, Tensors]] = {}

    def __call__(self, tensors: Tensors) -> None:
        """Takes the step for nested tuples of tensors on the CPU."""
        shapes = tuple(values.shape for values in tree_leaves(tensors))
        if shapes not in self._graphs:
            self._graphs[shapes] = self._run_and_record(moved(tensors, self._device))
            return
        graph, inputs = self._graphs[shapes]
        for held, values in zip(tree_leaves(inputs), tree_leaves(tensors), strict=True):
            held.copy_(values, non_blocking=True)
        graph.replay()

    def _run_and_record(self, inputs: Tensors) -> tuple[torch.cuda.CUDAGraph, Tensors]:
        torch.cuda.synchronize()
        with torch.cuda.stream(self._stream):
            self._step(inputs)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, self._pool, self._stream, capture_error_mode="thread_local"):
            self._step(inputs)
        return graph, inputs
