#!/usr/bin/env bash
# Install Gazebo Harmonic from conda-forge for `make test-gazebo`, inside a virtual environment.
# Usage: tools/setup_gazebo.sh VENV
set -euo pipefail

venv=$(realpath "$1")

# Usage: install NAME PACKAGE...
install() {
  local prefix=$venv/gazebo/$1
  shift
  [[ $* != "$(cat "$prefix/.packages" 2>/dev/null)" ]] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "error: micromamba is needed to install Gazebo, and is not on PATH." >&2
    exit 1
  fi
  echo "Installing $*"
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --override-channels -c conda-forge "$@"
  echo "$*" >"$prefix/.packages"
}

install sim gz-sim8=8.10
# The next release's bindings speak the same protocol, but need libraries of their own.
python=$("$venv/bin/python" -c 'import sysconfig; print(sysconfig.get_python_version())')
install bindings "python=$python" gz-transport14-python gz-msgs11-python
