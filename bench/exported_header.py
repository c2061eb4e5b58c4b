#!/usr/bin/env python3
"""Tunes one fp16 layer from a log of many M, and exports a header. Checks it at every M from 1 to
2,048, and times it, with cold weights, beside a kernel that was tuned for one M alone."""

import json
import re
import subprocess
from pathlib import Path

from harness import ROOT, Tuner, daemons, empty_store, parser, report

ALONE = [1, 5, 16, 43, 100, 230, 512, 777, 1250, 2000]


def export(tuner: Tuner, name: str, rows: list[int], n: int, k: int, seconds: float) -> Path:
    folder = tuner.database.parent
    log = folder / f"{name}.csv"
    log.write_text("".join(f"GemmTunableOp_Half_TN,tn_{n}_{m}_{k}_ld_{k}_{k}_{n}\n" for m in rows))
    result = tuner.tune(log, "--rivals", "own", "--time", f"{seconds}s")
    job = result["job"]
    for task in result["tasks"]:
        if int(task["work"]["gemm"]["m"]) in ALONE:
            settings = " ".join(f"{key}={value}" for key, value in task["best"]["config"].items())
            print(f"{task['name']}: {task['best']['time_us']:.1f} us, {settings}")
    header = folder / f"{name}.h"
    options: list[str | Path] = ["--namespace", name, "--output", header, "--db", tuner.database]
    subprocess.run([tuner.bin / "tunectl", "export", job, *options], check=True)
    return header


def main() -> None:
    options = parser(__doc__)
    options.add_argument("-n", type=int, default=4096)
    options.add_argument("-k", type=int, default=4096)
    options.add_argument("--logged", type=int, nargs="+", default=range(1, 1251), help="log's M")
    options.add_argument("--seconds", type=float, default=60, help="for the log")
    options.add_argument("--alone", type=int, nargs="*", default=ALONE, help="M to tune alone")
    options.add_argument("--alone-seconds", type=float, default=4, help="for each of those")
    given = options.parse_args()

    with empty_store(given.bin) as tuner:
        n, k = given.n, given.k
        with daemons(tuner):
            headers = [export(tuner, "tuned", given.logged, n, k, given.seconds)]
            for m in given.alone:
                headers.append(export(tuner, f"alone{m}", [m], n, k, given.alone_seconds))
        folder = tuner.database.parent
        (folder / "headers.h").write_text(
            "".join(f'#include "{header.name}"\n' for header in headers)
            + f"#define LAYER_N {n}\n#define LAYER_K {k}\n#define COMPARISONS "
            + " ".join(f"COMPARE({m})" for m in given.alone)
            + "\n"
        )
        texts = [header.read_text() for header in headers]
        # The longest names the chip's own features, if any header needs them.
        command = max((re.findall(r"//   ((?:nv|hip)cc .*)", text)[0] for text in texts), key=len)
        driver = ROOT / "bench/kernels/exported_header.cu"
        subprocess.run([*command.split(), "-I", folder, driver, "-o", folder / "run"], check=True)
        result = json.loads(subprocess.check_output([folder / "run"]))

    report("kernels in the header", texts[0].count("inline bool Run"))
    report("M from 1 to 2,048 with a wrong result", result["wrong"], target="0")
    for m, header_us, alone_us in result["times"]:
        name = f"M = {m}: {header_us:.1f} us, and {alone_us:.1f} us tuned alone"
        report(name, header_us / alone_us, "x", "at most 1.10")
    if result["wrong"]:
        raise SystemExit(1)


if __name__ == "__main__":
    main()
