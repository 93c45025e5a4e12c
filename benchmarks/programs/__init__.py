"""What the benchmarks run on a terminal. Each writes its findings with `leave`."""

import json
from pathlib import Path


def leave(name: str, **findings: object) -> None:
    Path(f"{name}.json").write_text(json.dumps(findings))
