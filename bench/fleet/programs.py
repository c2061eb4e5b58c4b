"""A server and its workers, in a directory of their own."""

import os
import subprocess
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from harness import Tuner

Process = subprocess.Popen[bytes]


class Programs(ExitStack):
    """Stops what it started on leaving its `with` block."""

    def __init__(self, bin_directory: Path, directory: Path) -> None:
        super().__init__()
        self.directory = directory
        self.tuner = Tuner(bin_directory.resolve(), directory / "bench.db")
        self.socket = f"unix:{directory}/socket"

    def start(self, command: Sequence[object], **environment: str) -> Process:
        process = subprocess.Popen(
            [self.tuner.bin / str(command[0]), *map(str, command[1:])],
            env={**os.environ, **environment},
            stderr=subprocess.DEVNULL,
        )
        self.callback(stop, process)
        return process

    def start_server(self, *options: object) -> Process:
        """Returns once it listens."""
        # The server writes its address in the lock file.
        lock = Path(f"{self.tuner.database}.lock")
        lock.unlink(missing_ok=True)
        server = self.start(
            ["tuner-server", "--db", self.tuner.database, "--listen", self.socket, *options]
        )
        while not (lock.exists() and lock.stat().st_size):
            if server.poll() is not None:
                raise RuntimeError(f"{server.args!r} ended")
            time.sleep(0.001)
        return server

    def simulate(self, count: int, *options: object) -> Process:
        """Returns once that many simulated workers have connected."""
        workers = self.start(["simulated_workers", "--count", count, *options])
        self.await_workers(count)
        return workers

    def await_workers(self, count: int) -> None:
        deadline = time.monotonic() + 120
        while len(self.tuner.lines("workers")) < count:
            if time.monotonic() > deadline:
                raise RuntimeError(f"fewer than {count} workers connected")
            time.sleep(0.2)

    def trials(self) -> int:
        """Those that are stored, over all jobs."""
        return sum(job["trials"] for job in self.tuner.lines("jobs"))


def write_wide_job(directory: Path, name: str) -> Path:
    """A job of 100 million configurations, for workers that never compile it."""
    (directory / f"{name}.hip").write_text(f'extern "C" __global__ void {name}() {{}}\n')
    parameters = ", ".join(f'P{index}: "range(1, 11)"' for index in range(8))
    job = directory / f"{name}.yaml"
    job.write_text(f"""
kernel: {{file: {name}.hip, name: {name}}}
sizes: {{n: 1000000}}
parameters: {{{parameters}}}
launch: {{block: "64 * P0", grid: "ceil(n / (64 * P0 * P1))"}}
arguments:
  - {{name: y, type: f32, size: n, access: write}}
  - {{name: x, type: f32, size: n}}
  - {{name: n, type: i32, value: n}}
""")
    return job


def memory_mib(pid: int, field: str) -> float:
    """`field` is VmRSS, or VmHWM for the peak."""
    return int(Path(f"/proc/{pid}/status").read_text().split(f"{field}:")[1].split()[0]) / 1024


def stop(process: Process) -> None:
    process.terminate()
    process.wait()
