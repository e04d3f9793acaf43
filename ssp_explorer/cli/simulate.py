"""Explore a simulated field without ROS, faster than real time, and draw the result."""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from ssp_explorer.settings import Settings, add_arguments
from ssp_explorer.sim import Record, SimSettings, Simulator, run_mission
from ssp_explorer.sim.offline import DEFAULT_BUDGET_SIDES, fit_to_field
from ssp_explorer.sim.progress import Progress
from ssp_explorer.sim.settings import SIM_SPECS


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the options of a simulated mission."""
    for name, spec in SIM_SPECS.items():
        parser.add_argument(
            f"--{name}",
            default=spec.default,
            help=f"{spec.help} (default: {json.dumps(spec.default)})",
        )
    add_arguments(
        parser,
        ["area", "objective", "budget", "resolution", "seed"],
        area="Where to explore: x_min,y_min,x_max,y_max or a polygon's x,y pairs, in metres. "
        "(default: the whole field)",
        budget=f"Metres to drive. (default: {DEFAULT_BUDGET_SIDES} times the area's square root)",
    )
    parser.add_argument(
        "--out",
        type=Path,
        default="out",
        metavar="DIR",
        help="Folder for the picture. (default: out)",
    )


def read_options(args: argparse.Namespace) -> tuple[Simulator, Settings]:
    """The simulator and the explorer's settings that `args` describe. Makes the output folder."""
    settings = Settings.from_mapping(vars(args))
    sim_settings = SimSettings(**{name: getattr(args, name) for name in SIM_SPECS})
    simulator = Simulator(sim_settings, seed=settings.seed)
    settings = fit_to_field(settings, simulator.field)
    try:
        args.out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OSError(f"cannot make the folder '{args.out}': {error.strerror}") from None
    return simulator, settings


def report(record: Record, picture: Path) -> None:
    """Print the summary, and save the picture."""
    from ssp_explorer.sim.picture import save_picture  # matplotlib is slow to import

    print(record.summary())
    save_picture(record, picture)
    print(f"Picture:   {picture}")


def run(args: argparse.Namespace) -> None:
    """Run the mission."""
    simulator, settings = read_options(args)
    with Progress(settings.budget) as progress:
        record = run_mission(simulator, settings, progress.show)
    report(record, args.out / "simulation.png")
