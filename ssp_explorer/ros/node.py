"""The node: it wires the inputs, the mission, the operator's controls and the outputs together."""

from __future__ import annotations

import math
from concurrent.futures import ThreadPoolExecutor

from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from ssp_explorer.mission.backend import Backend
from ssp_explorer.mission.map_snapshot import MapSnapshot
from ssp_explorer.mission.mission import Mission
from ssp_explorer.mission.record import kept_values
from ssp_explorer.mission.resuming import resume
from ssp_explorer.mission.robot_state import RobotState
from ssp_explorer.mission.run_files import RunFiles
from ssp_explorer.mission.state_machine import State
from ssp_explorer.mission.storage import Storage
from ssp_explorer.ros import services
from ssp_explorer.ros.inputs.robot import Inputs
from ssp_explorer.ros.inputs.sample_service import TriggerService
from ssp_explorer.ros.navigators import make_navigator
from ssp_explorer.ros.outputs.diagnostics import Diagnostics
from ssp_explorer.ros.outputs.publishers import MapTopics
from ssp_explorer.ros.parameters import declare_parameters, given_parameters
from ssp_explorer.settings import Settings

_TICK = 0.1  # seconds
_STOPPING = "the node is shutting down"


class ExplorerNode:
    """Runs a mission on `node`, which a single-threaded executor must spin."""

    def __init__(self, node: Node) -> None:
        self._logger = logger = node.get_logger()
        given = given_parameters(node)
        launched = Settings.from_mapping(given)
        files = RunFiles(launched.state_file)
        saved, settings = resume(files.path, launched, given, logger)
        declare_parameters(node, settings, self._on_change)

        wake = node.create_guard_condition(self._tick).trigger
        self._inputs = inputs = Inputs(node, settings, saved.record["datum"] if saved else None)
        self._navigator = make_navigator(node, settings, wake, inputs.frames, inputs.height)
        self._topics = MapTopics(node, settings.global_frame, settings.units)
        self._diagnostics = Diagnostics(node)
        self._storage = Storage(files)
        service = settings.sample_service
        self._mission = Mission(
            settings,
            self._navigator,
            Backend(ThreadPoolExecutor(1, thread_name_prefix="backend"), logger),
            self._storage,
            saved=saved,
            launched=kept_values(launched, given),
            sample_service=TriggerService(node, service) if service else None,
            wake=wake,
            logger=logger,
        )
        self._stopping = False
        controls = (self._pause, self._resume, self._return_home, self._save, self._reset)
        services.offer(node, {control.__name__.lstrip("_"): control for control in controls})
        # A steady clock keeps diagnostics coming when use_sim_time is set and /clock is silent.
        node.create_timer(_TICK, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def stop(self) -> None:
        """Cancel the goal. Keep spinning until `stopped`, so that the robot hears of it."""
        self._stopping = True
        self._mission.state_machine.hold(_STOPPING)
        self._logger.info("shutting down")

    def stopped(self) -> bool:
        """Whether the cancellation has been delivered."""
        return self._navigator.settled()

    def close(self) -> bool:
        """Save, and end the threads. Return whether the mission is saved."""
        if not self.stopped():
            self._logger.warning("the cancellation was not confirmed: check the robot")
        self._mission.close()
        if error := self._storage.error:
            self._logger.error(error)
        return error is None

    def _tick(self) -> None:
        mission = self._mission
        if self._stopping:  # A control may have been used since.
            mission.state_machine.hold(_STOPPING)
        robot, readings = self._inputs.update(mission.workspace)
        mission.step(robot, readings)
        machine, maps = mission.state_machine, mission.maps()
        finish_reason = mission.progress.finish_reason
        published = self._topics.update(maps, machine.route, finish_reason, robot.position)
        if published or self._diagnostics.due(machine):
            error = bool(self._inputs.error or mission.backend.error or self._storage.error)
            self._diagnostics.publish(machine, self._problems(robot), error, self._figures(maps))

    def _on_change(self, settings: Settings, names: set[str]) -> None:
        self._mission.configure(settings, names)
        self._inputs.configure(settings)

    def _pause(self) -> str:
        self._mission.state_machine.pause("an operator asked for it")
        self._tick()  # so that the pause is on its way to the disk before it is confirmed
        return "paused"

    def _resume(self) -> str:
        self._mission.state_machine.resume()
        return "exploring"

    def _return_home(self) -> str:
        self._mission.state_machine.return_home()
        self._tick()
        return "returning home"

    async def _save(self) -> str:
        return str(await self._mission.save())

    async def _reset(self) -> str:
        return f"the old mission is kept in {await self._mission.reset()}"

    def _problems(self, robot: RobotState) -> list[str]:
        problems, mission = self._inputs.problems(robot), self._mission
        if mission.workspace is None and not mission.settings.geographic:
            problems.append(
                f"parameter 'area' is not set and {self._inputs.costmaps.name} shows no free "
                "space: expected x_min, y_min, x_max, y_max, or a grid"
            )
        finished = mission.state_machine.state is State.FINISHED
        sampler = mission.state_machine.sampler
        others = () if finished else (self._navigator.problem(), sampler.warning(mission.settings))
        errors = mission.backend.error, self._storage.error
        return problems + [text for text in (*others, *errors) if text]

    def _figures(self, maps: MapSnapshot | None) -> dict[str, object]:
        machine, counters = self._mission.state_machine, self._inputs.figures()
        counters["readings"] += machine.sampler.taken
        rates = zip(("speed", "turn_rate"), machine.rates)
        figures: dict[str, object] = {
            "budget": self._mission.settings.budget,
            "state_file": self._storage.path,
            **{name: f"{rate:.3g}" for name, rate in rates if rate < math.inf},
            **counters,
            **(maps.statistics if maps else {}),
        }
        if self._mission.settings.samples:
            figures.update(
                sampled=machine.progress.sampled, skipped_sites=len(machine.sampler.skipped)
            )
        for name, (low, high) in self._topics.ranges.items():
            figures[f"{name}_min"], figures[f"{name}_max"] = low, high
        return figures
