"""Times cuDNN, through PyTorch, on the convolutions of a MIOpenDriver log."""

import argparse
import statistics
from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import torch

LAUNCHES = 20
REPLAYS = 15

# The flags that give a shape, with MIOpenDriver's defaults.
DEFAULTS = {
    "-n": 100,
    "-c": 3,
    "-H": 32,
    "-W": 32,
    "-k": 32,
    "-y": 3,
    "-x": 3,
    "-p": 0,
    "-q": 0,
    "-u": 1,
    "-v": 1,
    "-l": 1,
    "-j": 1,
}

Shape = tuple[int, ...]


class Timing(NamedTuple):
    repeats: int
    nchw_us: float
    channels_last_us: float


def read_shapes(path: str | Path) -> Counter[Shape]:
    """How often each shape occurs, in file order. A line may start with `uniq -c`'s count."""
    shapes: Counter[Shape] = Counter()
    for line in Path(path).read_text().splitlines():
        before, found, after = line.partition("MIOpenDriver conv ")
        if not found:
            continue
        words = after.split()
        flags = dict(zip(words[::2], words[1::2], strict=True))
        shape = tuple(int(flags.get(flag, default)) for flag, default in DEFAULTS.items())
        first = before.split()[:1]
        shapes[shape] += int(first[0]) if first and first[0].isdigit() else 1
    return shapes


def time_shape(shape: Shape, layout: torch.memory_format) -> float:
    """Microseconds for one launch: the median over replays of a graph of back-to-back launches."""
    n, c, h, w, k, y, x, p, q, u, v, dilation_h, dilation_w = shape
    image = torch.randn(n, c, h, w, device="cuda").contiguous(memory_format=layout)
    weights = torch.randn(k, c, y, x, device="cuda").contiguous(memory_format=layout)

    def convolve() -> None:
        torch.conv2d(image, weights, None, (u, v), (p, q), (dilation_h, dilation_w))

    # The first call searches cuDNN's algorithms, which cannot happen during a capture.
    convolve()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(LAUNCHES):
            convolve()

    events = [torch.cuda.Event(enable_timing=True) for _ in range(REPLAYS + 1)]
    for event in events:
        graph.replay()
        event.record()
    torch.cuda.synchronize()
    milliseconds = [start.elapsed_time(end) for start, end in pairwise(events)]
    return float(statistics.median(milliseconds)) * 1000 / LAUNCHES


def time_cudnn(path: str | Path) -> list[Timing]:
    """One Timing for each distinct convolution of the file, in its order, in true fp32."""
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False
    return [
        Timing(
            repeats,
            time_shape(shape, torch.contiguous_format),
            time_shape(shape, torch.channels_last),
        )
        for shape, repeats in read_shapes(path).items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path, help="a file of MIOpenDriver conv lines")
    path = parser.parse_args().log

    timings = time_cudnn(path)
    print(f"{torch.cuda.get_device_name()}, cuDNN {torch.backends.cudnn.version()}")
    print(f"{'count':>5} {'NCHW us':>9} {'NHWC us':>9}  {' '.join(DEFAULTS)}")
    for shape, (repeats, nchw, nhwc) in zip(read_shapes(path), timings, strict=True):
        print(f"{repeats:5} {nchw:9.1f} {nhwc:9.1f}  {' '.join(map(str, shape))}")
    nchw = sum(timing.repeats * timing.nchw_us for timing in timings)
    nhwc = sum(timing.repeats * timing.channels_last_us for timing in timings)
    print(f"{'total':>5} {nchw:9.1f} {nhwc:9.1f}")


if __name__ == "__main__":
    main()
