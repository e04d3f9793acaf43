"""A small simulator: a field, a robot with a speed and a noisy sensor. It needs no ROS."""

from ssp_explorer.sim.field import Field
from ssp_explorer.sim.offline import run_mission
from ssp_explorer.sim.record import Record
from ssp_explorer.sim.settings import SimSettings
from ssp_explorer.sim.simulator import Simulator
from ssp_explorer.sim.world import World

__all__ = ["Field", "Record", "SimSettings", "Simulator", "World", "run_mission"]
