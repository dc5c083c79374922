#!/usr/bin/env bash
# Takes a built or installed program through its three users' days, on the demo's synthetic data.
# Needs xdotool and a real X display, since Qt's offscreen mode hides missing libraries:
#     xvfb-run --auto-servernum packaging/try-application.sh dist/reid-desktop/reid-desktop
set -euxo pipefail
program=$(realpath "$1")
cd "$(mktemp -d)"
trap 'jobs -p | xargs -r kill; rm -rf "$PWD"' EXIT
export HOME=$PWD

# Gives a verdict in the window, visits every tab, and quits.
review() {
    "$program" "$1" &
    window=$(timeout 120 xdotool search --sync --onlyvisible --name "^$(basename "$1" .reid)")
    for _ in $(seq 30); do
        xdotool windowfocus --sync "$window" key m sleep 1
        "$program" info "$1" | grep 'Verdicts *[1-9]' && break
    done
    "$program" info "$1" | grep 'Verdicts *[1-9]'
    for tab in 2 3 4 5 6; do
        xdotool key "ctrl+$tab" sleep 2
    done
    xdotool key ctrl+q
    wait $!
    test -z "$(find "$HOME" -name '*.log' -size +0)"
    "$program" verify "$1"
}

# An investigator: from raw video to a report.
"$program" demo demo --video --no-window
"$program" import case.reid demo/synthetic-recordings --detector motion --time-zone Europe/Berlin
review case.reid
for out in report.pdf report.html sightings.csv case.h5; do
    "$program" export case.reid "$out"
done
"$program" export case.reid clips --format clips

# A researcher: from a pool of crops to a data set.
"$program" demo demo --no-window
review demo/Demo.reid
"$program" import pool.reid demo/synthetic-people/*.csv --column identity=truth
"$program" train pool.reid
"$program" index pool.reid
"$program" export pool.reid data-set --format market
"$program" simulate demo/Demo.reid --splits 1 --method product --plot curves.png

# A biologist: from a season's photos to capture histories.
head -n 60 demo/synthetic-people/manifest.csv >demo/synthetic-people/season.csv
"$program" import reserve.reid demo/synthetic-people/season.csv --subject animals \
    --column identity=truth
"$program" rank reserve.reid "$(sed -n '2s/,.*//p' demo/synthetic-people/season.csv)"
"$program" export reserve.reid histories --format captures --occasions day
"$program" export reserve.reid catalogue.pdf --format catalogue
