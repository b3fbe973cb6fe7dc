#!/usr/bin/env bash
# Builds the conda package into a channel outside the checkout. Given a folder, also installs it there.
set -euo pipefail

unset PYTHONPATH
channel="${CONETRACK_CHANNEL:-$HOME/.cache/conetrack-build/channel}"
prefix=""
if (($# > 0)); then
    prefix="$(cd "${PIXIW_CALLED_FROM:-$INIT_CWD}" && realpath -m -- "$1")"
    if [[ -n "$(ls -A "$prefix" 2>/dev/null)" ]]; then
        echo "$prefix: is not empty; name a new folder" >&2
        exit 1
    fi
fi

# Caches tell packages apart by their names alone.
CONETRACK_BUILD_NUMBER="$(date +%s)"
export CONETRACK_BUILD_NUMBER
# Without a build's own folder name, the compiler's cache serves the next one.
rattler-build build --recipe packaging/recipe.yaml --channel conda-forge --output-dir "$channel" --no-build-id \
    --no-include-recipe --package-format conda:9
if [[ -z "$prefix" ]]; then
    echo "The package is in the channel $channel"
    exit
fi
# Unlike pixi, this micromamba does not look for a site's own certificates.
micromamba create --yes --prefix "$prefix" --override-channels --channel "$channel" --channel conda-forge \
    ${SSL_CERT_FILE:+--ssl-verify "$SSL_CERT_FILE"} conetrack
echo "Installed in $prefix: its bin/ has conetrack, conetrack-gui and python"
