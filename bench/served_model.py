"""Tunes a log of an 8B model's GEMMs, then checks random shapes against trying every solution.

The defaults are 5,000 shapes. For a dry run:

    served_model.py --max-m 40 --shrink 256 --samples 2 --alone 0 -- --rivals library
"""

import json
import random
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from statistics import geometric_mean

from harness import Json, Tuner, empty_store, parser, report

# N and K of the attention's projections, and of the MLP's.
LAYERS = [(6144, 4096), (4096, 4096), (28672, 4096), (4096, 14336)]

Shape = tuple[int, int, int]


def tune(tuner: Tuner, shapes: Iterable[Shape], *flags: object) -> Json:
    """Writes them as PyTorch's TunableOp does, which is column-major."""
    with tempfile.NamedTemporaryFile("w", suffix=".csv") as log:
        for m, n, k in shapes:
            print(f"GemmTunableOp_Half_TN,tn_{n}_{m}_{k}_ld_{k}_{k}_{n}", file=log)
        log.flush()
        return tuner.tune(log.name, *flags)


def by_shape(job: Json, shapes: list[Shape]) -> dict[Shape, Json]:
    tasks = {size: task for task in job["tasks"] for size in task["name"].split("-") if "x" in size}
    return {shape: tasks["x".join(map(str, shape))] for shape in shapes}


def solution_of(timed: Json) -> tuple[str, str]:
    return timed["family"], timed["config"].get("resolved", timed["config"]["solution"])


def time_again(chosen: Json, full: Json, trials: list[Json]) -> float | None:
    """What the exhaustive job measured for a solution, in its playoff if it got there."""
    for finalist in full["finalists"]:
        if solution_of(finalist) == solution_of(chosen):
            return float(finalist["time_us"])
    for trial in trials:
        if trial["task"] == full["name"] and trial["config"] == chosen["config"]:
            return float(trial["time_us"] or "inf")
    return None


def compare_with_every_solution(bin_directory: Path, logged: dict[Shape, Json]) -> None:
    with empty_store(bin_directory) as tuner:
        job = tune(tuner, logged, "--rivals", "library", "--policy", "exhaustive")
        trials = tuner.lines("trials", job["job"])
    print(f"\n{'shape, times in us':<22}{'solutions':>10}{'default':>10}{'chosen':>10}{'best':>10}")
    lags, slowdowns = [], []
    for shape, full in by_shape(job, list(logged)).items():
        task = logged[shape]
        default_us, best_us = full["baseline"]["time_us"], full["library_best"]["time_us"]
        again_us = time_again(task["library_best"], full, trials)
        share = task["library_best"]["time_us"] / task["baseline"]["time_us"]
        chosen_us = again_us or share * default_us
        lags.append(chosen_us / best_us)
        slowdowns.append(chosen_us / default_us)
        print(
            f"{shape!s:<22}{full['trials']:>10}{default_us:>10.2f}{chosen_us:>10.2f}"
            f"{best_us:>10.2f}{'' if again_us else '  not listed here, so scaled from the log'}"
        )
    lag = 100 * (geometric_mean(lags) - 1)
    report("behind trying every solution, geometric mean", lag, "%", "at most 2")
    report("the worst shape, over the default's time", max(slowdowns), "x", "1, within noise")


def compare_with_tuning_alone(bin_directory: Path, logged: dict[Shape, Json], trials: int) -> None:
    with empty_store(bin_directory) as tuner:
        job = tune(tuner, logged, "--rivals", "own", "--trials", trials * len(logged))
    print(f"\n{'our kernels, in us':<22}{'in the log':>12}{'alone':>10}")
    lags = []
    for shape, alone in by_shape(job, list(logged)).items():
        own_us = (logged[shape]["own_best"] or logged[shape]["best"])["time_us"]
        lags.append(own_us / alone["best"]["time_us"])
        print(f"{shape!s:<22}{own_us:>12.2f}{alone['best']['time_us']:>10.2f}")
    report("behind tuning each M alone, geometric mean", 100 * (geometric_mean(lags) - 1), "%")
    report("the worst M", 100 * (max(lags) - 1), "%", "at most 10")


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--max-m", type=int, default=1250)
    options.add_argument("--step", type=int, default=1, help="from one M to the next")
    options.add_argument("--layers", type=int, default=len(LAYERS), help="how many of the four")
    options.add_argument("--shrink", type=int, default=1, help="divide N and K by this")
    options.add_argument("--samples", type=int, default=30, help="shapes to try exhaustively")
    options.add_argument("--alone", type=int, default=10, help="Ms to tune our kernels for alone")
    options.add_argument("--alone-trials", type=int, default=60, help="for each of those")
    options.add_argument("--seed", type=int, default=0)
    options.add_argument("--output", type=Path, help="write the log's job here, as JSON")
    options.add_argument("flags", nargs="*", help="for tuning the log, after --")
    arguments = options.parse_args()

    sizes = range(1, arguments.max_m + 1, arguments.step)
    shapes = [
        (m, n // arguments.shrink, k // arguments.shrink)
        for n, k in LAYERS[: arguments.layers]
        for m in sizes
    ]
    with empty_store(arguments.bin) as tuner:
        job = tune(tuner, shapes, *arguments.flags)
    if arguments.output:
        arguments.output.write_text(json.dumps(job))
    outcomes: Counter[str] = Counter()
    for task in job["tasks"]:
        outcomes.update(task["outcomes"])
    print(f"on {job['tasks'][0]['device']['name']}: {dict(outcomes)}; weighted {job['total']}")
    report(f"tuning {len(shapes)} shapes", job["wall_seconds"], "s", "5,000 in 300")

    rng = random.Random(arguments.seed)
    if arguments.samples:
        sample = by_shape(job, sorted(rng.sample(shapes, arguments.samples)))
        compare_with_every_solution(arguments.bin, sample)
    if arguments.alone:
        sample = by_shape(job, sorted(rng.sample(shapes[: len(sizes)], arguments.alone)))
        compare_with_tuning_alone(arguments.bin, sample, arguments.alone_trials)


if __name__ == "__main__":
    main()
