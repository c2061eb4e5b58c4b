"""Memory of the server, the daemon and an NVIDIA GPU over thousands of trials of one kernel."""

import json
import os
import threading
from pathlib import Path

from harness import ROOT, Json, Tuner, daemons, empty_store, parser, report


def resident_mib(pid: int) -> float:
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def tune_watching_memory(tuner: Tuner, *arguments: object) -> Json:
    import pynvml

    pynvml.nvmlInit()
    gpu = pynvml.nvmlDeviceGetHandleByIndex(0)
    samples: list[tuple[float, float, float]] = []
    done = threading.Event()
    with daemons(tuner) as (server, worker):

        def sample() -> None:
            while not done.wait(1):
                used = pynvml.nvmlDeviceGetMemoryInfo(gpu).used / 2**20
                samples.append((resident_mib(server), resident_mib(worker), used))

        sampler = threading.Thread(target=sample)
        sampler.start()
        try:
            job = tuner.tune(*arguments)
        finally:
            done.set()
            sampler.join()
    print(f"MiB in use after each fifth of {job['trials']} trials")
    for column, name in enumerate(["server", "daemon", "GPU"]):
        fifths = [samples[max(len(samples) * k // 5 - 3, 0)][column] for k in range(1, 6)]
        print(f"  {name:<8}" + "".join(f"{mib:9.1f}" for mib in fifths))
    return job


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--trials", type=int, default=5000)
    arguments = options.parse_args()
    job = {
        "kernel": {"file": str(ROOT / "examples/scale/scale.hip"), "name": "scale"},
        "sizes": {"n": 1000003},
        "parameters": {"BLOCK": "range(16, 1025)", "ITEMS": "range(1, 9)"},
        "launch": {"block": "BLOCK", "grid": "ceil(n / (BLOCK * ITEMS))"},
        "arguments": [
            {"name": "y", "type": "f32", "size": "n", "access": "write"},
            {"name": "x", "type": "f32", "size": "n"},
            {"name": "n", "type": "i32", "value": "n"},
        ],
    }
    with empty_store(arguments.bin) as tuner:
        path = tuner.database.with_name("scale.json")
        path.write_text(json.dumps(job))
        result = tune_watching_memory(tuner, path, "--trials", arguments.trials)
    report("checked trials a second", result["trials"] / result["wall_seconds"])


if __name__ == "__main__":
    main()
