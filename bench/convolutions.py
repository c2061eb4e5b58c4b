"""Tunes a list of convolutions on an NVIDIA GPU, and times cuDNN on them in the same run.

It also measures trials a second against compiling alone, memory during the job, and how well the
winners' times repeat in new processes.
"""

import os
import statistics
import subprocess
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from cudnn_convolutions import time_cudnn
from harness import empty_store, parser, report
from memory import tune_watching_memory


def main() -> None:
    options = parser(__doc__)
    options.add_argument("workload", type=Path, help="MIOpenDriver lines")
    options.add_argument("--seconds", type=float, default=60)
    options.add_argument("--against-random", action="store_true", help="also compare policies")
    arguments = options.parse_args()

    # In a process of its own, so that PyTorch has left the GPU before tuning starts.
    with ProcessPoolExecutor(1) as pool:
        cudnn = pool.submit(time_cudnn, arguments.workload).result()
    cudnn_us = min(
        sum(timing.repeats * timing.nchw_us for timing in cudnn),
        sum(timing.repeats * timing.channels_last_us for timing in cudnn),
    )

    with empty_store(arguments.bin) as tuner:
        job = tune_watching_memory(tuner, arguments.workload, "--time", arguments.seconds)
        again = tuner.tune(arguments.workload, "--time", arguments.seconds)
        cores = len(os.sched_getaffinity(0))
        command = [tuner.bin / "compile_rate", tuner.database, job["job"], 50 * cores, cores]
        compile_rate = float(subprocess.check_output([str(word) for word in command]))

    print(f"\n{job['tasks'][0]['device']['name']}, {cores} cores")
    print(f"{'task':<42}{'count':>6}{'trials':>7}{'cuDNN':>8}{'default':>8}{'best':>8}{'again':>8}")
    drifts = []
    outcomes: Counter[str] = Counter()
    for task, repeated, timing in zip(job["tasks"], again["tasks"], cudnn, strict=True):
        best_us, again_us = task["best"]["time_us"], repeated["best"]["time_us"]
        drifts.append(100 * abs(again_us / best_us - 1))
        outcomes.update(task["outcomes"])
        print(
            f"{task['name']:<42}{timing.repeats:>6}{task['trials']:>7}"
            f"{min(timing.nchw_us, timing.channels_last_us):>8.2f}"
            f"{task['baseline']['time_us']:>8.2f}{best_us:>8.2f}{again_us:>8.2f}"
        )
    print(f"outcomes: {dict(outcomes)}\n")

    rate = job["trials"] / job["wall_seconds"]
    report("cuDNN in its faster layout, weighted", cudnn_us, "us")
    report("our defaults", job["total"]["baseline_us"], "us")
    report("our winners", job["total"]["best_us"], "us")
    report("speed against cuDNN", cudnn_us / job["total"]["best_us"], "x", "at least 2")
    report("the whole command", job["wall_seconds"], "s")
    report("checked trials a second, over the whole command", rate, "", "at least 50")
    report("compiles a second, doing nothing else", compile_rate)
    report("trials against compiles", 100 * rate / compile_rate, "%", "at least 85")
    report("winners timed again in new processes: median change", statistics.median(drifts), "%")
    report("winners timed again in new processes: worst change", max(drifts), "%", "at most 3")
    report("the repeated command", again["wall_seconds"], "s")

    if arguments.against_random:
        for policy, seconds in [("random", arguments.seconds), ("model", arguments.seconds / 3)]:
            with empty_store(arguments.bin) as tuner:
                result = tuner.tune(arguments.workload, "--policy", policy, "--time", seconds)
            name = f"{policy} for {seconds:g} s, {result['trials']} trials"
            report(name, result["total"]["best_us"], "us")


if __name__ == "__main__":
    main()
