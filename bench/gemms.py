"""Tunes a list of GEMMs with the vendor's library competing, and compares the two sides.

For example, with two parts of the list, each tuned as a job of its own:

    gemms.py sizes.yaml --dtypes fp32 fp16 --row large:1-3 --row skinny:4-10
"""

import tempfile
from itertools import product
from pathlib import Path

import yaml
from harness import Json, empty_store, parser
from rivals import show

DTYPES = ["fp32", "fp16", "bf16"]


def tune(bin_directory: Path, items: list[Json], *flags: object) -> Json:
    with empty_store(bin_directory) as tuner, tempfile.NamedTemporaryFile("w") as sizes:
        print(yaml.safe_dump(items), file=sizes, flush=True)
        return tuner.tune(sizes.name, *flags)


def parse_row(text: str) -> tuple[str, slice]:
    name, numbers = text.rsplit(":", 1)
    first, last = map(int, numbers.split("-"))
    return name, slice(first - 1, last)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("workload", type=Path, help="tune_gemm's YAML")
    options.add_argument("--seconds", type=float, default=12, help="for each job")
    options.add_argument("--dtypes", nargs="+", choices=DTYPES, default=DTYPES)
    options.add_argument("--cold", action="store_true", help="B is weights, out of the cache")
    options.add_argument("--row", type=parse_row, action="append", metavar="NAME:FIRST-LAST")
    options.add_argument("--output", type=Path, help="append each job's JSON to this file")
    arguments = options.parse_args()

    items: list[Json] = yaml.safe_load(arguments.workload.read_text())
    flags = ["--time", arguments.seconds, *(["--cold"] if arguments.cold else [])]
    for dtype, (name, part) in product(arguments.dtypes, arguments.row or [("all", slice(None))]):
        more = {"dtype": dtype, **({"constant_b": True} if arguments.cold else {})}
        job = tune(arguments.bin, [item | more for item in items[part]], *flags)
        show(f"{name}, {dtype}", job, arguments.output)


if __name__ == "__main__":
    main()
