"""Times every feature on one device, each beside its fastest installed peer or its floor."""

import argparse
import os
import tempfile
from pathlib import Path

import conetrack as ct

from benchmarks import arrays, files, kernels
from benchmarks.bench import Bench
from benchmarks.timing import print_heading
from benchmarks.workloads import SCANS

GROUPS = {
    group.__name__: group
    for group in (
        arrays.operators,
        arrays.iterative,
        arrays.fields,
        files.scans,
        files.scanner,
        files.breathing,
        files.sequences,
        kernels.backprojection,
        kernels.stencils,
        kernels.matching,
        kernels.live,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", help="by default the first of `conetrack devices`")
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=list(GROUPS), help="by default all")
    parser.add_argument("--cases", nargs="+", choices=SCANS, default=list(SCANS), help="scans; by default all")
    parser.add_argument("--no-peers", action="store_true", help="they take most of the time")
    parser.add_argument("--programs", type=Path, default=Path("build/bin"), help="folder of the built programs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        # Nothing is tuned, and the user's cache and list of recent files stay as they are.
        os.environ.update(CONETRACK_CACHE=f"{home}/cache", XDG_CONFIG_HOME=home)
        devices = ct.devices()
        bench = Bench(options.programs, options.device or next(iter(devices)), options.cases, not options.no_peers)
        print(devices.get(bench.device, bench.device), end="\n\n")
        print_heading()
        for group in options.groups:
            GROUPS[group](bench)
            ct.release_devices()


if __name__ == "__main__":
    main()
