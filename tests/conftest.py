import os
import subprocess
from pathlib import Path

import pytest
from scans import Bench

BUILD = Path(os.environ.get("CONETRACK_BUILD", Path(__file__).parents[1] / "build"))


class Program:
    path = BUILD / "bin" / "conetrack"
    old_driver = BUILD / "old_driver"

    def __call__(self, *arguments, status=0, **options):
        result = subprocess.run(
            [self.path, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options
        )
        assert result.returncode == status, result.stderr
        return result

    def refuses(self, *arguments, saying, status=1, **options):
        """Also checks that the working folder is left as it was."""
        before = sorted(Path().rglob("*"))
        message = self(*arguments, status=status, **options).stderr
        for words in saying:
            assert words in message
        assert sorted(Path().rglob("*")) == before

    def facts(self, *arguments):
        return {line[:20].strip(): line[20:] for line in self(*arguments).stdout.splitlines()}


@pytest.fixture
def conetrack(tmp_path, monkeypatch):
    """The program, run in an empty working folder."""
    monkeypatch.chdir(tmp_path)
    return Program()


@pytest.fixture
def rtk_scan(conetrack):
    """Writes projections.mha and geometry.xml, and returns the stack."""
    return Bench().write_rtk_scan()
