"""Missions on a real Nav2 that is already running, against a lawnmower on the same one.

`drive` records one mission from where the robot stands, so restart the simulator for each. The
`script` sends a lawnmower's corners one by one, `through` sends them as one NavigateThroughPoses,
and `explorer` starts the node and plays its sensor. `score` compares the recordings.
"""

import argparse
import math
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import rclpy
from action_msgs.msg import GoalStatus
from diagnostic_msgs.msg import DiagnosticArray
from nav2_msgs.action import NavigateThroughPoses, NavigateToPose
from rclpy.action import ActionClient
from rclpy.parameter import Parameter
from rclpy.time import Time
from std_msgs.msg import Float64
from tf2_ros import Buffer, TransformListener

from benchmarks import protocol
from ssp_explorer.arrays import Floats
from ssp_explorer.planning import routes
from ssp_explorer.ros.poses import pose_message
from ssp_explorer.sim import Field
from ssp_explorer.sim.baselines import lawnmower
from ssp_explorer.sim.map_file import read_map
from ssp_explorer.sim.world import World

PERIOD = 0.1  # seconds between poses, and between readings
STANDING = 0.05  # m/s, a tenth of the stock controllers' top speed
CLEARANCE = 0.5  # m, for the lawnmower and the explorer alike
TRIES = 3  # at each of the script's corners
CHECKS = 20  # times in a mission at which its error is worked out


class Recorder:
    """Keeps rows of time, x, y and yaw in `track`, and publishes the field's value there."""

    def __init__(self, field: Field, sim_time: bool) -> None:
        clock = Parameter("use_sim_time", value=sim_time)
        self.node = rclpy.create_node("benchmark", parameter_overrides=[clock])
        self.track: list[tuple[float, float, float, float]] = []
        self._field, self._random, self._frames = field, np.random.default_rng(0), Buffer()
        self._listener = TransformListener(self._frames, self.node)
        self._sensor = self.node.create_publisher(Float64, "measurement", 10)
        self.node.create_timer(PERIOD, self._record)

    def spin_until(self, done: Callable[[], object]) -> None:
        while not done():
            rclpy.spin_once(self.node, timeout_sec=PERIOD)

    def _record(self) -> None:
        if not self._frames.can_transform("map", "base_link", Time()):
            return
        pose = self._frames.lookup_transform("map", "base_link", Time())
        at, turn = pose.transform.translation, pose.transform.rotation
        now = Time.from_msg(pose.header.stamp).nanoseconds / 1e9
        if not self.track or now > self.track[-1][0]:
            self.track.append((now, at.x, at.y, 2 * math.atan2(turn.z, turn.w)))
        noise = self._random.normal(0, protocol.NOISE * self._field.spread)
        self._sensor.publish(Float64(data=float(self._field.sample([[at.x, at.y]])[0] + noise)))


def mow(recorder: Recorder, corners: Floats, *, at_once: bool) -> None:
    """Drive to the (k, 2) corners after the first, arriving at each along its leg."""
    headings = np.angle(np.diff(corners, axis=0) @ [1, 1j]).tolist()
    poses = [pose_message("map", (x, y), to) for (x, y), to in zip(corners[1:].tolist(), headings)]
    if at_once:
        client = ActionClient(recorder.node, NavigateThroughPoses, "navigate_through_poses")
        goals: list[Any] = [NavigateThroughPoses.Goal(poses=poses)]
    else:
        client = ActionClient(recorder.node, NavigateToPose, "navigate_to_pose")
        goals = [NavigateToPose.Goal(pose=pose) for pose in poses]
    recorder.spin_until(client.server_is_ready)
    for goal in goals:
        for _ in range(1 if at_once else TRIES):
            recorder.spin_until((answer := client.send_goal_async(goal)).done)
            recorder.spin_until((ending := answer.result().get_result_async()).done)
            if ending.result().status == GoalStatus.STATUS_SUCCEEDED:
                break
            print(f"a goal ended with status {ending.result().status}", flush=True)


