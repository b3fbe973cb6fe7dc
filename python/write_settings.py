"""Writes conetrack/_settings.py, the types of the keyword arguments, from the settings that the C++ code lists."""

import importlib
import sys
from pathlib import Path

HEAD = '''"""The keyword arguments. The build writes this file."""

from os import PathLike
from typing import Literal, TypedDict

from numpy.typing import ArrayLike

type StrPath = str | PathLike[str]
'''
NAMED_ARGUMENTS = {"scan", "sequence", "output"}


def main(package: Path) -> None:
    sys.path.insert(0, str(package))  # The package itself cannot be imported yet.
    lines = [HEAD]
    for title, settings in importlib.import_module("_core").keywords.items():
        lines.append(f"\nclass {title}(TypedDict, total=False):")
        for name, kind, text in settings:
            if name not in NAMED_ARGUMENTS and (title, name) != ("MethodSettings", "method"):
                lines += [f"    {name}: {kind} | None", f'    """{text}."""']
        lines.append("")
    (package / "_settings.py").write_text("\n".join(lines))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
