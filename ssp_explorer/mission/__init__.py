"""What the robot is doing and where its readings were taken, with no ROS and no clock."""
