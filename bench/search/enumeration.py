#!/usr/bin/env python3
"""Times the enumeration of T1 files' spaces beside Kernel Tuner (pip install kernel_tuner)."""

import argparse
import json
import statistics
import subprocess
import time
from pathlib import Path

from kernel_tuner.searchspace import Searchspace

PROGRAM = Path(__file__).resolve().parents[2] / "build/bin/search_enumerate"
ROUNDS = 7


def ours(path: Path) -> tuple[int, float]:
    count, milliseconds = subprocess.check_output([PROGRAM, path], text=True).split()
    return int(count), float(milliseconds)


def kernel_tuner(path: Path) -> tuple[int, float]:
    space = json.loads(path.read_text())["ConfigurationSpace"]
    # As Kernel Tuner reads them.
    parameters = {p["Name"]: eval(p["Values"]) for p in space["TuningParameters"]}
    restrictions = [condition["Expression"] for condition in space["Conditions"]]
    start = time.perf_counter()
    built = Searchspace(parameters, restrictions, max_threads=1024)
    return built.size, (time.perf_counter() - start) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="T1 files that you trust as Python")
    for path in parser.parse_args().files:
        mine, peer = zip(*((ours(path), kernel_tuner(path)) for _ in range(ROUNDS)), strict=True)
        my_time = statistics.median(milliseconds for _, milliseconds in mine)
        peer_time = statistics.median(milliseconds for _, milliseconds in peer)
        print(
            f"{path.name}: {mine[0][0]} valid in {my_time:.1f} ms; "
            f"Kernel Tuner {peer[0][0]} in {peer_time:.1f} ms; {peer_time / my_time:.1f}x"
        )


if __name__ == "__main__":
    main()
