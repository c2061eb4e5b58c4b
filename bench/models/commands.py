"""tunectl's three commands on one model, with what each took."""

import os
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy
from harness import Json, empty_store, finish


def resident_mib(client: int) -> float:
    """Of a tunectl and the server that it started. Workers and their compilers are left out."""
    pages = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError, IndexError):
            fields = path.read_text().rpartition(")")[2].split()
            if str(client) in (path.parent.name, fields[1]):
                pages += int(fields[21])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


@dataclass
class Commands:
    bin: Path
    model: Path
    # STEM.in.npz and STEM.expected.npz exist, and all that is made is named after it.
    stem: Path
    flags: list[str]

    def start(self, *arguments: object) -> "subprocess.Popen[str]":
        words = [str(word) for word in (self.bin / "tunectl", *arguments, "--json")]
        return subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def tune(self, *options: str) -> Json:
        with empty_store(self.bin) as tuner:
            return tuner.tune(self.model, *self.flags, *options, "--output", f"{self.stem}.json")

    def compile(self, kind: str) -> Json:
        """`kind` is "tuned" or "untuned". Adds `wall_seconds` and `peak_mib` to the result."""
        records = ["--tuning-records", f"{self.stem}.json"] if kind == "tuned" else []
        start, peak = time.perf_counter(), 0.0
        output = f"{self.stem}.{kind}.tar"
        process = self.start("compile", self.model, *self.flags, *records, "--output", output)
        while process.poll() is None:
            peak = max(peak, resident_mib(process.pid))
            time.sleep(0.02)
        return finish(process)[0] | {"wall_seconds": time.perf_counter() - start, "peak_mib": peak}

    def run(self, kind: str, repeats: int) -> Json:
        """Adds `error`: the largest difference from ONNX Runtime, over the output's range."""
        output = f"{self.stem}.{kind}.npz"
        files = [f"{self.stem}.{kind}.tar", "--inputs", f"{self.stem}.in.npz", "--output", output]
        result = finish(self.start("run", *files, "--repeat", repeats, "--profile"))[0]
        ours = numpy.load(output)["output_0"]
        theirs = numpy.load(f"{self.stem}.expected.npz")["output_0"]
        return result | {"error": float(numpy.abs(ours - theirs).max() / numpy.ptp(theirs))}
