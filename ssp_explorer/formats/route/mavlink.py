"""A route as MAVLink mission items, in QGroundControl's .plan and in the .waypoints format."""

from __future__ import annotations

import json
from typing import NamedTuple

from ssp_explorer.formats.route.waypoints import DECIMALS, Waypoints

WAYPOINT, TAKEOFF, CHANGE_SPEED = 16, 22, 178  # MAV_CMD
ABOVE_SEA, NO_POSITION, ABOVE_HOME = 0, 2, 3  # MAV_FRAME
ARDUPILOT = 3  # MAV_AUTOPILOT
AIRSPEED, GROUND_SPEED, SAME_THROTTLE = 0, 1, -1
RELATIVE = 1  # QGroundControl's altitude mode
BESIDES = 3  # items at most that are no waypoint: home, the take-off and the speed


class Item(NamedTuple):
    """A command and its seven parameters. None, as a yaw, leaves that to the autopilot."""

    frame: int
    command: int
    params: tuple[float | None, ...]


def as_plan(route: Waypoints) -> str:
    """The area file's fence and rally points are kept, as an upload replaces the vehicle's."""
    items = [
        {
            "type": "SimpleItem",
            "autoContinue": True,
            "doJumpId": number,
            **item._asdict(),
            **_height(route, item),
        }
        for number, item in enumerate(_items(route), 1)
    ]
    station, types, speed = route.station, route.vehicle.types, route.speed or route.vehicle.speed
    plan = {
        "fileType": "Plan",
        "version": 1,
        "groundStation": "QGroundControl",
        "geoFence": {"version": 2, "circles": [], "polygons": []},
        "rallyPoints": {"version": 2, "points": []},
        **station.safeguards,
        "mission": {
            "version": 2,
            "firmwareType": station.firmware_type or ARDUPILOT,
            "vehicleType": station.vehicle_type if station.vehicle_type in types else types[0],
            "globalPlanAltitudeMode": RELATIVE,
            "cruiseSpeed": speed,
            "hoverSpeed": speed,
            "plannedHomePosition": [*map(float, route.degrees[0]), 0],
            "items": items,
        },
    }
    return json.dumps(plan, indent=2, allow_nan=False) + "\n"


def as_waypoints(route: Waypoints) -> str:
    """The first row is home, which ArduPilot replaces with its own."""
    home = Item(ABOVE_SEA, WAYPOINT, (0, 0, 0, 0, *map(float, route.degrees[0]), 0))
    lines = ["QGC WPL 110"]
    for number, (frame, command, params) in enumerate([home, *_items(route)]):
        numbers = (f"{value or 0:.{DECIMALS}f}" for value in params)
        lines.append("\t".join(map(str, [number, int(not number), frame, command, *numbers, 1])))
    return "\n".join(lines) + "\n"


def _items(route: Waypoints) -> list[Item]:
    """There is no return to launch, which would go straight across the zones."""
    places = [(*map(float, place), route.altitude) for place in route.degrees]
    items = []
    if route.vehicle.name == "copter":
        items.append(Item(ABOVE_HOME, TAKEOFF, (0, 0, 0, None, *places[0])))
    if route.speed:
        kind = AIRSPEED if route.vehicle.name == "plane" else GROUND_SPEED
        items.append(
            Item(NO_POSITION, CHANGE_SPEED, (kind, route.speed, SAME_THROTTLE, 0, 0, 0, 0))
        )
    return items + [
        Item(ABOVE_HOME, WAYPOINT, (route.dwell if site else 0, 0, 0, None, *place))
        for place, site in zip(places, route.sites, strict=True)
    ]


def _height(route: Waypoints, item: Item) -> dict[str, object]:
    if item.frame == NO_POSITION:
        return {}
    return {"Altitude": route.altitude, "AltitudeMode": RELATIVE, "AMSLAltAboveTerrain": None}
