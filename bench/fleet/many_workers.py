"""How many trials a second one server records from 1,000 simulated workers, over TLS."""

import os
import resource
import socket
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from harness import parser, report

from fleet.programs import Programs, memory_mib, write_wide_job

WORKERS = 1000


@dataclass
class Reading:
    trials: int
    seconds: float
    cpu_seconds: float
    resident_mib: float
    peak_mib: float


def read(programs: Programs, pid: int) -> Reading:
    trials = programs.trials()
    ticks = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[11:13]
    return Reading(
        trials,
        time.perf_counter(),
        sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"),
        memory_mib(pid, "VmRSS"),
        memory_mib(pid, "VmHWM"),
    )


def free_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


def measure(programs: Programs, policy: str, seconds: float, trial_seconds: float) -> None:
    cluster = programs.directory / "cluster"
    address = free_address()
    programs.start(["tunectl", "cluster", "init", cluster, "--address", address]).wait()
    server = programs.start_server("--listen", address, "--cluster", cluster)
    programs.simulate(
        WORKERS, "--credential", cluster / "worker.credential", "--trial-seconds", trial_seconds
    )
    job = write_wide_job(programs.directory, "wide")
    programs.tuner.lines("submit", job, "--policy", policy, "--time", "1h")

    # The first leases go out all at once.
    time.sleep(3)
    first = read(programs, server.pid)
    time.sleep(seconds)
    last = read(programs, server.pid)
    connected = len(programs.tuner.lines("workers"))

    trials = last.trials - first.trials
    target = "at least 2000" if policy == "random" else ""
    report(f"{policy}: workers still connected", connected, target=str(WORKERS))
    report(f"{policy}: recorded", trials / (last.seconds - first.seconds), "trials/s", target)
    cpu_seconds = last.cpu_seconds - first.cpu_seconds
    report(f"{policy}: the server's processor time", 1e6 * cpu_seconds / trials, "us/trial")
    report(f"{policy}: the server's peak memory", last.peak_mib, "MiB", "under 1024")
    growth = last.resident_mib - first.resident_mib
    report(f"{policy}: its growth", growth * 2**20 / trials, "B/trial")


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--seconds", type=float, default=20, help="for each policy")
    arguments.add_argument("--policy", nargs="+", default=["random", "model"])
    arguments.add_argument(
        "--trial-seconds", type=float, default=0, help="by default, workers answer at once"
    )
    options = arguments.parse_args()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    for policy in options.policy:
        with tempfile.TemporaryDirectory() as name, Programs(options.bin, Path(name)) as programs:
            measure(programs, policy, options.seconds, options.trial_seconds)


if __name__ == "__main__":
    main()
