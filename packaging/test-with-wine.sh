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
    # Later releases of these do not load under Wine 8.
    uv pip install --quiet --python-platform windows --python-version 3.11 --only-binary :all: \
        --target "$python/Lib/site-packages" -r pyproject.toml --extra dev --extra cluster \
        --override <(printf '%s\n' pyside6-essentials==6.8.1 safetensors==0.4.2)
    cp pyproject.toml "$WINDOWS/installed"
fi

export WINEPREFIX=$WINDOWS/prefix WINEDEBUG=-all WINEDLLOVERRIDES='ucrtbase=n,b;mscoree,mshtml='
export WINEPATH="Z:$python/Library/bin" PYTHONPATH="Z:$PWD" QT_QPA_FONTDIR=Z:/usr/share/fonts/truetype/dejavu
# Wine's Python needs pipes, or a terminal, for its standard streams.
: | wine "$python/python.exe" -m pytest "$@" 2>&1 | cat
