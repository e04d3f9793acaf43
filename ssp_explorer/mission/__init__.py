"""Runs a mission without ROS. `mission.Mission.step` is the place to start reading."""
