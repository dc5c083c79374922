#!/bin/sh
# Lists the application in this folder in the user's menu. Run it again after moving the folder.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
data=${XDG_DATA_HOME:-$HOME/.local/share}

install -D -m 644 "$here/icon.png" "$data/icons/hicolor/256x256/apps/reid-desktop.png"
mkdir -p "$data/applications"
{
    grep -v '^Exec=' "$here/reid-desktop.desktop"
    printf 'Exec="%s/reid-desktop" %%f\n' "$here"
} > "$data/applications/reid-desktop.desktop"
