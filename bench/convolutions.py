"""Tunes a list of convolutions with the vendor's library competing, and compares the two sides.

With --rates it measures the tuner instead, on an NVIDIA GPU and on our own kernels alone: trials a
second against compiling alone, memory during the job, how well the winners' times repeat in new
processes, and the search against a random one.
"""

import os
import re
import statistics
import subprocess
import tempfile
from pathlib import Path

from harness import empty_store, parser, report
from memory import tune_watching_memory
from rivals import show

VERBS = {"fp32": "conv", "fp16": "convfp16", "bf16": "convbfp16"}
# The mode is also called conv.
VERB = re.compile(r"(?<!-m )(?<!--mode )\bconv(b?fp16)?(?= -)")


def measure_rates(bin_directory: Path, workload: Path, seconds: float) -> None:
    own = [workload, "--rivals", "own"]
    with empty_store(bin_directory) as tuner:
        job = tune_watching_memory(tuner, *own, "--time", seconds)
        again = tuner.tune(*own, "--time", seconds)
        cores = len(os.sched_getaffinity(0))
        command = [tuner.bin / "compile_rate", tuner.database, job["job"], 50 * cores, cores]
        compile_rate = float(subprocess.check_output([str(word) for word in command]))
    drifts = [
        100 * abs(repeated["best"]["time_us"] / task["best"]["time_us"] - 1)
        for task, repeated in zip(job["tasks"], again["tasks"], strict=True)
    ]
    rate = job["trials"] / job["wall_seconds"]
    print(f"\n{job['tasks'][0]['device']['name']}, {cores} cores")
    report("our defaults", job["total"]["baseline_us"], "us")
    report(f"our winners, {job['trials']} trials", job["total"]["best_us"], "us")
    report("the whole command", job["wall_seconds"], "s")
    report("checked trials a second, over the whole command", rate, "", "at least 50")
    report("compiles a second, doing nothing else", compile_rate)
    report("trials against compiles", 100 * rate / compile_rate, "%", "at least 85")
    report("winners timed again in new processes: median change", statistics.median(drifts), "%")
    report("winners timed again in new processes: worst change", max(drifts), "%", "at most 3")
    report("the repeated command", again["wall_seconds"], "s")

    for policy, budget in [("random", seconds), ("model", seconds / 3)]:
        with empty_store(bin_directory) as tuner:
            result = tuner.tune(*own, "--policy", policy, "--time", budget)
        name = f"{policy} for {budget:g} s, {result['trials']} trials"
        report(name, result["total"]["best_us"], "us")


def main() -> None:
    options = parser(__doc__)
    options.add_argument("workload", type=Path, help="MIOpenDriver lines")
    options.add_argument("--seconds", type=float, default=20, help="for each job")
    options.add_argument("--dtypes", nargs="+", choices=list(VERBS), default=list(VERBS))
    options.add_argument("--output", type=Path, help="append each job's JSON to this file")
    options.add_argument("--rates", action="store_true", help="measure the tuner instead")
    arguments = options.parse_args()
    if arguments.rates:
        measure_rates(arguments.bin, arguments.workload, arguments.seconds)
        return

    text = arguments.workload.read_text()
    for dtype in arguments.dtypes:
        with empty_store(arguments.bin) as tuner, tempfile.NamedTemporaryFile("w") as log:
            print(VERB.sub(VERBS[dtype], text), file=log, flush=True)
            job = tuner.tune(log.name, "--time", arguments.seconds)
        show(dtype, job, arguments.output)


if __name__ == "__main__":
    main()
