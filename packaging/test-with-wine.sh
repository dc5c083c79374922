#!/usr/bin/env bash
# Runs the tests with a Windows Python, on Linux. Further arguments go to pytest.
# Needs wine (Debian's wine and wine64), micromamba and uv. The first run installs into $WINDOWS.
set -euo pipefail
cd "$(dirname "$0")/.."
WINDOWS=${WINDOWS:-$PWD/build/windows}
python=$WINDOWS/python

if [ ! -e "$python/python.exe" ]; then
    micromamba create --yes --quiet --prefix "$python" --platform win-64 -c conda-forge python=3.11
fi
if ! cmp --silent pyproject.toml "$WINDOWS/installed"; then
    # Under Wine 8, later releases of the first two do not load, and Dask never finds its clock.
    printf '%s\n' pyside6-essentials==6.8.1 safetensors==0.4.2 "distributed; os_name == 'none'" \
        >"$WINDOWS/overrides.txt"
    uv pip install --quiet --python-platform windows --python-version 3.11 --only-binary :all: \
        --target "$python/Lib/site-packages" -r pyproject.toml --extra dev \
        --override "$WINDOWS/overrides.txt"
    mkdir -p "$WINDOWS/fonts"
    cp /usr/share/fonts/truetype/dejavu/DejaVuSans{,-Bold}.ttf "$WINDOWS/fonts"
    cp pyproject.toml "$WINDOWS/installed"
fi

export WINEPREFIX=$WINDOWS/prefix WINEDEBUG=-all WINEDLLOVERRIDES='ucrtbase=n,b;mscoree,mshtml='
export WINEPATH="Z:$python/Library/bin" PYTHONPATH="Z:$PWD" QT_QPA_FONTDIR=Z:$WINDOWS/fonts
# Wine's Python needs pipes, or a terminal, for its standard streams.
: | wine "$python/python.exe" -m pytest "$@" 2>&1 | sed --unbuffered 's/wine: Read access denied.*//'
