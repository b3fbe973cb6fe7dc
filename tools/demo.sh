#!/usr/bin/env bash
set -euo pipefail

build/bin/conetrack simulate -o demo/scan --phantom thorax --photons 100000
build/bin/conetrack recon demo/scan --size 256 --spacing 1 --hu -o demo/thorax.mha --preview demo/thorax.png
echo "The simulated thorax is in demo/thorax.mha, and three slices of it are in demo/thorax.png."
