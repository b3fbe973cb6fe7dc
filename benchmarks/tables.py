"""What the benchmarks share: running a program, and printing Markdown tables."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    print_row(*columns)
    print_row(*["---"] * len(columns))


def results_of(program: Path, cache: str, *options: str) -> list[dict[str, Any]]:
    """The JSON objects that a benchmark prints, one on each line."""
    environment = os.environ | {"CONETRACK_CACHE": cache}
    output = subprocess.run([program, *options], check=True, stdout=subprocess.PIPE, text=True, env=environment).stdout
    return [json.loads(line) for line in output.splitlines()]
