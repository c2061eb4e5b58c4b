"""Tunes, compiles and runs models from an empty store, beside PyTorch and ONNX Runtime.

A row is MODEL[:BATCH[:PRECISION]], such as resnet50:32:fp16. With none, all of the table is run.
"""

import argparse
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import torch
from harness import Json, parser, report
from torch import nn

from . import make, pytorch
from .commands import Commands

TABLE = [
    f"{model}:{precision}"
    for model in ("resnet50:1", "resnet50-v2:1", "resnet50:32", "mobilenet-v2:1", "encoder:1")
    for precision in ("fp32", "fp16")
]
MOST_ERROR = {"fp32": 1e-4, "fp16": 1e-2}


class Row(NamedTuple):
    model: str
    batch: int
    precision: str

    @staticmethod
    def parse(text: str) -> "Row":
        words = text.split(":")
        model, batch, precision = words + ["", "1", "fp32"][len(words) :]
        if model not in make.NAMES or precision not in MOST_ERROR:
            raise ValueError(text)
        return Row(model, int(batch), precision)

    def __str__(self) -> str:
        return f"{self.model}-{self.batch}-{self.precision}"


def prepare(
    rows: list[Row], bin_folder: Path, folder: Path
) -> dict[Row, tuple[nn.Module, Commands]]:
    """All that needs only the CPU, before anything is timed."""
    networks = {name: make.network(name) for name in {row.model for row in rows}}
    prepared = {}
    with ThreadPoolExecutor() as pool:
        cases = []
        # The exporter has global state, so only ONNX Runtime works beside it.
        for name, network in networks.items():
            path = folder / f"{name}.onnx"
            if not path.exists():
                make.export(name, network, path)
            for row in (row for row in rows if row.model == name):
                given, stem = make.inputs(name, row.batch), folder / str(row)
                cases.append(pool.submit(make.write_case, path, given, stem))
                shapes = " ".join(f"{key}:{list(value.shape)}" for key, value in given.items())
                flags = ["--input-shapes", shapes, "--precision", row.precision]
                prepared[row] = network, Commands(bin_folder.resolve(), path, stem, flags)
        for case in cases:
            case.result()
    return prepared


def show(kind: str, row: Row, built: Json, ran: Json, size_mib: float) -> None:
    report(f"{kind}: compile", built["wall_seconds"], "s", f"{built['steps']} steps")
    peak = built["peak_mib"]
    report(f"{kind}: compile's memory", peak, "MiB", f"{peak / size_mib:.2f} times the model")
    starting = f"and {ran['runtime_seconds']:.2f} s to start the runtime"
    report(f"{kind}: load and first check", ran["load_seconds"], "s", starting)
    report(f"{kind}: error", ran["error"], "of range", f"at most {MOST_ERROR[row.precision]:g}")
    layers = f"the library runs {built['library_layers']} of {built['layers']} layers"
    report(f"{kind}: run", ran["time_ms"]["median"], "ms", layers)


def measure(row: Row, network: nn.Module, commands: Commands, options: argparse.Namespace) -> bool:
    """Returns whether the outputs were right."""
    size_mib = commands.model.stat().st_size / 2**20
    runs = {}
    for kind in options.only or ["untuned", "tuned"]:
        if kind == "tuned":
            job = commands.tune("--time", options.time, *options.tune)
            work = f"{job['trials']} trials, {len(job['tasks'])} tasks"
            report("tune", job["wall_seconds"], "s", work)
        built = commands.compile(kind)
        runs[kind] = ran = commands.run(kind, options.repeat)
        show(kind, row, built, ran, size_mib)
    for layer in ran["profile"][: options.top]:
        report(f"  {layer['layer'][-55:]}", layer["time_us"], "us")
    if torch.cuda.is_available() and not options.no_pytorch:
        given = make.inputs(row.model, row.batch)
        theirs = pytorch.time_model(network, given, row.precision, options.repeat)
        report(f"PyTorch {torch.__version__}", theirs, "ms", torch.cuda.get_device_name())
        for kind, ran in runs.items():
            report(f"{kind}: speed against PyTorch", theirs / ran["time_ms"]["median"], "x")
    return all(ran["error"] <= MOST_ERROR[row.precision] for ran in runs.values())


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("rows", nargs="*", type=Row.parse, metavar="ROW")
    arguments.add_argument("--time", default="60s", help="tune's --time")
    arguments.add_argument("--tune", action="append", default=[], help="as --tune=--rivals=own")
    arguments.add_argument("--only", nargs=1, choices=["untuned", "tuned"])
    arguments.add_argument("--no-pytorch", action="store_true")
    arguments.add_argument("--repeat", type=int, default=100)
    arguments.add_argument("--top", type=int, default=8, help="layers of the profile to show")
    arguments.add_argument("--folder", type=Path, help="keeps the models, records and packages")
    options = arguments.parse_args()
    rows = options.rows or [Row.parse(text) for text in TABLE]

    all_right = True
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.folder or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        prepared = prepare(rows, options.bin, folder)
        for row in rows:
            print(f"\n{row.model}, batch {row.batch}, {row.precision}", flush=True)
            try:
                all_right &= measure(row, *prepared[row], options)
            except RuntimeError as error:
                print(error, flush=True)
                all_right = False
    sys.exit(0 if all_right else 1)


if __name__ == "__main__":
    main()
