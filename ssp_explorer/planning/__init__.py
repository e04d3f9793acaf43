"""Where to go next."""

from ssp_explorer.planning.area import Area
from ssp_explorer.planning.explorer import OBJECTIVES, Explorer, NoGoal

__all__ = ["OBJECTIVES", "Area", "Explorer", "NoGoal"]
