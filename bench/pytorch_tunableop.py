#!/usr/bin/env python3
"""Has real PyTorch record its GEMMs, tunes that log, and has PyTorch load and use the export."""

import os
import subprocess
import sys

from harness import empty_store, parser, report

WORK = """
import torch
import torch.cuda.tunable as tunable
def random(*shape, dtype=torch.float16): return torch.randn(*shape, device="cuda").to(dtype)
linear = torch.nn.functional.linear
for m in (1, 24):
    linear(random(m, 256), random(384, 256))
linear(*(random(*shape, dtype=torch.bfloat16) for shape in [(40, 256), (128, 256), (128,)]))
random(48, 160, dtype=torch.float32)[:, :128] @ random(128, 64, dtype=torch.float32)
torch.bmm(random(6, 32, 64), random(6, 64, 48))
torch.cuda.synchronize()
for validator in tunable.get_validators(): print("Validator", *validator, sep=",")
for result in tunable.get_results(): print(*result, sep=",")
"""


def pytorch(**settings: object) -> str:
    settings.update(ENABLED=1, TUNING=0)
    variables = {f"PYTORCH_TUNABLEOP_{name}": str(value) for name, value in settings.items()}
    return subprocess.check_output(
        [sys.executable, "-c", WORK], env=os.environ | variables, text=True
    )


def keys(text: str) -> set[str]:
    return {",".join(row.split(",")[:2]) for row in text.splitlines() if "TunableOp" in row}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--library", help="PyTorch's own torch/lib, on ROCm")
    given = options.parse_args()
    with empty_store(given.bin) as tuner:
        folder = tuner.database.parent
        log, validators, ours = (folder / name for name in ["log0.csv", "theirs.csv", "ours0.csv"])
        validators.write_text(
            pytorch(RECORD_UNTUNED=1, UNTUNED_FILENAME=folder / "log.csv", FILENAME=folder / "x")
        )
        library = ["--library", given.library] if given.library else []
        job = tuner.tune(log, "--rivals", "library", "--time", "3s", "--strict", *library)["job"]
        export = [tuner.bin / "tunectl", "export", job, "--format", "tunableop", "--output", ours]
        subprocess.run([*export, "--validators", validators, "--db", tuner.database], check=True)
        print(ours.read_text())
        recorded = keys(log.read_text())
        loaded = keys(pytorch(FILENAME=folder / "ours.csv"))
    report("GEMMs that PyTorch recorded", len(recorded))
    report("of those, loaded from our file", len(recorded & loaded), target="all")
    if not recorded or recorded != loaded:
        raise SystemExit(f"these differ: {recorded ^ loaded}")


if __name__ == "__main__":
    main()
