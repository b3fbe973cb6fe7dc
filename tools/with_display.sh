#!/usr/bin/env bash
# Runs a command on a virtual display of its own.
set -euo pipefail

coproc server {
    exec Xvfb -displayfd 1 -screen 0 2800x1600x24 -dpi 96 -nolisten tcp -xkbdir "$CONDA_PREFIX/share/xkeyboard-config-2" 2>/dev/null
}
trap 'kill "$server_PID"' EXIT
read -r number <&"${server[0]}"
DISPLAY=":$number" QT_QPA_PLATFORM=xcb "$@"
