"""`make demo`: the real node explores the simulator node over DDS, and a third node watches."""
