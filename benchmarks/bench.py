"""What one run of the benchmarks works with."""

from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from benchmarks.workloads import SCANS, Workload

CPU_COARSENING = 3


@dataclass(frozen=True)
class Bench:
    programs: Path
    device: str
    cases: list[str]
    with_peers: bool

    @property
    def is_gpu(self) -> bool:
        return self.device.startswith("cuda")

    def scan(self, case: str) -> Workload:
        return SCANS[case] if self.is_gpu or case == "tiny" else SCANS[case].coarsened(CPU_COARSENING)

    def has(self, peer: ModuleType) -> bool:
        return self.with_peers and peer.is_available()
