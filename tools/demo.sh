#!/usr/bin/env bash
set -euo pipefail

build/bin/conetrack simulate -o demo/scan --phantom thorax --photons 100000
build/bin/conetrack recon demo/scan --size 256 --spacing 1 --hu -o demo/thorax.mha --preview demo/thorax.png

build/bin/conetrack simulate -o demo/breathing --breathing --panel 192,192 --photons 50000
build/bin/conetrack track demo/breathing/projections.mha --fps 11 --geometry demo/breathing/geometry.xml \
    --ct demo/breathing/ct.mha --target demo/breathing/target.mha --isocenter=0,0,0 \
    --truth demo/breathing/truth.csv -o demo/track.csv --report demo/track.html

echo "The simulated thorax is in demo/thorax.mha, with three slices of it in demo/thorax.png."
echo "Its breathing tumour's track is in demo/track.csv, with a report in demo/track.html."
