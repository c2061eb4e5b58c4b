"""Tunes examples/faulty on this host's GPU: is every outcome right, and what does a fault cost?"""

import statistics
from collections import defaultdict
from itertools import pairwise

from harness import ROOT, empty_store, parser, report

DEADLINE_SECONDS = 1
# By the example's MODE: what the candidate does, and the outcome that it must get.
MODES = [
    ("right", "ok"),
    ("wild write", "memory_fault"),
    ("hang", "timeout"),
    ("overrun", "wrong_result"),
    ("wrong element", "wrong_result"),
]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--dialect", choices=["hip", "cl"], default="hip")
    arguments = options.parse_args()
    example = ROOT / f"examples/faulty/faulty.{arguments.dialect}.yaml"
    with empty_store(arguments.bin) as tuner:
        job = tuner.tune(example, "--policy", "exhaustive", "--timeout", DEADLINE_SECONDS)
        trials = tuner.lines("trials", job["job"])

    right = sum(trial["outcome"] == MODES[trial["config"]["MODE"]][1] for trial in trials)
    report(f"right outcomes, of {len(trials)}", right, "", "all")
    report("the whole command", job["wall_seconds"], "s")

    # A fault or a hang is reported once a new runner has passed its probe, so its cost is the gap
    # before its result. Damage is reported at once, and the next trial waits for the new runner.
    costs = defaultdict(list)
    for before, after in pairwise(trials):
        gap = after["at_seconds"] - before["at_seconds"]
        previous, kind = (MODES[trial["config"]["MODE"]][0] for trial in (before, after))
        if previous == "overrun":
            if kind in ("right", "overrun", "wrong element"):
                costs[previous].append(gap)
        elif kind != "overrun":
            costs[kind].append(gap - (DEADLINE_SECONDS if kind == "hang" else 0))
    for kind, seconds in costs.items():
        name = "hang, beyond its deadline" if kind == "hang" else kind
        report(f"{name}: median cost", statistics.median(seconds), "s")
        report(f"{name}: worst cost", max(seconds), "s", "under 0.5")


if __name__ == "__main__":
    main()
