#!/usr/bin/env bash
set -euo pipefail
git ls-files -z --cached --others --exclude-standard '*.cpp' '*.h' '*.cu' '*.cuh' | xargs -0 clang-format -i
ruff format --quiet .
