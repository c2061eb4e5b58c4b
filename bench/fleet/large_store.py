"""Starting, querying, backing up and pruning a store of a million trials.

The server records them itself, from simulated workers.
"""

import statistics
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

from harness import parser, report

from fleet.programs import Programs, memory_mib, stop, write_wide_job


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def fill(programs: Programs, jobs: int, trials: int) -> None:
    server = programs.start_server()
    workers = programs.simulate(50, "--server", programs.socket)
    for number in range(jobs):
        job = write_wide_job(programs.directory, f"kernel{number}")
        programs.tuner.lines("submit", job, "--policy", "random", "--trials", trials // jobs)
    for number in range(jobs):
        programs.tuner.lines("watch", number + 1)
    report("stored", programs.trials() / 1e6, "M trials")
    report("the server's peak memory", memory_mib(server.pid, "VmHWM"), "MiB")
    stop(workers)
    stop(server)
    report("the database", programs.tuner.database.stat().st_size / 2**20, "MiB")


def report_upkeep(programs: Programs, name: str, work: Callable[[], object]) -> None:
    """`workers` waits on the same thread of the server as results do."""
    thread = threading.Thread(target=work)
    start = time.perf_counter()
    thread.start()
    slowest = 0.0
    while thread.is_alive():
        slowest = max(slowest, seconds_of(lambda: programs.tuner.lines("workers")))
    report(name, time.perf_counter() - start, "s")
    report("  the slowest `tunectl workers` meanwhile", 1e3 * slowest, "ms")


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--trials", type=int, default=1_000_000)
    arguments.add_argument("--jobs", type=int, default=200)
    options = arguments.parse_args()
    with tempfile.TemporaryDirectory() as name, Programs(options.bin, Path(name)) as programs:
        tuner = programs.tuner
        fill(programs, options.jobs, options.trials)
        report("start, until it listens", seconds_of(programs.start_server), "s", "under 1")
        times = [seconds_of(lambda: tuner.lines("best")) for _ in range(21)]
        report("`tunectl best`, the first time", 1e3 * times[0], "ms", "under 50")
        report("`tunectl best`, the median of 21", 1e3 * statistics.median(times), "ms", "under 50")

        backup = ["tunectl", "backup", f"{name}/backup.db", "--server", programs.socket]
        report_upkeep(programs, "backup", lambda: programs.start(backup).wait())
        report("  its database", Path(name, "backup.db").stat().st_size / 2**20, "MiB")
        report_upkeep(programs, "prune", lambda: tuner.lines("prune", "--older-than", "0s"))
        report("  the database afterwards", tuner.database.stat().st_size / 2**20, "MiB")


if __name__ == "__main__":
    main()
