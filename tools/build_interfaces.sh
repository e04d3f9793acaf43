#!/usr/bin/env bash
# Generate interface packages that no registry has, and install them in a virtual
# environment that already holds the ROS wheels.
# Usage: tools/build_interfaces.sh VENV PACKAGE...
set -euo pipefail

venv=$(realpath "$1")
interfaces=$(dirname "$(realpath "$0")")/interfaces
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export PATH="$venv/bin:$PATH" AMENT_PREFIX_PATH="$venv" CMAKE_PREFIX_PATH="$venv"

build() {
  local package=$1 source=$scratch/$1
  cp -r "$interfaces/$package" "$source" &&
    cp "$interfaces/CMakeLists.txt" "$interfaces/package.xml.in" "$source" &&
    cmake -S "$source" -B "$source/build" -Wno-dev -DPACKAGE="$package" \
      -DBUILD_TESTING=OFF -DCMAKE_INSTALL_PREFIX="$venv" \
      -DPython3_EXECUTABLE="$venv/bin/python" \
      -DCMAKE_PROJECT_INCLUDE="$interfaces/mend_includes.cmake" &&
    cmake --build "$source/build" --parallel "$(nproc)" &&
    cmake --install "$source/build"
}

for package in "${@:2}"; do
  echo "  generating $package"
  if ! build "$package" >"$scratch/log" 2>&1; then
    tail -n 40 "$scratch/log" >&2
    echo "error: could not generate $package; the end of its build log is above." >&2
    exit 1
  fi
done
