"""Run the node against the simulator node over DDS, and draw its map beside a lawnmower's."""

from __future__ import annotations

import argparse
import os
import signal
import sys
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial

from ssp_explorer.cli import simulate
from ssp_explorer.cli.errors import exit_status
from ssp_explorer.cli.options import make_folder, parse
from ssp_explorer.ros.demo.processes import NodeProcess, isolate
from ssp_explorer.ros.demo.watcher import watch
from ssp_explorer.sim import Record
from ssp_explorer.sim.progress import ProgressBar

_RATE = 100.0  # Hz; the default speed follows, and drives the default budget in 32 s


def run(args: argparse.Namespace) -> None:
    """Start both nodes, follow the mission to its end, and report."""
    sim_settings, world, settings = simulate.read_options(args)
    record = Record(world, settings)
    make_folder(args.out)

    isolate(os.environ)
    os.environ["ROS_HOME"] = str(args.out)  # where the node saves its run
    namespace = f"/demo_{os.getpid()}"  # two demos may draw the same domain
    print(f"Running both nodes on loopback, in ROS domain {os.environ['ROS_DOMAIN_ID']}")
    scene = {**asdict(sim_settings), "seed": settings.seed}
    with ExitStack() as running, ProgressBar(settings) as progress:

        def start(module: str, parameters: Mapping[str, object], log: str) -> NodeProcess:
            return running.enter_context(NodeProcess(module, namespace, parameters, args.out / log))

        simulator = start("ros.simulator", scene, "simulator.log")
        explorer = partial(start, "ros", asdict(settings), "explorer.log")
        status = watch(namespace, record, progress.show, [simulator], explorer)
    print(
        f"Node:      {status['readings']} readings, {status['goals_reached']} goals reached, "
        f"{status['goals_failed']} failed"
    )
    lawnmower = simulate.run_offline(sim_settings, world, settings, "lawnmower")
    simulate.report(record, args.out / "demo.png", {"lawnmower": lawnmower})


def main() -> int:
    """Run the demo, and return its exit status."""
    parser = argparse.ArgumentParser(prog="demo", description=__doc__)
    simulate.add_mission_options(parser)
    parser.set_defaults(rate=_RATE, objective="threshold")
    args = parse(parser, sys.argv[1:])
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the nodes are stopped
    return exit_status(parser.prog, lambda: run(args))


if __name__ == "__main__":
    sys.exit(main())
