#!/usr/bin/env bash
# Needs a configured build, for its compile commands.
set -euo pipefail

sources() { git ls-files -z --cached --others --exclude-standard "$@"; }

sources '*.cpp' '*.h' '*.cu' '*.cuh' | xargs -0 clang-format --dry-run --Werror
ruff format --check .
ruff check .
MYPYPATH=build/python PYTHONPATH= mypy benchmarks python/write_settings.py build/python/conetrack
sources '*.cpp' | xargs -0 -n 1 -P "$(nproc)" clang-tidy -p build --quiet
