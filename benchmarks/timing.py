"""How everything is timed, and the table that the figures go into."""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any


def median_ms(call: Callable[[], object], prepare: Callable[[], object] = lambda: None) -> float:
    """Of the calls after the first, for about a second. A call of over five seconds is made once."""
    seconds: list[float] = []
    while sum(seconds[1:]) < 1 and len(seconds) < 30 and max(seconds, default=0) < 5:
        prepare()
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    return 1e3 * statistics.median(seconds[1:] or seconds)


def output_of(*command: object) -> str:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"{command} failed: {done.stderr}")
    return done.stdout


def process_ms(*command: object) -> float:
    # The last command's files would otherwise be written out during this one.
    return median_ms(lambda: output_of(*command), os.sync)


def results_of(program: Path, *options: object) -> list[dict[str, Any]]:
    """The JSON objects that a benchmark prints, one on each line."""
    return [json.loads(line) for line in output_of(program, *options).splitlines()]


@dataclass(frozen=True)
class Mark:
    """What a time is set against: a peer's, or a floor."""

    name: str
    ms: float
    is_floor: bool = False

    def verdict(self, ours_ms: float) -> str:
        ratio = ours_ms / self.ms if self.is_floor else self.ms / ours_ms
        holds = ratio <= 2 if self.is_floor else ratio >= 2
        return f"{ratio:.1f}x {'the floor' if self.is_floor else 'as fast'}{'' if holds else ' (gap)'}"


def figure(ms: float) -> str:
    return f"{ms:,.0f}" if ms >= 100 else f"{ms:.3g}"


def print_heading() -> None:
    print("| Job | Case | Through | ms | Peer or floor, ms | Ratio |\n|---|---|---|---|---|---|")


def print_row(job: str, case: str, through: str, ms: float, mark: Mark | None) -> None:
    beside = (f"{mark.name}: {figure(mark.ms)}", mark.verdict(ms)) if mark else ("", "")
    print("|", " | ".join((job, case, through, figure(ms), *beside)), "|", flush=True)
