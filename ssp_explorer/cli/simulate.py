"""Explore a simulated field without ROS, faster than real time, and draw the result."""

from __future__ import annotations

import argparse
from collections.abc import Mapping
from pathlib import Path

from ssp_explorer.cli.options import add_out, make_folder
from ssp_explorer.settings import Settings, add_arguments
from ssp_explorer.sim import Record, SimSettings, Simulator, World, run_mission
from ssp_explorer.sim.baselines import BASELINES
from ssp_explorer.sim.offline import FIELD_DEFAULT_HELP, MISSION_SETTINGS, fit_to_world
from ssp_explorer.sim.progress import ProgressBar
from ssp_explorer.sim.record import comparison
from ssp_explorer.sim.settings import SIM_SPECS


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the options of this command."""
    add_mission_options(parser)
    parser.add_argument(
        "--compare",
        action="store_true",
        help=f"Also run the baselines ({', '.join(BASELINES)}), and plot their errors.",
    )


def add_mission_options(parser: argparse.ArgumentParser) -> None:
    """Add the options of a simulated mission."""
    for name, spec in SIM_SPECS.items():
        parser.add_argument(
            f"--{name}",
            default=spec.default,
            help=f"{spec.help} (default: %(default)s)" if spec.default else spec.help,
        )
    add_arguments(parser, MISSION_SETTINGS, **FIELD_DEFAULT_HELP)
    add_out(parser, "the picture")


def read_options(args: argparse.Namespace) -> tuple[SimSettings, Settings]:
    """The simulator's settings and the explorer's."""
    sim_settings = SimSettings(**{name: getattr(args, name) for name in SIM_SPECS})
    return sim_settings, Settings.from_mapping(vars(args))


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
    sim_settings, settings = read_options(args)
    world = World.load(sim_settings)
    settings = fit_to_world(settings, world, sim_settings.speed_on(world.ground.side))
    make_folder(args.out)

    def mission(baseline: str | None = None) -> Record:
        simulator = Simulator(sim_settings, seed=settings.seed, world=world)
        with ProgressBar(settings.budget, (baseline or "exploring").capitalize()) as progress:
            return run_mission(simulator, settings, progress.show, baseline=baseline)

    record = mission()
    rivals = {name: mission(name) for name in BASELINES if args.compare}
    report(record, args.out / "simulation.png", rivals)
