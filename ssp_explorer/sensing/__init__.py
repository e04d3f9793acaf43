"""Gives each measurement its calibration and its position, without ROS."""