def explore(recorder: Recorder, world: World, budget: float) -> None:
    """Run the node until it says that it has finished."""
    states: list[str] = []

    def hear(message: Any) -> None:
        states.extend(v.value for each in message.status for v in each.values if v.key == "state")

    recorder.node.create_subscription(DiagnosticArray, "/diagnostics", hear, 10)
    with tempfile.TemporaryDirectory() as folder:
        settings = {
            "area": world.area.vertices.ravel().tolist(),
            "budget": budget,
            "clearance": CLEARANCE,
            "use_sim_time": recorder.node.get_parameter("use_sim_time").value,
            "robot_frame": "base_link",
            "state_file": f"{folder}/mission.npz",
        }
        options = [word for name, value in settings.items() for word in ("-p", f"{name}:={value}")]
        command = [sys.executable, "-m", "ssp_explorer.ros", "--ros-args", *options]
        with subprocess.Popen([*command, "-r", "costmap:=/map"]) as node:
            try:
                recorder.spin_until(lambda: "finished" in states or node.poll() is not None)
            finally:
                node.send_signal(signal.SIGINT)


def drive(options: argparse.Namespace) -> None:
    """Record one mission, from the robot's first movement to its last."""
    rclpy.init()
    recorder = Recorder(_world(options).field, options.sim_time)
    recorder.spin_until(lambda: recorder.track)
    world = _world(options, recorder.track[0][1:3])
    if options.driver == "explorer":
        explore(recorder, world, options.budget)
    else:
        ends = lawnmower(world.area.bounds, options.budget, world.start)  # Nav2 finds the detours.
        corners = np.array([world.ground.nearest_free(end) for end in ends])
        mow(recorder, corners, at_once=options.driver == "through")
    track = np.array(recorder.track)
    moves = np.flatnonzero(np.abs(np.diff(track[:, 1:], axis=0)).max(axis=1) > 1e-4)
    track = track[moves[0] : moves[-1] + 2]
    np.savetxt(options.out, track - [track[0, 0], 0, 0, 0], header="seconds x y yaw")


def score(options: argparse.Namespace) -> None:
    """Print each recording's figures, and how soon the last reaches the others' final errors."""
    tracks = {path.stem: np.loadtxt(path) for path in options.recordings}
    *baselines, judged = tracks
    world = _world(options, tuple(tracks[judged][0, 1:3]))
    for name, track in tracks.items():
        speeds = _speeds(track)
        print(
            f"{name}: {track[-1, 0]:.0f} s, {routes.length_of(track[:, 1:3]):.0f} m, median "
            f"{np.median(speeds):.2f} m/s, stands for {np.mean(speeds < STANDING):.1%}, "
            f"final error {_error(world, track):.3f}"
        )
    track = tracks[judged]
    times = np.linspace(0, track[-1, 0], CHECKS + 1)[CHECKS // 4 :]
    errors = np.array([_error(world, track[track[:, 0] <= seconds]) for seconds in times])
    for name in baselines:
        target = _error(world, tracks[name])
        if errors.min() > target:
            print(f"{judged} never reaches the final error of {name}")
            continue
        pair = [first := int((errors <= target).argmax()), max(first - 1, 0)]
        seconds = np.interp(target, errors[pair], times[pair])
        print(f"{judged} reaches that of {name} in {seconds / tracks[name][-1, 0]:.2f} of its time")


def _world(options: argparse.Namespace, start: tuple[float, ...] = ()) -> World:
    return World(Field.load(options.field), read_map(options.map), radius=CLEARANCE, start=start)


def _speeds(track: Floats) -> Floats:
    """Metres a second, over each two periods of the mission."""
    times = np.arange(0, track[-1, 0], 2 * PERIOD)
    x, y = (np.diff(np.interp(times, track[:, 0], track[:, axis])) for axis in (1, 2))
    return np.asarray(np.hypot(x, y) / (2 * PERIOD))


def _error(world: World, track: Floats) -> float:
    """The neutral model's error, on the ground that the robot can reach."""
    side = world.ground.side
    places = world.area.lattice(side / protocol.SCORED)
    points, values = protocol.readings(world.field, track[:, 1:3], 0, side)
    places = places[world.ground.free(places)]
    return protocol.neutral_error(world.field, points, values, places, side)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("map", type=Path, help="the map_server file that Nav2 is using")
    parser.add_argument("--field", default="jacksboro", help="it is stretched over the map")
    commands = parser.add_subparsers(required=True)
    driving, scoring = commands.add_parser("drive"), commands.add_parser("score")
    driving.add_argument("driver", choices=("script", "through", "explorer"))
    driving.add_argument("out", type=Path)
    driving.add_argument("--budget", type=float, default=120.0, help="metres")
    driving.add_argument("--sim-time", action="store_true", help="go by /clock")
    driving.set_defaults(run=drive)
    scoring.add_argument("recordings", type=Path, nargs="+", help="the explorer's comes last")
    scoring.set_defaults(run=score)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
