"""Settings of how the robot is driven, when it stops, and what is kept."""

from dataclasses import dataclass
from typing import Literal

from ssp_explorer.settings.spec import AUTO, Group, setting

NAVIGATORS = ("nav2", "commander", "mavros", "topic", "none")


@dataclass(frozen=True)
class DrivingSettings(Group):
    """What the mission and the node are given."""

    navigator: str = setting(
        "nav2",
        "Who drives: nav2 gets NavigateToPose goals, commander sends them through BasicNavigator, "
        "mavros steers an ArduPilot or PX4 vehicle, topic follows ~/waypoint, and none only maps "
        "and suggests.",
        choices=NAVIGATORS,
    )
    autostart: bool | Literal["auto"] = setting(
        AUTO,
        "Send goals as soon as all is ready, or else wait paused. With auto it is true if an area "
        "is given at the start and the mission is new.",
        kind=bool,
        live=True,
    )
    time_limit: float = setting(
        0.0,
        "Seconds that the mission may take, pauses aside and the way home included; 0 for no "
        "limit.",
        minimum=0,
        live=True,
    )
    min_battery: float = setting(
        0.2,
        "The charge on battery_state that is left at the end, after the way home; 0 for no limit.",
        minimum=0,
        maximum=1,
        live=True,
    )
    max_leg: float | Literal["auto"] = setting(
        AUTO,
        "The most metres to a goal, which limits how far the robot drives if the node is killed. "
        "With auto it is 20, or a tenth of the side of a larger area.",
        kind=float,
        minimum=0.1,
        live=True,
    )
    speed: float | Literal["auto"] = setting(
        AUTO,
        "Metres a second at which the robot drives. With auto it is measured under way.",
        kind=float,
        minimum=0.001,
        live=True,
    )
    turn_rate: float | Literal["auto"] = setting(
        AUTO,
        "Radians a second at which the robot turns. With auto it is measured under way.",
        kind=float,
        minimum=0.001,
        live=True,
    )
    turning_radius: float = setting(
        0.0,
        "Metres of the tightest bend that a boat or a car can drive; 0 turns on the spot.",
        minimum=0,
        live=True,
    )
    sample_service: str = setting(
        "", "With samples, a std_srvs/Trigger service to call at each site, before its reading."
    )
    sample_timeout: float = setting(
        300.0,
        "With samples, seconds to wait at a site for its reading before asking again.",
        minimum=0.1,
        live=True,
    )
    dwell: float = setting(
        0.0,
        "Seconds to stand at each goal, or with samples at each site, for a slow sensor.",
        minimum=0,
        live=True,
    )
    resume_after: float = setting(
        10.0,
        "Seconds after an operator's goal has ended until exploring goes on; 0 waits for ~/resume.",
        minimum=0,
        live=True,
    )
    goal_tolerance: float = setting(
        0.75, "Metres from a goal within which the robot has arrived.", minimum=0.01, live=True
    )
    progress_timeout: float = setting(
        60.0, "Seconds without progress after which a goal is given up.", minimum=0.1, live=True
    )
    grid_size: int = setting(
        100, "Cells along the longer side of the published grids.", minimum=2, maximum=1000
    )
    state_file: str = setting(
        "",
        "File that the mission is saved to, and resumed from if it exists. If empty, each run "
        "saves to a new folder in $ROS_HOME/ssp_explorer.",
    )

    def longest_leg(self, side: float) -> float:
        """`max_leg` in metres, for an area whose square root is `side`."""
        return max(20.0, side / 10) if self.max_leg == AUTO else self.max_leg
