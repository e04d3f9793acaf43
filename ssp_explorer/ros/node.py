"""The node: it wires inputs, mission, worker and outputs together."""

from __future__ import annotations

from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from ssp_explorer.mission.machine import Mission, Situation, State
from ssp_explorer.planning import Area
from ssp_explorer.ros.diagnostics import Diagnostics
from ssp_explorer.ros.inputs import Inputs
from ssp_explorer.ros.navigators import make_navigator
from ssp_explorer.ros.outputs import MapTopics
from ssp_explorer.ros.parameters import Parameters
from ssp_explorer.ros.worker import Worker

_TICK = 0.1  # seconds
_JOIN_WITHIN = 2.0  # seconds


class ExplorerNode:
    """Runs a mission on `node`, which a single-threaded executor must spin."""

    def __init__(self, node: Node) -> None:
        self._logger = node.get_logger()
        self._parameters = Parameters(node)
        settings = self._parameters.settings
        wake = node.create_guard_condition(self._tick).trigger
        self._inputs = Inputs(node, settings)
        self._worker = Worker(settings, wake, self._logger.error)
        self._navigator = make_navigator(node, settings, wake)
        self._mission = Mission(settings, self._worker, self._navigator)
        self._topics = MapTopics(node, settings.global_frame, settings.zones())
        self._diagnostics = Diagnostics(node, self._mission)
        self._corners: tuple[float, ...] = ()
        self._apply_settings()
        # A steady clock keeps diagnostics coming when use_sim_time is set and /clock is silent.
        node.create_timer(_TICK, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def stop(self) -> None:
        """Cancel the goal. Keep spinning until `stopped`, so that the robot hears of it."""
        self._mission.finish("the node is shutting down")
        self._logger.info("shutting down")

    def stopped(self) -> bool:
        """Whether the cancellation has been delivered."""
        return self._navigator.settled()

    def close(self) -> None:
        """End the worker's thread."""
        if not self.stopped():
            self._logger.warning("the cancellation was not confirmed: check the robot")
        self._worker.close(_JOIN_WITHIN)

    def _tick(self) -> None:
        self._apply_settings()
        situation, readings = self._inputs.update()
        self._worker.observe(readings)
        self._worker.costmap = self._inputs.costmaps.latest
        mission = self._mission
        mission.step(situation)
        published = self._topics.update(self._worker.maps, mission.route, mission.ending)
        if published or self._diagnostics.due():
            error = bool(self._inputs.error or self._worker.error)
            self._diagnostics.publish(self._problems(situation), error, self._figures())

    def _apply_settings(self) -> None:
        settings = self._parameters.settings
        self._mission.paused = settings.paused
        self._worker.curiosity = settings.chosen_curiosity
        self._inputs.use_field(settings.measurement_field)
        if settings.area != self._corners:
            self._corners = settings.area
            self._worker.set_area(Area.from_flat(settings.area))

    def _problems(self, situation: Situation) -> list[str]:
        problems = self._inputs.problems(situation)
        if self._mission.area is None:
            problems.append(
                f"parameter 'area' is not set and {self._inputs.costmaps.name} shows no free "
                "space: expected x_min, y_min, x_max, y_max, or a grid"
            )
        if self._mission.state is not State.FINISHED and (problem := self._navigator.problem()):
            problems.append(problem)
        if error := self._worker.error:
            problems.append(error)
        return problems

    def _figures(self) -> dict[str, float]:
        locator, maps = self._inputs.locator, self._worker.maps
        figures = {
            "budget": self._parameters.settings.budget,
            "readings": locator.placed,
            "dropped_readings": locator.dropped_readings,
            "dropped_poses": locator.dropped_poses,
            "unplaced_readings": locator.unplaced,
            "costmaps": self._inputs.costmaps.received,
            "dropped_costmaps": self._inputs.costmaps.dropped,
            **(maps.statistics if maps else {}),
        }
        for name, (low, high) in self._topics.ranges.items():
            figures[f"{name}_min"], figures[f"{name}_max"] = low, high
        return figures
