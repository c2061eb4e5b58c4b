"""The page of a job of 100,000 trials, and the records of a job of 5,000 tasks.

The server records the trials itself, from simulated workers.
"""

import subprocess
import tempfile
import time
from pathlib import Path

from harness import Tuner, parser, report

from fleet.programs import Programs, stop, write_wide_job


def time_output(tuner: Tuner, output: Path, *arguments: object) -> float:
    """The seconds that a command takes to write `output`, with its own server's start."""
    command = [tuner.bin / "tunectl", *arguments, "--db", tuner.database, "--output", output]
    start = time.perf_counter()
    subprocess.run([str(word) for word in command], check=True, capture_output=True)
    return time.perf_counter() - start


def tune(programs: Programs, name: str, tasks: int, trials: int) -> None:
    job = write_wide_job(programs.directory, name)
    with job.open("a") as file:
        file.write("problems:\n")
        file.writelines(f"  - {{n: {1_000_000 + index}}}\n" for index in range(tasks))
    programs.tuner.tune(job, "--policy", "random", "--trials", trials)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--trials", type=int, default=100_000)
    arguments.add_argument("--tasks", type=int, default=5_000, help="of the records")
    arguments.add_argument("--keep", type=Path, help="a new folder for the database and the page")
    options = arguments.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder: Path = (options.keep or Path(temporary, "bench")).resolve()
        folder.mkdir()
        with Programs(options.bin, folder) as programs:
            server = programs.start_server()
            workers = programs.simulate(20, "--server", programs.socket)
            # A page charts 20 tasks at most, so this is as large as one gets.
            tune(programs, "searched", 20, options.trials)
            report("trials", programs.trials() / 1e3, "thousand")
            tune(programs, "listed", options.tasks, options.tasks)
            stop(workers)
            stop(server)
        tuner, page, records = programs.tuner, folder / "report.html", folder / "records.json"
        report("`tunectl report`", time_output(tuner, page, "report", 1), "s", "under 2")
        report("  the page", page.stat().st_size / 1e6, "MB", "under 5")
        report(f"writing {options.tasks} records", time_output(tuner, records, "watch", 2), "s")
        report("  the file", records.stat().st_size / 1e6, "MB")
        table = folder / "table.csv"
        report("exporting them as CSV", time_output(tuner, table, "export", records), "s")


if __name__ == "__main__":
    main()
