#!/usr/bin/env bash
# Build or refresh a virtual environment with ssp_explorer and the wheels of ROS 2 Kilted.
# Usage: tools/setup_kilted.sh VENV
set -euo pipefail
cd "$(dirname "$0")/.."

venv=$1
if [[ ! -x $venv/bin/pip ]]; then
  "${PYTHON:-python3}" -m venv "$venv"
  touch "$venv/COLCON_IGNORE"
fi
"$venv/bin/python" -m pip install --quiet --no-compile --disable-pip-version-check \
  -r tools/requirements-kilted.txt --editable '.[test]'
