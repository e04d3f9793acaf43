"""SLAM corrects the past of a running node."""

import math
import shutil
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from geometry_msgs.msg import PoseWithCovarianceStamped, TransformStamped
from nav_msgs.msg import Odometry
from nav_msgs.msg import Path as PathMessage
from ros_rig import AREA, PATIENT
from sensor_msgs.msg import Temperature
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from ssp_explorer import FieldModel
from ssp_explorer.ros.poses import pose_message
from ssp_explorer.saved import log


class Slam:
    """A robot on a circle, whose odometry slides along x. Its sensor reads the true x.

    It publishes what slam_toolbox does. Nothing depends on the speed of the machine.
    """

    def __init__(self, node):
        self.ticks, self.moving, self.closed = 0, False, False
        self.nodes = []  # stamps, true places, and drifts
        self._clock = node.get_clock()
        topics = {
            "odom": Odometry,
            "measurement": Temperature,
            "tf": TFMessage,
            "pose": PoseWithCovarianceStamped,
            "slam_toolbox/graph_visualization": MarkerArray,
            "trajectory": PathMessage,
        }
        self.out = {kind: node.create_publisher(kind, name, 100) for name, kind in topics.items()}
        node.create_timer(0.05, self._tick)

    def _tick(self):
        self.moving &= self.ticks < 80
        self.ticks += self.moving
        stamp, drift = self._clock.now().to_msg(), 1.5 * self.ticks / 80
        x, y = 5 + 2 * math.cos(self.ticks / 15), 5 + 2 * math.sin(self.ticks / 15)
        odometry, link = Odometry(), TransformStamped(child_frame_id="odom")
        odometry.header.frame_id, link.header.frame_id = "odom", "map"
        odometry.pose.pose.position.x, odometry.pose.pose.position.y = x + drift, y
        link.transform.translation.x, link.transform.rotation.w = -drift * self.closed, 1.0
        reading = Temperature(temperature=x)
        odometry.header.stamp = link.header.stamp = reading.header.stamp = stamp
        for message in (TFMessage(transforms=[link]), odometry, reading):
            self.out[type(message)].publish(message)
        if self.moving and self.ticks % 4 == 0:
            self.closed = self.ticks == 80
            self.nodes.append((stamp, (x, y), drift))
            self._publish_graph()

    def _publish_graph(self):
        markers = [Marker(action=Marker.DELETEALL), Marker(ns="slam_toolbox_edges")]
        for number, (_, (x, y), drift) in enumerate(self.nodes):
            markers.append(Marker(ns="slam_toolbox", id=number))
            markers[-1].header.frame_id = "map"
            markers[-1].pose = pose_message("map", (x + drift * (not self.closed), y)).pose
        pose = PoseWithCovarianceStamped()
        pose.header.stamp, pose.pose.pose = self.nodes[-1][0], markers[-1].pose
        self.out[PoseWithCovarianceStamped].publish(pose)
        self.out[MarkerArray].publish(MarkerArray(markers=markers))

    def publish_path(self, frame, shift):
        path = PathMessage(
            poses=[pose_message(frame, (x + shift, y)) for _, (x, y), _ in self.nodes]
        )
        for pose, (stamp, _, _) in zip(path.poses, self.nodes):
            pose.header.stamp = stamp
        self.out[PathMessage].publish(path)


def test_readings_move_with_the_graph_and_then_with_a_trajectory(rig):
    if find_spec("tf2_ros") is None:
        shutil.copy(Path(__file__).with_name("tf2_stand_in.py"), rig.folder / "tf2_ros.py")
    slam, path = Slam(rig.node), rig.folder / "mission.npz"
    node = rig.start(area=AREA, autostart=False, max_speed=0.0, state_file=str(path), **PATIENT)

    def misplaced(shift):
        rows = next(log.read(log.log_path(path)))[0]
        stamp = slam.nodes[-1][0]
        rows = rows[rows.time <= stamp.sec + stamp.nanosec * 1e-9]
        return np.quantile(np.abs(rows.position[:, 0] - shift - rows.value), 0.95)

    rig.wait(lambda: all(each.get_subscription_count() for each in slam.out.values()))
    rig.wait(lambda: rig.count("readings"))
    slam.moving = True
    rig.wait(lambda: rig.count("corrections") == 1)
    assert misplaced(0.0) < 0.1 and 1.3 < rig.count("largest_correction") < 1.6
    assert rig.count("spread_jumps") == 0

    slam.publish_path("odom", 0.0)
    rig.wait_to_hear("it is in frame 'odom'")
    slam.publish_path("map", 1.0)
    rig.wait(lambda: "frame 'odom'" not in rig.status.message)
    node.terminate()  # The correction is still waiting, and is made on the way out.
    assert rig.wait_for_exit(node) == 0
    assert misplaced(1.0) < 0.1
    assert abs(FieldModel.load(path).predict([(8.0, 5.0)])[0][0] - 7.0) < 0.15
