"""Our kernels beside the vendor library's best algorithm, from one job in which both competed."""

import json
from collections import Counter
from pathlib import Path
from statistics import geometric_mean

from harness import Json, report

SIDES = ("library_best", "own_default", "own_best")


def time_us(task: Json, side: str) -> float:
    if not task[side]:
        raise RuntimeError(f"{task['name']} has no {side}: {task['message']} {task['notes']}")
    return float(task[side]["time_us"])


def show(title: str, job: Json, output: Path | None) -> None:
    """Prints every shape and the job's figures, and appends the job's JSON to `output`."""
    if output:
        with output.open("a") as file:
            print(json.dumps(job), file=file)
    tasks = job["tasks"]
    width = max(len(task["name"]) for task in tasks)
    print(f"\n{title}, on {tasks[0]['device']['name']}, {tasks[0]['timing']}; times in us")
    heads = ("count", "trials", "library", "default", "ours", "speed-up")
    print(f"{'task':<{width}}" + "".join(f"{head:>10}" for head in heads))
    speedups, untuned, kept = [], [], []
    outcomes: Counter[str] = Counter()
    for task in tasks:
        library, default, own = (time_us(task, side) for side in SIDES)
        speedups.append(library / own)
        untuned.append(100 * own / default)
        kept.append(library / time_us(task, "best"))
        outcomes.update(task["outcomes"])
        figures = "".join(f"{value:>10.2f}" for value in (library, default, own, speedups[-1]))
        print(f"{task['name']:<{width}}{task['weight']:>10g}{task['trials']:>10}{figures}")
    print(f"outcomes: {dict(outcomes)}, in {job['wall_seconds']:.1f} s")

    library, default, own = (
        sum(task["weight"] * time_us(task, side) for task in tasks) for side in SIDES
    )
    print(f"weighted totals: library {library:.1f}, defaults {default:.1f}, ours {own:.1f}")
    report("ours against the library's best, geometric mean", geometric_mean(speedups), "x")
    report("ours against the library's best, weighted total", library / own, "x")
    report("the worst winner against the library's best", min(kept), "x", "at least 0.98")
    report("our defaults' share of our winners' speed", geometric_mean(untuned), "%", "at least 80")
    report("the worst default", min(untuned), "%")
    report("failed trials", 100 * (1 - outcomes["ok"] / outcomes.total()), "%", "under 1")
