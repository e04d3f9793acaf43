"""The node: it wires inputs, the run, the operator's controls and outputs together."""

from __future__ import annotations

from threading import Thread

from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from ssp_explorer.mission.archive import Archive, same_place
from ssp_explorer.mission.exporter import export_run
from ssp_explorer.mission.machine import Situation, State
from ssp_explorer.mission.run import Run
from ssp_explorer.mission.state import SavedState
from ssp_explorer.ros import services
from ssp_explorer.ros.diagnostics import Diagnostics
from ssp_explorer.ros.inputs import Inputs
from ssp_explorer.ros.navigators import make_navigator
from ssp_explorer.ros.outputs import MapTopics
from ssp_explorer.ros.parameters import Parameters

_TICK = 0.1  # seconds
_JOIN_WITHIN = 2.0  # seconds
_HELD = "autostart is not true"


class ExplorerNode:
    """Runs a mission on `node`, which a single-threaded executor must spin."""

    def __init__(self, node: Node) -> None:
        self._logger = node.get_logger()
        self._parameters = Parameters(node, self._on_change)
        settings = self._parameters.settings
        self._archive = Archive(settings)
        saved = self._archive.load()
        self._wake = node.create_guard_condition(self._tick).trigger
        self._inputs = Inputs(node, settings, saved.datum if saved else None)
        self._navigator = make_navigator(node, settings, self._wake)
        self._topics = MapTopics(node, settings.global_frame, settings.units)
        self._diagnostics = Diagnostics(node)
        self._stopping = self._finished = False
        self._export: Thread | None = None
        self._begin(saved or self._archive.blank())
        if saved:
            self._logger.info(f"resumed after {saved.progress.travelled:.1f} m")
        if saved and settings.autostart is not True:
            self._run.mission.pause("resumed from the state file: check the map, and call ~/resume")
        elif settings.paused:
            self._run.mission.pause(_HELD)
        controls = (self._pause, self._resume, self._return_home, self._save, self._reset)
        services.offer(node, {control.__name__.lstrip("_"): control for control in controls})
        # A steady clock keeps diagnostics coming when use_sim_time is set and /clock is silent.
        node.create_timer(_TICK, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def stop(self) -> None:
        """Cancel the goal. Keep spinning until `stopped`, so that the robot hears of it."""
        self._stopping = True
        self._run.mission.finish("the node is shutting down")
        self._logger.info("shutting down")

    def stopped(self) -> bool:
        """Whether the cancellation has been delivered."""
        return self._navigator.settled()

    def close(self) -> None:
        """Save, and end the threads."""
        if not self.stopped():
            self._logger.warning("the cancellation was not confirmed: check the robot")
        self._run.close(_JOIN_WITHIN)
        if error := self._run.recorder.error:
            self._logger.error(error)

    def _begin(self, state: SavedState) -> None:
        settings, path = self._parameters.settings, self._archive.path
        self._saved_datum, self._misplaced = state.datum, False
        self._run = Run(settings, path, state, self._navigator, self._wake, self._logger.error)
        self._logger.info(f"saving to {path}")

    def _on_change(self, names: set[str]) -> None:
        implied = "area" in names and self._parameters.settings.autostart == "auto"
        if "autostart" not in names and not implied:
            return
        named = self._parameters.settings.autostart is True  # rather than implied by a first area
        if self._parameters.settings.paused:
            self._run.mission.pause(_HELD)
        elif self._run.mission.state is State.PAUSED and (
            named or self._run.mission.reason == _HELD
        ):
            self._run.mission.resume()

    def _pause(self) -> str:
        self._run.mission.pause("an operator asked for it")
        return "paused"

    def _resume(self) -> str:
        self._run.mission.resume()
        return "exploring"

    def _return_home(self) -> str:
        if self._run.mission.progress.home is None:
            raise ValueError("there is no home yet: the mission has not begun")
        self._run.mission.recall()
        return "returning home"

    def _save(self) -> str:
        if error := self._run.recorder.save():
            raise OSError(error)
        return str(self._archive.path)

    def _reset(self) -> str:
        if self._parameters.settings.state_file and self._export and self._export.is_alive():
            raise OSError("the results are still being exported from the state file: try again")
        self._save()  # refuses the reset if the old mission cannot be kept
        old = self._run
        old.mission.pause("resetting")
        old.close(0.0)
        try:
            kept = self._archive.set_aside()
        finally:  # if it could not be moved, the old mission goes on
            self._begin(self._archive.load() or self._archive.blank())
            self._run.mission.pause("the mission was reset: call ~/resume")
        return f"the old mission is kept in {kept}"

    def _tick(self) -> None:
        settings, inputs, run = self._parameters.settings, self._inputs, self._run
        if self._stopping:
            run.mission.finish("the node is shutting down")
        inputs.use_field(settings.measurement_field)
        situation, readings = inputs.update()
        inputs.use_area(run.worker.area if settings.area else None)
        if not same_place(self._saved_datum, inputs.datum):
            run.mission.pause("the datum is not the saved one: call ~/reset, or ~/resume to go on")
            self._saved_datum, self._misplaced = None, True
        self._misplaced &= run.mission.paused
        if self._misplaced:  # the saved mission stays as it was until the operator has decided
            readings = []
        else:
            run.recorder.datum = inputs.datum
        run.configure(settings, inputs.area, inputs.zones)
        run.step(situation, readings, inputs.costmaps.latest)
        mission, maps = run.mission, run.worker.maps
        finished = mission.state is State.FINISHED
        if finished and not (self._finished or self._stopping):
            self._export = export_run(run.recorder, self._logger.info, self._logger.error)
        self._finished = finished
        fenced = bool(settings.area or settings.geographic)
        published = self._topics.update(
            maps, mission.route, mission.ending, situation.position, fenced=fenced
        )
        if published or self._diagnostics.due(mission):
            error = bool(inputs.error or run.worker.error or run.recorder.error)
            self._diagnostics.publish(mission, self._problems(situation), error, self._figures())

    def _problems(self, situation: Situation) -> list[str]:
        problems, run = self._inputs.problems(situation), self._run
        if run.worker.area is None and not self._parameters.settings.geographic:
            problems.append(
                f"parameter 'area' is not set and {self._inputs.costmaps.name} shows no free "
                "space: expected x_min, y_min, x_max, y_max, or a grid"
            )
        if run.mission.state is not State.FINISHED and (problem := self._navigator.problem()):
            problems.append(problem)
        return problems + [error for error in (run.worker.error, run.recorder.error) if error]

    def _figures(self) -> dict[str, object]:
        maps = self._run.worker.maps
        figures: dict[str, object] = {
            "budget": self._parameters.settings.budget,
            "state_file": self._archive.path,
            **self._inputs.figures(),
            **(maps.statistics if maps else {}),
        }
        for name, (low, high) in self._topics.ranges.items():
            figures[f"{name}_min"], figures[f"{name}_max"] = low, high
        return figures
