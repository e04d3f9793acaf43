"""The ROS 2 shell. Importing this package loads neither ROS nor numpy."""
