"""Drives the node from outside, through its public names."""

import json
import os
import signal
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from nav_msgs.msg import Path as PathMessage
from rcl_interfaces.srv import SetParameters
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.task import Future
from sensor_msgs.msg import Temperature
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from ssp_explorer.ros.grids import decode_grid
from ssp_explorer.ros.outputs.publishers import LATCHED

ROOT = Path(__file__).parents[2]
PATIENCE = 90.0  # seconds; only a failing test waits this long
AREA = [0, 0, 10, 10]
PATIENT = {"pose_timeout": 30, "sensor_timeout": 30}  # so that a busy machine cancels no goal
OUTPUTS = {
    "mean": OccupancyGrid,
    "variance": OccupancyGrid,
    "acquisition": OccupancyGrid,
    "exceedance": OccupancyGrid,
    "change": OccupancyGrid,
    "scale": DiagnosticArray,
    "markers": MarkerArray,
    "plan": PathMessage,
    "waypoint": PoseStamped,
}


class Rig:
    """Starts processes in one namespace, and records what the explorer there publishes."""

    def __init__(self, context, namespace, folder):
        self.namespace, self.folder = namespace, folder
        self.node = rclpy.create_node("rig", context=context, namespace=namespace)
        self.heard = defaultdict(list)
        self.status, self.figures = None, {}
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(self.node)
        self._processes = []
        self._log = folder / "processes.log"
        self._log.touch()
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 100)
        self._setter = self.node.create_client(SetParameters, "ssp_explorer/set_parameters")
        for name, kind in OUTPUTS.items():
            self.node.create_subscription(kind, f"ssp_explorer/{name}", self._keep(name), LATCHED)

    @property
    def log(self):
        return self._log.read_text()

    def run(self, *command, without=()):
        """Start a process, in which the modules named in `without` cannot be imported."""
        for module in without:
            (self.folder / f"{module}.py").write_text("raise ImportError('not installed')")
        path = [str(self.folder), str(ROOT), *filter(None, [os.environ.get("PYTHONPATH")])]
        env = {**os.environ, "PYTHONPATH": os.pathsep.join(path), "ROS_LOG_DIR": str(self.folder)}
        env["ROS_HOME"] = str(self.folder)
        with self._log.open("a") as log:
            process = subprocess.Popen(
                command, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        self._processes.append(process)
        return process

    def start(self, *arguments, module="ssp_explorer.ros", without=(), **parameters):
        words = ["--ros-args", "-r", f"__ns:={self.namespace}", *arguments]
        for name, value in parameters.items():
            words += ["-p", f"{name}:={json.dumps(value)}"]
        return self.run(sys.executable, "-m", module, *words, without=without)

    def wait(self, condition):
        """Spin until `condition` gives something true, and return that."""
        deadline = time.monotonic() + PATIENCE
        while True:
            crashed = any(process.poll() for process in self._processes)
            if result := condition():
                return result
            assert not crashed and time.monotonic() < deadline, f"{self.status}\n{self.log}"
            self._executor.spin_once(timeout_sec=0.05)

    def also_spin(self, node):
        """Serve another node too, such as another rig's, while waiting."""
        self._executor.add_node(node)

    def wait_to_hear(self, text):
        self.wait(lambda: self.status and text in self.status.message)

    def wait_for_exit(self, process):
        self.wait(lambda: process.poll() is not None)
        return process.returncode

    def set(self, **parameter):
        """Set one parameter of the running node, and return its verdict."""
        ((name, value),) = parameter.items()
        self.wait(self._setter.service_is_ready)
        change = Parameter(name, value=value).to_parameter_msg()
        answer = self._setter.call_async(SetParameters.Request(parameters=[change]))
        self.wait(answer.done)
        return answer.result().results[0]

    def call(self, service):
        """Call one of the node's services, and return its answer."""
        client = self.node.create_client(Trigger, f"ssp_explorer/{service}")
        self.wait(client.service_is_ready)
        answer = client.call_async(Trigger.Request())
        self.wait(answer.done)
        return answer.result()

    def kill(self, process):
        """End a process without warning."""
        self._processes.remove(process)
        process.kill()
        process.wait()

    def count(self, key):
        return float(self.figures.get(key, 0))

    def markers(self, group):
        """The markers of one namespace in the last array."""
        return [m for array in self.heard["markers"][-1:] for m in array.markers if m.ns == group]

    def latest_map(self, name):
        """Wait for a grid newer than any so far, and return xs, ys and its real values."""
        seen = len(self.heard[name])

        def decoded():
            for grid in self.heard[name][seen:]:
                for scale in self.heard["scale"]:
                    if scale.header.stamp == grid.header.stamp:
                        return decode_grid(grid, scale, name)
            return None

        return self.wait(decoded)

    def close(self):
        for process in self._processes:
            process.send_signal(signal.SIGINT)
        try:
            for process in self._processes:
                deadline = time.monotonic() + PATIENCE
                while process.poll() is None and time.monotonic() < deadline:
                    self._executor.spin_once(timeout_sec=0.05)
        finally:
            for process in self._processes:
                process.kill()
                process.wait()
            self._executor.shutdown()
            self.node.destroy_node()
        assert "Traceback" not in self.log, self.log

    def _keep(self, name):
        return lambda message: self.heard[name].append(message)

    def _on_diagnostics(self, message):
        for status in message.status:
            if status.hardware_id == f"{self.namespace}/ssp_explorer":
                self.status = status
                self.figures = {item.key: item.value for item in status.values}


class Robot:
    """A scripted robot. Set `position` or `reading` to None to silence that topic.

    Each goal takes the next word of `script`: reject, abort, occupied (an abort with Nav2's code
    for that) or arrive. When the script has run out, goals run until they are cancelled.
    """

    def __init__(self, node):
        from nav2_msgs.action import NavigateToPose  # The rig itself works without Nav2's messages.

        self._action = NavigateToPose
        self.position, self.frame = (1.0, 1.0), "map"
        self.reading, self.topic = Temperature(temperature=20.0), "measurement"
        self.before_tick = lambda: None
        self.script, self.goals, self.cancelled = [], [], 0
        self._node, self._sensor, self._running = node, None, []
        self._odometry = node.create_publisher(Odometry, "odom", 10)
        self._server = ActionServer(
            node,
            NavigateToPose,
            "navigate_to_pose",
            self._execute,
            goal_callback=self._on_goal,
            cancel_callback=self._on_cancel,
        )
        node.create_timer(0.05, self._tick)

    def _tick(self):
        self.before_tick()
        if self.position is not None:
            odometry = Odometry()
            odometry.header.stamp = self._node.get_clock().now().to_msg()
            odometry.header.frame_id = self.frame
            odometry.pose.pose.position.x, odometry.pose.pose.position.y = self.position
            self._odometry.publish(odometry)
        if self.reading is not None:
            if self._sensor is None:
                self._sensor = self._node.create_publisher(type(self.reading), self.topic, 10)
            self._sensor.publish(self.reading)
        for handle, released in self._running:
            if handle.is_cancel_requested and not released.done():
                released.set_result(None)

    def _on_goal(self, request):
        self.goals.append(request.pose)
        if self.script[:1] == ["reject"]:
            self.script.pop(0)
            return GoalResponse.REJECT
        return GoalResponse.ACCEPT

    def _on_cancel(self, handle):
        self.cancelled += 1
        return CancelResponse.ACCEPT

    async def _execute(self, handle):
        result, word = self._action.Result(), self.script.pop(0) if self.script else None
        if word == "arrive":
            self.position = point_of(handle.request.pose)
            handle.succeed()
        elif word:
            if word == "occupied" and hasattr(result, "error_code"):
                result.error_code = 206
            handle.abort()
        else:
            released = Future(executor=self._node.executor)
            self._running.append((handle, released))
            await released
            handle.canceled()
        return result


def point_of(pose):
    return (pose.pose.position.x, pose.pose.position.y)
