"""From the messages that the node receives to readings and the state of the robot."""
