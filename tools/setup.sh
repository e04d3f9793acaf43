#!/usr/bin/env bash
# Build or refresh the virtual environment that the Makefile uses.
# With ROS sourced it sits on top of that installation; otherwise it gets the ROS wheels.
# Usage: tools/setup.sh VENV [--dev]
set -euo pipefail
cd "$(dirname "$0")/.."

venv=$1
python=${PYTHON:-python3}

fail() {
  echo "error: $*" >&2
  exit 1
}

check_python() {
  command -v "$python" >/dev/null || fail "$python was not found. Try: sudo apt install python3"
  "$python" -c 'import sys; sys.exit(sys.version_info < (3, 10))' ||
    fail "Python 3.10 or newer is needed, not $("$python" -V). Choose one: make PYTHON=python3.12"
  "$python" -c 'import ensurepip, venv' 2>/dev/null ||
    fail "$python cannot make virtual environments. Try: sudo apt install python3-venv"
}

check_wheel_prerequisites() {
  [[ $(uname -sm) == "Linux x86_64" ]] ||
    fail "the ROS wheels need Linux x86_64, not $(uname -sm). Source a ROS 2 installation first."
  command -v "${CC:-cc}" >/dev/null && command -v "${CXX:-c++}" >/dev/null ||
    fail "C and C++ compilers are needed. Try: sudo apt install build-essential"
  [[ -f $("$python" -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h ]] ||
    fail "Python's headers are needed. Try: sudo apt install python3-dev"
}

has_recent_cmake() {
  local version
  version=$(PATH="$venv/bin:$PATH" cmake --version 2>/dev/null | awk '{print $3; exit}')
  [[ $version == 3.[2-9][0-9].* ]]
}

install() {
  "$venv/bin/python" -m pip install --quiet --no-compile --disable-pip-version-check "$@"
}

# Succeeds if the named stamp was not written for the present content of the given files.
stale() {
  digest=$(find "${@:2}" -type f | sort | xargs cat | cksum)
  [[ $digest != "$(cat "$venv/.$1" 2>/dev/null)" ]]
}

stamp() {
  echo "$digest" >"$venv/.$1"
}

if [[ ! -x $venv/bin/pip ]]; then
  check_python
  [[ -n ${ROS_DISTRO:-} ]] || check_wheel_prerequisites
  echo "Creating $venv"
  "$python" -m venv ${ROS_DISTRO:+--system-site-packages} "$venv"
  touch "$venv/COLCON_IGNORE"
fi

if [[ -n ${ROS_DISTRO:-} ]]; then
  "$venv/bin/python" -c 'import rclpy, nav2_msgs.action, tf2_msgs.msg' ||
    fail "ROS $ROS_DISTRO is sourced but lacks a package. Try: rosdep install --from-paths . -y"
elif stale ros tools/*-ros.txt tools/interfaces tools/build_interfaces.sh; then
  echo "Installing the ROS 2 wheels"
  install -r tools/requirements-ros.txt
  has_recent_cmake || install 'cmake>=3.20,<4'
  tools/build_interfaces.sh "$venv" nav2_msgs tf2_msgs
  stamp ros
fi

if stale package setup.py package.xml; then
  echo "Installing ssp_explorer"
  install --editable .
  stamp package
fi

if [[ ${2:-} == --dev ]] && stale dev tools/requirements-dev.txt; then
  echo "Installing the test tools"
  install -r tools/requirements-dev.txt
  stamp dev
fi

if [[ ${2:-} == --dev && -z ${ROS_DISTRO:-} ]] && stale interfaces tools/*-ros.txt tools/interfaces; then
  tools/build_interfaces.sh "$venv" map_msgs geographic_msgs robot_localization mavros_msgs
  stamp interfaces
fi
