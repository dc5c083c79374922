#!/usr/bin/env bash
# Takes a built or installed program through a day's work, on the demo's synthetic images.
# Needs xdotool and a real X display, since Qt's offscreen mode hides missing libraries:
#     xvfb-run --auto-servernum packaging/try-application.sh dist/reid-desktop/reid-desktop
set -euxo pipefail
program=$(realpath "$1")
cd "$(mktemp -d)"
trap 'jobs -p | xargs -r kill; rm -rf "$PWD"' EXIT
export HOME=$PWD

"$program" demo demo --no-window
"$program" import case.reid demo/synthetic-people/*.csv --column identity=truth

"$program" demo/Demo.reid &
window=$(timeout 60 xdotool search --sync --onlyvisible --name '^Demo')
for _ in $(seq 30); do
    xdotool windowfocus --sync "$window" key m sleep 1
    "$program" info demo/Demo.reid | grep 'Verdicts *[1-9]' && break
done
"$program" info demo/Demo.reid | grep 'Verdicts *[1-9]'
xdotool key ctrl+2 sleep 2 key ctrl+3 sleep 2 key ctrl+4 sleep 2 key ctrl+q
wait $!
test -z "$(find "$HOME" -name '*.log' -size +0)"

"$program" train case.reid
"$program" index case.reid
"$program" simulate demo/Demo.reid --splits 1 --method product --plot curves.png
for out in report.pdf report.html sightings.csv case.h5; do
    "$program" export case.reid "$out"
done
"$program" verify case.reid
