"""Explore a simulated field without ROS, faster than real time, and draw the result."""

from __future__ import annotations

import argparse
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ssp_explorer.cli.options import add_out, make_folder
from ssp_explorer.settings import AUTO, Settings, add_arguments
from ssp_explorer.sim import Record, SimSettings, Simulator, World, run_mission
from ssp_explorer.sim.baselines import BASELINES
from ssp_explorer.sim.offline import FIELD_DEFAULT_HELP, MISSION_SETTINGS, fit_to_world
from ssp_explorer.sim.progress import ProgressBar
from ssp_explorer.sim.record import comparison
from ssp_explorer.sim.settings import SIM_SPECS

_THRESHOLD_HELP = (
    "The limit of the objective threshold. By default, the one that a tenth of the field is beyond."
)


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the options of this command."""
    add_mission_options(parser)
    parser.add_argument(
        "--compare",
        action="store_true",
        help=f"Also run the baselines ({', '.join(BASELINES)}), and plot their scores.",
    )


def add_mission_options(parser: argparse.ArgumentParser) -> None:
    """Add the options of a simulated mission."""
    for name, spec in SIM_SPECS.items():
        parser.add_argument(
            "--" + name.replace("_", "-"),
            default=spec.default,
            help=f"{spec.help} (default: %(default)s)" if spec.default else spec.help,
        )
    add_arguments(parser, MISSION_SETTINGS, threshold=_THRESHOLD_HELP, **FIELD_DEFAULT_HELP)
    add_out(parser, "the picture")


def read_options(args: argparse.Namespace) -> tuple[SimSettings, World, Settings]:
    """The simulator's settings, its world, and the explorer's settings for that world."""
    sim_settings = SimSettings(**{name: getattr(args, name) for name in SIM_SPECS})
    world = World.load(sim_settings)
    # The speed and the turn rate are the robot's own, which the explorer has to measure.
    values = {name: getattr(args, name) for name in MISSION_SETTINGS}
    if args.objective == "threshold" and args.threshold == AUTO:
        values["threshold"] = float(
            np.nanquantile(world.field.values, 0.1 if args.minimize else 0.9)
        )
    speed = sim_settings.speed_on(world.ground.side)
    return sim_settings, world, fit_to_world(Settings.from_mapping(values), world, speed)


def run_offline(
    sim_settings: SimSettings, world: World, settings: Settings, baseline: str | None = None
) -> Record:
    """Run one mission without ROS, and show its progress."""
    simulator = Simulator(sim_settings, seed=settings.seed, world=world)
    with ProgressBar(settings, (baseline or "exploring").capitalize()) as progress:
        return run_mission(simulator, settings, progress.show, baseline=baseline)


def report(record: Record, picture: Path, rivals: Mapping[str, Record]) -> None:
    """Print the summary, and save the picture."""
    from ssp_explorer.sim.picture import save_picture  # matplotlib is slow to import

    print(record.summary())
    if rivals:
        print(comparison({"explorer": record, **rivals}))
    save_picture(record, picture, rivals)
    print(f"Picture:   {picture}")


def run(args: argparse.Namespace) -> None:
    """Run the mission."""
    scene = read_options(args)
    make_folder(args.out)
    record = run_offline(*scene)
    rivals = {name: run_offline(*scene, name) for name in BASELINES if args.compare}
    report(record, args.out / "simulation.png", rivals)
