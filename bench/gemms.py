"""Tunes a list of GEMMs on an NVIDIA GPU, and times cuBLAS's default choice in the same run.

For example, with two parts of the list, each tuned as a job of its own:

    gemms.py sizes.yaml --dtypes fp32 fp16 --timings warm --row large:1-3 --row skinny:4-10
"""

import json
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path
from statistics import geometric_mean

import yaml
from cublas_gemms import DTYPES, Shape, time_cublas
from harness import Json, empty_store, parser, report


def shape_of(item: Json) -> Shape:
    return Shape(
        item["M"], item["N"], item["K"], item["rowMajorA"] == "T", item["rowMajorB"] == "T"
    )


def tune(bin_directory: Path, items: list[Json], dtype: str, timing: str, seconds: float) -> Json:
    flags = [word for operand in "abc" for word in (f"-dtype_{operand}", dtype)]
    if timing == "cold":
        flags.append("--cold")
    with empty_store(bin_directory) as tuner, tempfile.NamedTemporaryFile("w") as sizes:
        print(yaml.safe_dump(items), file=sizes, flush=True)
        return tuner.tune(sizes.name, *flags, "--time", seconds)


def parse_row(text: str) -> tuple[str, slice]:
    name, numbers = text.rsplit(":", 1)
    first, last = map(int, numbers.split("-"))
    return name, slice(first - 1, last)


def show(title: str, job: Json, cublas_us: list[float]) -> None:
    print(f"\n{title}, on {job['tasks'][0]['device']['name']}; times in us")
    print(f"{'task':<34}{'trials':>7}{'cuBLAS':>10}{'default':>10}{'best':>10}{'speed-up':>9}")
    speedups, untuned = [], []
    outcomes: Counter[str] = Counter()
    for task, library_us in zip(job["tasks"], cublas_us, strict=True):
        default_us, best_us = task["baseline"]["time_us"], task["best"]["time_us"]
        speedups.append(library_us / best_us)
        untuned.append(100 * best_us / default_us)
        outcomes.update(task["outcomes"])
        print(
            f"{task['name']:<34}{task['trials']:>7}{library_us:>10.2f}{default_us:>10.2f}"
            f"{best_us:>10.2f}{speedups[-1]:>9.2f}"
        )
    print(f"outcomes: {dict(outcomes)}, in {job['wall_seconds']:.1f} s")
    report("speed against cuBLAS's default choice, geometric mean", geometric_mean(speedups), "x")
    report("our defaults' share of our winners' speed", geometric_mean(untuned), "%", "at least 80")
    report("the worst default", min(untuned), "%")


def main() -> None:
    options = parser(__doc__)
    options.add_argument("workload", type=Path, help="tune_gemm's YAML")
    options.add_argument("--seconds", type=float, default=60, help="for each job")
    options.add_argument("--dtypes", nargs="+", choices=DTYPES, default=list(DTYPES))
    options.add_argument("--timings", nargs="+", choices=["warm", "cold"], default=["warm", "cold"])
    options.add_argument("--row", type=parse_row, action="append", metavar="NAME:FIRST-LAST")
    options.add_argument("--output", type=Path, help="append each job's JSON to this file")
    arguments = options.parse_args()

    items: list[Json] = yaml.safe_load(arguments.workload.read_text())
    gemms = list(product(map(shape_of, items), arguments.dtypes))
    # In a process of its own, so that PyTorch has left the GPU before tuning starts.
    with ProcessPoolExecutor(1) as pool:
        cublas = dict(zip(gemms, pool.submit(time_cublas, gemms).result(), strict=True))

    rows = arguments.row or [("all", slice(None))]
    for dtype, timing, (name, part) in product(arguments.dtypes, arguments.timings, rows):
        job = tune(arguments.bin, items[part], dtype, timing, arguments.seconds)
        if arguments.output:
            with arguments.output.open("a") as output:
                print(json.dumps(job), file=output)
        shapes = dict.fromkeys(map(shape_of, items[part]))
        cublas_us = [getattr(cublas[shape, dtype], f"{timing}_us") for shape in shapes]
        show(f"{name}, {dtype}, {timing}", job, cublas_us)


if __name__ == "__main__":
    main()
