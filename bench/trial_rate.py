"""Checked trials a second beside Kernel Tuner, on one kernel and the same configurations.

Both try every configuration and check each against a reference. Ours is timed as a whole command
from an empty store; Kernel Tuner's imports, inputs and reference are left out of its time.
"""

import json
import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from harness import ROOT, empty_store, parser, report

KERNEL = ROOT / "bench/kernels/matmul.cu"
SIDE = 1024
PARAMETERS = {
    "block_size_x": [8, 16, 32],
    "block_size_y": [4, 8, 16],
    "tile_x": [1, 2, 4, 8],
    "tile_y": [1, 2, 4, 8],
    "depth": [8, 16, 32],
}
CONSTRAINT = "depth * (block_size_x * tile_x + block_size_y * tile_y + 1) * 4 <= 49152"


def our_job() -> str:
    return json.dumps(
        {
            "kernel": {"file": str(KERNEL), "name": "matmul"},
            "sizes": {"n": SIDE},
            "parameters": PARAMETERS,
            "constraints": [CONSTRAINT],
            "launch": {
                "block": ["block_size_x", "block_size_y"],
                "grid": ["n // (block_size_x * tile_x)", "n // (block_size_y * tile_y)"],
            },
            "arguments": [
                {"name": "c", "type": "f32", "size": "n * n", "access": "write"},
                {"name": "a", "type": "f32", "size": "n * n"},
                {"name": "b", "type": "f32", "size": "n * n"},
                {"name": "n", "type": "i32", "value": "n"},
            ],
        }
    )


def run_kernel_tuner(backend: str, caches: str, seconds: float) -> tuple[int, float]:
    """Its trials and their time. Its compiler caches start empty, as ours do."""
    os.environ["CUPY_CACHE_DIR"] = os.environ["CUDA_CACHE_PATH"] = caches
    import kernel_tuner
    import numpy as np

    a, b = np.random.default_rng(0).uniform(-1, 1, (2, SIDE, SIDE)).astype(np.float32)
    expected = a @ b
    start = time.perf_counter()
    results, _ = kernel_tuner.tune_kernel(
        "matmul",
        KERNEL.read_text(),
        (SIDE, SIDE),
        [np.zeros_like(a), a, b, np.int32(SIDE)],
        PARAMETERS,
        restrictions=[CONSTRAINT],
        grid_div_x=["block_size_x", "tile_x"],
        grid_div_y=["block_size_y", "tile_y"],
        answer=[expected, None, None, None],
        atol=1e-3,
        lang=backend,
        compiler_options=["--std=c++17"],
        strategy="random_sample" if seconds else "brute_force",
        strategy_options={"time_limit": seconds, "max_fevals": 400} if seconds else None,
        quiet=True,
    )
    return len(results), time.perf_counter() - start


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--backends", nargs="+", default=["cupy", "nvcuda"], help="the peer's")
    options.add_argument("--peer-seconds", type=float, default=0, help="only sample the peer")
    arguments = options.parse_args()

    with empty_store(arguments.bin) as tuner:
        path: Path = tuner.database.with_name("matmul.json")
        path.write_text(our_job())
        job = tuner.tune(path, "--policy", "exhaustive")
    ours = job["trials"] / job["wall_seconds"]
    report(f"ours: {job['tasks'][0]['outcomes']} in {job['wall_seconds']:.1f} s", ours, "trials/s")

    rates = []
    for backend in arguments.backends:
        with tempfile.TemporaryDirectory() as caches, ProcessPoolExecutor(1) as pool:
            run = pool.submit(run_kernel_tuner, backend, caches, arguments.peer_seconds)
            trials, seconds = run.result()
        rates.append(trials / seconds)
        report(f"Kernel Tuner, {backend}: {trials} in {seconds:.1f} s", rates[-1], "trials/s")
    report("against its faster back end", ours / max(rates), "x", "at least 10")


if __name__ == "__main__":
    main()
