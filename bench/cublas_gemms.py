"""Times cuBLAS, through PyTorch, as the tuner times a candidate.

This is the algorithm that cuBLAS chooses by default, which need not be its best.
"""

import statistics
from itertools import pairwise
from typing import NamedTuple

import torch

DTYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}
BATCH_US = 300
SAMPLES = 9


class Shape(NamedTuple):
    m: int
    n: int
    k: int
    row_major_a: bool
    row_major_b: bool


class Timing(NamedTuple):
    warm_us: float
    cold_us: float


def random_matrix(rows: int, columns: int, row_major: bool, dtype: str) -> torch.Tensor:
    sizes = (rows, columns) if row_major else (columns, rows)
    matrix = torch.empty(sizes, dtype=DTYPES[dtype], device="cuda").uniform_(-1, 1)
    return matrix if row_major else matrix.T


def make_events(count: int) -> list[torch.cuda.Event]:
    return [torch.cuda.Event(enable_timing=True) for _ in range(count)]


def hold_queue() -> None:
    """Keeps the GPU busy for a few milliseconds, so that it never waits for the host."""
    torch.cuda._sleep(5_000_000)


def time_shape(shape: Shape, dtype: str, flush: torch.Tensor) -> Timing:
    a = random_matrix(shape.m, shape.k, shape.row_major_a, dtype)
    b = random_matrix(shape.k, shape.n, shape.row_major_b, dtype)
    d = a @ b

    # Cold: one launch between two events, after reading twice the cache.
    starts, ends = make_events(SAMPLES), make_events(SAMPLES)
    hold_queue()
    for start, end in zip(starts, ends, strict=True):
        flush.sum()
        start.record()
        torch.mm(a, b, out=d)
        end.record()
    torch.cuda.synchronize()
    cold_us = 1000 * statistics.median(map(torch.cuda.Event.elapsed_time, starts, ends))

    # Warm: one of many launches in a graph.
    launches = int(min(max(BATCH_US / max(cold_us - 4, 1), 1), 100))
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(launches):
            torch.mm(a, b, out=d)
    events = make_events(SAMPLES + 1)
    hold_queue()
    for event in events:
        graph.replay()
        event.record()
    torch.cuda.synchronize()
    warm_ms = statistics.median(start.elapsed_time(end) for start, end in pairwise(events))
    return Timing(1000 * warm_ms / launches, cold_us)


def time_cublas(gemms: list[tuple[Shape, str]]) -> list[Timing]:
    """One Timing for each shape and type, with sums in fp32 and no TF32."""
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
    torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = False
    flush = torch.ones(2 * torch.cuda.get_device_properties(0).L2_cache_size // 4, device="cuda")
    return [time_shape(shape, dtype, flush) for shape, dtype in gemms]
