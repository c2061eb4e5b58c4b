"""Times a model in PyTorch at its best without compiling: cuDNN's search, and one CUDA graph."""

import copy
import statistics
from itertools import pairwise

import torch
from torch import Tensor, nn

from . import vision


def time_graph(model: nn.Module, inputs: list[Tensor], repeats: int) -> float:
    # The first calls search cuDNN's algorithms, which cannot happen during a capture.
    for _ in range(3):
        model(*inputs)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        model(*inputs)
    events = [torch.cuda.Event(enable_timing=True) for _ in range(repeats + 1)]
    for event in events:
        graph.replay()
        event.record()
    torch.cuda.synchronize()
    return float(statistics.median(start.elapsed_time(end) for start, end in pairwise(events)))


def time_model(model: nn.Module, inputs: dict[str, Tensor], precision: str, repeats: int) -> float:
    """The median milliseconds of a replay in the faster layout, with batch norms folded."""
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cuda.matmul.allow_tf32 = False
    real = torch.float16 if precision == "fp16" else torch.float32
    model = copy.deepcopy(model)
    vision.fold_batch_norms(model)
    model.requires_grad_(False).to("cuda", real)
    given = [x.to("cuda", real if x.is_floating_point() else x.dtype) for x in inputs.values()]
    best = time_graph(model, given, repeats)
    if given[0].dim() == 4:
        model.to(memory_format=torch.channels_last)
        given = [x.contiguous(memory_format=torch.channels_last) for x in given]
        best = min(best, time_graph(model, given, repeats))
    del model, given
    torch.cuda.empty_cache()
    return best
