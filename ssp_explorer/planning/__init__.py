"""Where to go next."""

from ssp_explorer.geometry.area import Area
from ssp_explorer.geometry.workspace import Workspace
from ssp_explorer.planning.errors import NoGoal
from ssp_explorer.planning.explorer import Explorer
from ssp_explorer.planning.objectives import OBJECTIVES
from ssp_explorer.planning.obstacles import Obstacles
from ssp_explorer.planning.seeking import Best

__all__ = ["OBJECTIVES", "Area", "Best", "Explorer", "NoGoal", "Obstacles", "Workspace"]
