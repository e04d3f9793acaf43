"""The route that a paused robot would drive, planned on a copy of its planner."""

from __future__ import annotations

import copy
import copyreg
import math
from dataclasses import dataclass

from shapely.prepared import PreparedGeometry, prep

from ssp_explorer.geometry.workspace import Workspace
from ssp_explorer.mission.limits import Limits
from ssp_explorer.mission.plans import PlanRequest
from ssp_explorer.mission.robot_state import RobotState
from ssp_explorer.mission.state_machine import StateMachine
from ssp_explorer.planning import Explorer
from ssp_explorer.settings import Settings

_TURNED = 0.25  # radians by which a standing robot's heading may seem to change

# Shapely's prepared polygons cannot be copied as they are.
copyreg.pickle(PreparedGeometry, lambda prepared: (prep, (prepared.context,)))


def understudy(explorer: Explorer) -> Explorer:
    """A planner in the same state, whose plans leave the first as it is. They share the models."""
    return copy.deepcopy(
        explorer, {id(each): each for each in (explorer.model, *explorer.channels)}
    )


def request_on_resuming(
    settings: Settings, machine: StateMachine, limits: Limits, robot: RobotState
) -> PlanRequest:
    """What the machine would ask of the planner if it were resumed. The robot must have a pose."""
    assert robot.position
    progress = machine.progress
    on_its_way = not progress.paused  # Only a robot that was merely held goes on homewards.
    homing = settings.return_home or (on_its_way and progress.called_home)
    home = progress.home if progress.goals_sent else robot.position
    return PlanRequest(
        robot.position,
        progress.travelled,
        costmap=robot.costmap,
        home=home if homing else None,
        finish_reason=progress.finish_reason if on_its_way else None,
        heading=robot.heading,
        timing=limits.timing(settings),
        sampled=progress.sampled,
    )


@dataclass(frozen=True)
class Question:
    """What a preview is planned from."""

    settings: Settings
    workspace: Workspace
    request: PlanRequest

    def same_orders(self, other: Question) -> bool:
        """Whether the operator has changed nothing between the two."""
        return (self.settings, self.workspace) == (other.settings, other.workspace)

    def same_situation(self, other: Question) -> bool:
        """Whether the robot and its costmap are as they were, the pose's noise aside."""
        one, two = self.request, other.request
        turn = math.remainder((one.heading or 0.0) - (two.heading or 0.0), math.tau)
        return (
            math.dist(one.position, two.position) <= self.settings.goal_tolerance / 2
            and abs(turn) <= _TURNED
            and (one.costmap, one.sampled) == (two.costmap, two.sampled)
        )
