"""The manual's examples run, pass a strict type check, and give what they say."""

import os
import re
import subprocess
import sys
from pathlib import Path

import conetrack as ct
import numpy as np

ROOT = Path(__file__).parents[2]


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)


def test_python_examples(conetrack):
    for line in examples("docs/python.md", "sh")[0].splitlines():
        conetrack(*line.split()[1:])
    script = "\n".join(examples("docs/python.md", "python"))
    names = {}
    exec(script, names)
    assert np.corrcoef(names["estimate"].ravel(), names["truth"].ravel())[0, 1] > 0.8
    assert ct.read_volume("volume.nii.gz").grid.size == names["grid"].size

    Path("examples.py").write_text(script + "\nct.fdk(scan.projections, scan.geometry, filter='sharp')\n")
    environment = os.environ | {"MYPYPATH": str(Path(ct.__file__).parents[1])}
    report = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "examples.py"], capture_output=True, text=True, env=environment
    ).stdout
    assert report.count("error:") == 1, report
    assert "sharp" in report


def test_an_installation_serves_the_command_line_python_and_cmake(conetrack, tmp_path):
    prefix = tmp_path / "a prefix"

    def run(*command, **variables):
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | variables
        result = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=environment)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    run("cmake", "--install", conetrack.path.parents[1], "--prefix", prefix)
    run(prefix / "bin/conetrack", "simulate", "-o", "scan", "--views", 60, "--panel", "64,48", "--pitch", 6)
    modules = str(next(prefix.glob("lib/python*/site-packages")))
    script = "import conetrack as ct; print(ct.__file__, ct.reconstruct('scan').values.max() > 0.02)"
    assert run(sys.executable, "-c", script, PYTHONPATH=modules) == f"{modules}/conetrack/__init__.py True\n"
    entry = (prefix / "share/applications/conetrack.desktop").read_text()
    assert f'Exec="{prefix}/bin/conetrack-gui" %f' in entry
    assert Path(re.search("Icon=(.*)", entry)[1]).is_file()

    Path("CMakeLists.txt").write_text(examples("docs/installing.md", "cmake")[0])
    Path("main.cpp").write_text(examples("docs/installing.md", "cpp")[0])
    paths = f"-DCMAKE_PREFIX_PATH={prefix};{sys.prefix}"
    run("cmake", "-S", ".", "-B", "example", "-G", "Ninja", paths, "-DCMAKE_CXX_FLAGS=-march=native")
    run("cmake", "--build", "example")
    run("example/example", "scan", "volume.nii")
    np.testing.assert_allclose(ct.read_volume("volume.nii").values, ct.reconstruct("scan").values, atol=1e-5)
