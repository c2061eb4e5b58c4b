"""How much faster a job runs on eight GPUs, one of which fails, than on one.

The GPUs are the HIP double's, whose launches sleep. That measures the scheduling, and no hardware.
"""

import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import ROOT, finish, parser, report

from fleet.programs import Programs

KERNEL = """
KERNEL(64) nap(GLOBAL float* y, GLOBAL float* x) {
  y[THREAD] = 2 * x[THREAD];
  if (THREAD == 0) hip_double_spend(MODE == 7 ? LAUNCH_US / 2 : LAUNCH_US);
}
"""

JOB = """
kernel: {{file: nap.kernel, name: nap, language: portable}}
parameters: {{MODE: "range({trials})", LAUNCH_US: [{launch_us}]}}
launch: {{block: 64, grid: 1}}
arguments:
  - {{name: y, type: f32, size: 64, access: write}}
  - {{name: x, type: f32, size: 64}}
"""


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument(
        "--double", type=Path, default=ROOT / "build/tests/hip_double/libamdhip64.so"
    )
    arguments.add_argument("--trials", type=int, default=800)
    arguments.add_argument("--launch-ms", type=int, default=500)
    options = arguments.parse_args()

    def seconds_on(gpus: int) -> float:
        with tempfile.TemporaryDirectory() as name, Programs(options.bin, Path(name)) as programs:
            directory = Path(name)
            state = directory / "double"
            state.mkdir()
            (directory / "nap.kernel").write_text(KERNEL)
            (directory / "nap.yaml").write_text(
                JOB.format(trials=options.trials, launch_us=1000 * options.launch_ms)
            )
            programs.start_server()
            programs.start(
                ["tuner-worker", "--server", programs.socket, "--device", "hip"],
                TUNER_HIP_LIBRARY=os.fspath(options.double),
                TUNER_HIPRTC_LIBRARY=os.fspath(options.double),
                HIP_DOUBLE_GPUS=str(gpus),
                HIP_DOUBLE_STATE=os.fspath(state),
                TUNER_SANDBOX_READ=os.fspath(ROOT / "tests/hip_double/kernel"),
                TUNER_SANDBOX_WRITE=os.fspath(state),
            )
            programs.await_workers(1)

            start = time.perf_counter()
            tuning = programs.tuner.start("tune", directory / "nap.yaml", "--policy", "exhaustive")
            if gpus > 1:
                while programs.trials() < gpus:
                    time.sleep(0.2)
                (state / "broken-3").touch()
            task = finish(tuning)[0]["tasks"][0]
            seconds = time.perf_counter() - start

            devices = programs.tuner.lines("workers")[0]["devices"]
            broken = sum(bool(device.get("broken")) for device in devices)
            if task["outcomes"] != {"ok": options.trials} or broken != (gpus > 1):
                raise RuntimeError(f"{broken} GPUs are broken, and the task ended as {task}")
            return seconds

    # Both sleep nearly all the time, so they can share the host.
    with ThreadPoolExecutor() as pool:
        one, eight = pool.map(seconds_on, [1, 8])
    report("one GPU", one, "s")
    report("eight GPUs, of which one fails after eight trials", eight, "s")
    report("speed-up", one / eight, "x", "at least 6")


if __name__ == "__main__":
    main()
