"""From the mission to the messages that the node publishes."""
