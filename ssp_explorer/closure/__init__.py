"""Loop closure: where the robot really was, once SLAM has corrected the past."""
