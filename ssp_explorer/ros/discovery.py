"""Lets the node see the whole ROS graph under a Fast DDS Discovery Server.

The server tells a plain client only of topics that it already uses, but the node has to see a
publisher to learn which type and quality of service to subscribe with. So it asks to be a super
client, as the ros2 command must. Without a server, or on another middleware, this changes nothing.
"""

from __future__ import annotations

import os
import re
from pathlib import Path

_PROFILES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")
_CLIENT = re.compile(rb"(<discoveryProtocol>)\s*CLIENT\s*(?=<)")


def become_super_client(scratch: Path) -> None:
    """Call this before the first node is made. The folder `scratch` must last until then."""
    # A TurtleBot 4 sets this to False for everything that has no terminal.
    os.environ["ROS_SUPER_CLIENT"] = "TRUE"
    # Fast DDS ignores that variable if it is an XML profile that names the server.
    for variable in _PROFILES:
        try:
            profiles = Path(os.environ[variable]).read_bytes()
        except (KeyError, OSError):
            continue
        if _CLIENT.search(profiles):
            copy = scratch / f"{variable}.xml"
            copy.write_bytes(_CLIENT.sub(rb"\1SUPER_CLIENT", profiles))
            os.environ[variable] = str(copy)
