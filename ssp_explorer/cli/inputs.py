"""Opens a log, a bag or a saved run, for the commands that read them."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from ssp_explorer.formats import bag, table
from ssp_explorer.results.runs import Input, open_run, state_file
from ssp_explorer.settings import SPECS, Settings, add_arguments

READING = {
    "the sensor": (
        *("units", "valid_range", "sensor_scale", "sensor_exponent", "sensor_offset", "log_scale"),
        *("log_floor", "sensor_delay", "sensor_response", "max_speed"),
    ),
    "frames and fields of a bag": (
        *("measurement_field", "global_frame", "robot_frame", "sensor_frame", "pose_timeout"),
    ),
}
READING_HELP = {
    "global_frame": "Frame of the map. By default map if tf has it, or else that of the poses.",
    "max_speed": "0 takes every position as true. In a bag, the speed beyond which one is doubted.",
}
_OF_BAGS = (
    *("topic", "pose", "msg", "measurement_field"),
    *("global_frame", "robot_frame", "sensor_frame"),
)
UNUSED = {
    "text": _OF_BAGS,
    "a bag": ("time",),
    "a saved run": (*_OF_BAGS, "value", "time", "max_speed"),
}


def add_settings(
    parser: argparse.ArgumentParser, groups: Mapping[str, Sequence[str]], helps: Mapping[str, str]
) -> None:
    """Add groups of settings, by title, as options that are None unless they are given."""
    for title, names in groups.items():
        add_arguments(parser.add_argument_group(title), names, **helps)
        parser.set_defaults(**dict.fromkeys(names))


def given_settings(args: argparse.Namespace) -> dict[str, object]:
    """The settings that the user gave."""
    return {k: value for k, value in vars(args).items() if k in SPECS and value is not None}


def open_input(path: Path, args: argparse.Namespace, given: Mapping[str, object]) -> Input:
    """The input's readings, the settings, and the model of a saved run that needs no new fit."""
    saved = state_file(path)
    kind = "a saved run" if saved else "a bag" if bag.is_bag(path) else "text"
    if kind == "text" and path.is_dir():
        raise ValueError(f"the folder '{path}' is no bag or saved run: name a file in it")
    unused = [name for name in UNUSED[kind] if getattr(args, name) is not None]
    for name in unused:
        print(f"warning: --{name.replace('_', '-')} does not apply to {kind}", file=sys.stderr)
    given = {name: value for name, value in given.items() if name not in unused}
    if saved:
        return open_run(saved, given)
    settings = Settings.from_mapping(given)
    if kind == "a bag":
        return Input(bag.read_bag(path, settings, bag.Topics.from_args(args)), settings)
    return Input(table.read_table(path, table.Columns.from_args(args), settings), settings)
