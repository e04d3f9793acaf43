"""Settings of where to explore, and to what end."""

import re
from dataclasses import dataclass
from typing import Literal

from ssp_explorer.geometry.area import Area
from ssp_explorer.model.frequencies import ENCODERS
from ssp_explorer.planning import OBJECTIVES
from ssp_explorer.settings.spec import AUTO, Group, SettingError, setting, shape, to_floats


@dataclass(frozen=True)
class SurveySettings(Group):
    """What the model and the planner are given."""

    area: tuple[float, ...] = setting(
        (),
        "Where to explore, in metres in the global frame: x_min, y_min, x_max, y_max, or a "
        "polygon's x, y pairs. If empty, it is the known free space of the costmap.",
        live=True,
    )
    keep_out: str = setting(
        "",
        "Zones to stay out of, each written like the area, with semicolons between them: "
        "2, 2, 4, 3; 6, 1, 8, 1, 7, 3.",
        kind="zones",
        live=True,
    )
    clearance: float = setting(
        0.3,
        "Metres that goals and routes keep from occupied cells and keep-out zones.",
        minimum=0,
        live=True,
    )
    objective: str = setting(
        "map",
        "What the route is chosen for: map learns the whole field, threshold finds where it is "
        "above the threshold, seek finds its maximum, and ssp_mi is the paper's rule.",
        choices=tuple(OBJECTIVES),
        live=True,
    )
    threshold: float | Literal["auto"] = setting(
        AUTO,
        "The limit, in the sensor's units, whose exceedance, contour and area are reported. With "
        "auto there is none.",
        kind=float,
        live=True,
    )
    curiosity: float | Literal["auto"] = setting(
        AUTO,
        "Fraction of the effort that goes to the whole map; the rest goes to the peak or the "
        "threshold. With auto it is 1 for map, and otherwise 0.",
        kind=float,
        minimum=0,
        maximum=1,
        live=True,
    )
    minimize: bool = setting(False, "Seek the minimum, and report the ground below the threshold.")
    budget: float = setting(
        0.0, "Metres to drive before stopping; 0 for no limit.", minimum=0, live=True
    )
    samples: int = setting(
        0,
        "Take this many single readings, one at each goal and none on the way; 0 reads all the "
        "time.",
        minimum=0,
        live=True,
    )
    target_uncertainty: float = setting(
        0.0,
        "Stop when the map's standard deviation, in the sensor's units, is below this on 95% of "
        "the ground, and no ground is unseen; 0 for no target. With log_scale it is a fraction "
        "of the value.",
        minimum=0,
        live=True,
    )
    return_home: bool = setting(False, "End where the mission began, within the budget.", live=True)
    fleet: str = setting(
        "",
        "Share readings and routes with every node on the ROS domain that has this fleet name. If "
        "empty, the robot works alone.",
    )
    resolution: float = setting(
        0.0,
        "Finest detail to keep on a long mission, in metres; 0 derives it from the area.",
        minimum=0,
    )
    baseline: str = setting(
        "",
        "An earlier run's folder or state file. Its map is the prior, and the change since then "
        "is reported.",
    )
    encoder: str = setting("lattice", "The SSP frequencies of the model.", choices=ENCODERS)
    seed: int = setting(0, "Seed of all random choices.", minimum=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.area:
            shape("area", self.area)
        self.zones()
        if self.fleet and not re.fullmatch(r"(?!.*__)[A-Za-z]\w{0,63}", self.fleet, re.ASCII):
            expected = "a letter, and then up to 63 letters, digits and single underscores"
            raise SettingError("fleet", expected, self.fleet)
        if self.objective == "threshold" and self.threshold == AUTO:
            raise SettingError("threshold", "a number, as the objective is threshold", AUTO)

    @property
    def chosen_curiosity(self) -> float | None:
        """The curiosity as an `Explorer` takes it."""
        return None if self.curiosity == AUTO else self.curiosity

    @property
    def chosen_threshold(self) -> float | None:
        """The threshold in the sensor's units, if there is one."""
        return None if self.threshold == AUTO else self.threshold

    def zones(self) -> list[Area]:
        """The keep-out zones."""
        return [shape("keep_out", to_floats(zone)) for zone in self.keep_out.split(";") if zone]
