"""Holds the schema of jobs against the examples, and against slips that an editor should flag."""

import json
import sys
from pathlib import Path

import jsonschema
import yaml

root = Path(sys.argv[1])
schema = json.loads((root / "docs/job.schema.json").read_text())
jsonschema.Draft202012Validator.check_schema(schema)
validator = jsonschema.Draft202012Validator(schema)

jobs = [yaml.safe_load(path.read_text()) for path in root.glob("examples/*/*.yaml")]
assert len(jobs) >= 7
for job in jobs:
    validator.validate(job)

scale = yaml.safe_load((root / "examples/scale/scale.hip.yaml").read_text())
for slip in ({"parametres": {}}, {"timing": "hot"}, {"launch": {"block": 64}}, {"arguments": [{}]}):
    assert not validator.is_valid(scale | slip), slip
