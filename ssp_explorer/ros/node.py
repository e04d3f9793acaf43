"""The node: it wires inputs, the run, the operator's controls and outputs together."""

from __future__ import annotations

from dataclasses import replace
from threading import Thread

from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.parameter import Parameter

from ssp_explorer.mission import resuming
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
from ssp_explorer.settings import SPECS

_TICK = 0.1  # seconds
_JOIN_WITHIN = 2.0  # seconds
_HELD = "autostart is not true"
_STOPPING = "the node is shutting down"


class ExplorerNode:
    """Runs a mission on `node`, which a single-threaded executor must spin."""

    def __init__(self, node: Node) -> None:
        self._logger = node.get_logger()
        self._parameters = Parameters(node, self._on_change)
        self._launched = resuming.values_of(self._parameters.settings, self._parameters.given)
        self._archive = Archive(self._parameters.settings)
        if saved := self._archive.load():
            self._restore_settings(saved)
        settings = self._parameters.settings
        node.add_on_set_parameters_callback(self._keep_one_quantity)
        self._wake = node.create_guard_condition(self._tick).trigger
        self._inputs = inputs = Inputs(node, settings, saved.datum if saved else None)
        self._navigator = make_navigator(
            node, settings, self._wake, inputs.frames, lambda: inputs.locator.height
        )
        self._topics = MapTopics(node, settings.global_frame, settings.units)
        self._diagnostics = Diagnostics(node)
        self._stopping = False
        self._export: Thread | None = None
        self._begin(saved or self._archive.blank())
        if saved and settings.autostart is not True:
            self._run.mission.hold("resumed from the state file: check the map, and call ~/resume")
        elif settings.paused:
            self._run.mission.hold(f"{_HELD}: call ~/resume")
        controls = (self._pause, self._resume, self._return_home, self._save, self._reset)
        services.offer(node, {control.__name__.lstrip("_"): control for control in controls})
        # A steady clock keeps diagnostics coming when use_sim_time is set and /clock is silent.
        node.create_timer(_TICK, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def stop(self) -> None:
        """Cancel the goal. Keep spinning until `stopped`, so that the robot hears of it."""
        self._stopping = True
        self._run.mission.hold(_STOPPING)
        self._logger.info("shutting down")

    def stopped(self) -> bool:
        """Whether the cancellation has been delivered."""
        return self._navigator.settled()

    def close(self) -> bool:
        """Save, and end the threads. Return whether the mission is saved."""
        if not self.stopped():
            self._logger.warning("the cancellation was not confirmed: check the robot")
        self._run.close(_JOIN_WITHIN)
        if error := self._run.recorder.error:
            self._logger.error(error)
        return error is None

    def _begin(self, state: SavedState) -> None:
        settings, path = self._parameters.settings, self._archive.path
        self._saved_datum, self._misplaced = state.datum, False
        self._run = Run(settings, path, state, self._navigator, self._wake, self._logger.error)
        self._finished = self._run.mission.state is State.FINISHED
        self._remembered: object = None
        self._logger.info(f"saving to {path}")

    def _restore_settings(self, saved: SavedState) -> None:
        parameters = self._parameters
        kept = resuming.restored(parameters.settings, parameters.given, saved.settings)
        settings = replace(parameters.settings, **kept)
        kept = {
            k: v for k, v in kept.items() if getattr(parameters.settings, k) != getattr(settings, k)
        }
        parameters.adopt({name: value for name, value in kept.items() if SPECS[name].live})
        parameters.settings = settings
        listed = "".join(f"; keeping {name} {value!r}" for name, value in kept.items())
        self._logger.info(f"resumed after {saved.progress.travelled:.1f} m{listed}")

    def _keep_one_quantity(self, changes: list[Parameter]) -> SetParametersResult:
        field = self._parameters.settings.measurement_field
        changed = any(item.name == "measurement_field" and item.value != field for item in changes)
        if changed and self._run.has_readings:
            reason = (
                "parameter 'measurement_field': the map already holds readings of another field, "
                "so start a new mission for this one"
            )
            return SetParametersResult(successful=False, reason=reason)
        return SetParametersResult(successful=True)

    def _on_change(self, names: set[str]) -> None:
        settings, mission = self._parameters.settings, self._run.mission
        self._inputs.use_field(settings.measurement_field)
        if "autostart" in names and settings.paused:
            mission.pause(_HELD)
        elif "autostart" in names and settings.autostart is True and mission.state is State.PAUSED:
            mission.resume()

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
        old.mission.hold("resetting")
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
            run.mission.hold(_STOPPING)
        situation, readings = inputs.update()
        blind = inputs.locator.blind
        inputs.use_area(run.worker.area if settings.area else None)
        if not same_place(self._saved_datum, inputs.datum):
            run.mission.hold("the datum is not the saved one: call ~/reset, or ~/resume to go on")
            self._saved_datum, self._misplaced = None, True
        self._misplaced &= run.mission.paused
        if self._misplaced:  # the saved mission stays as it was until the operator has decided
            readings, blind = [], []
        else:
            run.recorder.datum = inputs.datum
            self._remember_settings()
        run.configure(settings, inputs.area, inputs.zones)
        run.step(situation, readings, blind)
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

    def _remember_settings(self) -> None:
        settings, inputs, recorder = self._parameters.settings, self._inputs, self._run.recorder
        placed = inputs.area or not settings.geographic  # Otherwise the saved area stands.
        if (placed or not recorder.settings) and self._remembered != (settings, inputs.area):
            self._remembered = settings, inputs.area
            recorder.settings = resuming.remember(
                settings, self._launched, inputs.area, inputs.zones
            )
            recorder.save_soon()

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
