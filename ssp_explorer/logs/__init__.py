"""Readers of recorded data: delimited text, bags and the node's own runs. None needs ROS."""
