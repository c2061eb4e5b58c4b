"""What the benchmarks share: running the programs, and printing a figure beside its target."""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]

ROOT = Path(__file__).resolve().parent.parent


def parser(description: str | None) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(description=description)
    result.add_argument("--bin", type=Path, default=ROOT / "build/bin", help="the programs' folder")
    return result


def report(name: str, value: float, unit: str = "", target: str = "") -> None:
    print(f"{name:<58}{value:>10.4g} {unit:<10}{target}", flush=True)


@dataclass
class Tuner:
    """tunectl, on one database."""

    bin: Path
    database: Path

    def start(self, *arguments: object) -> "subprocess.Popen[str]":
        command = [self.bin / "tunectl", *arguments, "--db", self.database, "--json"]
        return subprocess.Popen(
            [str(word) for word in command],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def lines(self, *arguments: object) -> list[Json]:
        return finish(self.start(*arguments))

    def tune(self, *arguments: object) -> Json:
        """The job's result, with the whole command's time as `wall_seconds`."""
        start = time.perf_counter()
        job = self.lines("tune", *arguments)[0]
        job["wall_seconds"] = time.perf_counter() - start
        return job


def finish(process: "subprocess.Popen[str]") -> list[Json]:
    output, errors = process.communicate()
    if process.returncode != 0:
        raise RuntimeError(f"{process.args!r} failed:\n{errors[-2000:]}\n{output[-2000:]}")
    return [json.loads(line) for line in output.splitlines()]


@contextmanager
def empty_store(bin_directory: Path) -> Iterator[Tuner]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        yield Tuner(bin_directory.resolve(), Path(directory) / "bench.db")


@contextmanager
def daemons(tuner: Tuner) -> Iterator[tuple[int, int]]:
    """A server on the database and one worker. Yields their process ids."""
    address = f"unix:{tuner.database}.sock"
    commands = [
        [tuner.bin / "tuner-server", "--listen", address, "--db", tuner.database],
        [tuner.bin / "tuner-worker", "--server", address],
    ]
    processes: list[subprocess.Popen[bytes]] = []
    try:
        for command in commands:
            words = [str(word) for word in command]
            processes.append(subprocess.Popen(words, stderr=subprocess.DEVNULL))
            time.sleep(0.2)
        while not tuner.lines("workers"):
            time.sleep(0.05)
        yield processes[0].pid, processes[1].pid
    finally:
        for process in reversed(processes):
            process.terminate()
            process.wait()
