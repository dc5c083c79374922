#!/usr/bin/env bash
# Runs the tests with the oldest version of each dependency that pyproject.toml allows.
# Needs uv. Further arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
OLDEST=${OLDEST:-$PWD/build/oldest}

uv venv --quiet --clear --python 3.11 "$OLDEST"
install=(uv pip install --quiet --python "$OLDEST/bin/python" --only-binary :all:)
"${install[@]}" --resolution lowest-direct -r pyproject.toml --extra cluster
"${install[@]}" -r pyproject.toml --extra dev  # Adds the tools, and upgrades nothing.
# An old library may use what a newer one of its own dependencies has deprecated.
PYTHONPATH=$PWD "$OLDEST/bin/python" -m pytest -o filterwarnings= "$@"
