"""Bags for tests, written with rosbags."""

import math
import sqlite3
from contextlib import closing
from functools import cache

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

EPOCH = 1.7e9
CUSTOM = {
    "lab/msg/Sonde": "std_msgs/Header header\nfloat64 Lat\nfloat64 Lon\nChemistry water\n",
    "lab/msg/Chemistry": "float32 pH\nfloat32 oxygen\n",
}


@cache
def store(ros1=False):
    types = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    tf = {"tf2_msgs/msg/TFMessage": "geometry_msgs/TransformStamped[] transforms"}
    for name, text in (CUSTOM | tf).items():
        types.register(get_types_from_msg(text, name))
    return types


def build(kind, values, ros1=False):
    """A message from nested dictionaries, with zeros for what they leave out."""
    types, fields = store(ros1), {}
    for name, (node, detail) in types.fielddefs[kind][1]:
        if node == Nodetype.NAME:
            fields[name] = build(detail, values.get(name, {}), ros1)
        elif node == Nodetype.BASE:
            fields[name] = values.get(name, "" if detail[0] == "string" else 0)
        elif node == Nodetype.ARRAY:
            fields[name] = np.zeros(detail[1])
        elif detail[0][0] == Nodetype.BASE:
            fields[name] = np.array(values.get(name, []), dtype=detail[0][1][0])
        else:
            fields[name] = [build(detail[0][1], each, ros1) for each in values.get(name, [])]
    return types.types[kind](**fields)


def header(stamp, frame=""):
    seconds, nanoseconds = divmod(round(stamp * 1e9), 10**9)
    return {"stamp": {"sec": seconds, "nanosec": nanoseconds}, "frame_id": frame}


def turn(yaw):
    return {"z": math.sin(yaw / 2), "w": math.cos(yaw / 2)}


def odometry(stamp, x, y, yaw=0.0, frame="odom"):
    pose = {"pose": {"position": {"x": x, "y": y}, "orientation": turn(yaw)}}
    values = {"header": header(stamp, frame), "child_frame_id": "base_link", "pose": pose}
    return "nav_msgs/msg/Odometry", values


def fix(stamp, latitude, longitude, status=0):
    values = {"latitude": latitude, "longitude": longitude, "status": {"status": status}}
    return "sensor_msgs/msg/NavSatFix", {"header": header(stamp), **values}


def temperature(stamp, value, frame=""):
    return "sensor_msgs/msg/Temperature", {"header": header(stamp, frame), "temperature": value}


def number(value):
    return "std_msgs/msg/Float64", {"data": value}


def tf(stamp, parent, child, x, y, yaw=0.0):
    motion = {"translation": {"x": x, "y": y}, "rotation": turn(yaw)}
    item = {"header": header(stamp, parent), "child_frame_id": child, "transform": motion}
    return "tf2_msgs/msg/TFMessage", {"transforms": [item]}


def write(path, rows, storage="MCAP", compression=None):
    """Rows are a recording time, a topic and a message from above. A .bag is ROS 1's."""
    ros1 = path.suffix == ".bag"
    if ros1:
        writer = rosbag1.Writer(path)
        writer.chunk_threshold = 1 << 14
        if compression:
            writer.set_compression(writer.CompressionFormat[compression])
    else:
        writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
        if compression:
            mode = rosbag2.CompressionMode[compression]
            writer.set_compression(mode, rosbag2.CompressionFormat.ZSTD)
    types, connections = store(ros1), {}
    serialize = types.serialize_ros1 if ros1 else types.serialize_cdr
    with writer:
        for recorded, topic, (kind, values) in sorted(rows, key=lambda row: row[0]):
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=types)
            raw = serialize(build(kind, values, ros1), kind)
            writer.write(connections[topic], round(recorded * 1e9), raw)
    return path


def sql(folder, statement):
    with closing(sqlite3.connect(next(folder.glob("*.db3")))) as database, database:
        database.execute(statement)
