"""Where a run is kept, and whether a saved one may be resumed under today's settings."""

from __future__ import annotations

import fcntl
import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

from shapely.geometry import Polygon

from ssp_explorer.mission.exporter import results_path
from ssp_explorer.mission.geo import Datum
from ssp_explorer.mission.logbook import log_path
from ssp_explorer.mission.sensor import Sensor
from ssp_explorer.mission.state import SavedState, read_state
from ssp_explorer.planning import Area
from ssp_explorer.settings import SettingError, Settings

RUN_FILE = "mission.npz"  # in a run's own folder


class StateError(SettingError):
    """The state file cannot be used, and has not been touched."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__("state_file", "a state file that can be resumed", str(path))
        self.args = (f"{self.args[0]}: {cause}. It is left as it is: move it, or name another",)


class Archive:
    """`path` is the state file: the one that `settings` name, or else one in a new folder."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._lock: IO[bytes] | None = None
        self.path = Path(settings.state_file).expanduser().resolve()
        if not settings.state_file:
            self.path = _new_run()
        self._claim()

    def load(self) -> SavedState | None:
        """The saved mission, or None if there is none yet. Raises `StateError`."""
        if not os.path.lexists(self.path):
            return None
        try:
            state = read_state(self.path)
            self._check(state)
        except ValueError as error:
            raise StateError(self.path, str(error)) from None
        return state

    def blank(self) -> SavedState:
        """The state of a mission that has not begun."""
        return SavedState(self._terms())

    def set_aside(self) -> Path:
        """Make room for a new mission, and return where the old one's state now is."""
        old = self.path
        if not self._settings.state_file:
            self.path = _new_run()
            self._claim()
            return old
        kept = old.with_name(f"{old.stem}.{_now()}{old.suffix}")
        for source, target in [
            *((of(old), of(kept)) for of in (log_path, results_path)),
            (old, kept),
        ]:
            if source.exists():
                source.rename(target)
        return kept

    def _terms(self) -> dict[str, Any]:
        settings = self._settings
        return {"global_frame": settings.global_frame.lstrip("/"), **Sensor(settings).identity()}

    def _check(self, state: SavedState) -> None:
        for name, value in self._terms().items():
            if (saved := state.terms.get(name, value)) != value:
                raise ValueError(f"it was saved with {name} {saved!r}, not {value!r}")
        if state.has_readings:
            self._check_quantity(state.settings.get("in_force", {}))
        if not same_place(state.datum, self._settings.datum):
            raise ValueError(f"it was saved with datum {list(state.datum or ())}")
        if point := state.checkpoint:
            resolution, corners = 2 * float(point.arrays["size"]), self._settings.area
            if self._settings.resolution not in (0, resolution):
                raise ValueError(f"it was saved with resolution {resolution!r}")
            now = Area.from_flat(corners) if corners else point.area
            if not Polygon(now.vertices).intersects(Polygon(point.area.vertices)):
                raise ValueError(f"it is of another area, {point.area.bounds.T.ravel().tolist()}")

    def _check_quantity(self, saved: dict[str, Any]) -> None:
        """Two quantities never share a map. One that had no units may be given some."""
        for name in ("units", "measurement_field"):
            given = getattr(self._settings, name)
            before = saved.get(name, given)
            if given and given != before and (before or name != "units"):
                raise ValueError(f"it was saved with {name} {before!r}, not {given!r}")

    def _claim(self) -> None:
        """Keep a second node from the same file, for as long as this process lives."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._lock = self.path.with_name(f".{self.path.name}.lock").open("ab")
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StateError(self.path, "another node is using it") from None
        except OSError:
            pass  # the recorder reports a disk that cannot be written, and the mission goes on


def same_place(one: Sequence[float] | None, other: Sequence[float] | None) -> bool:
    """Whether two datums agree to a metre, 100 m out. An unknown one agrees with any."""
    if not (one and other) or one == other:
        return True
    first, second = Datum(*one), Datum(*other)
    return bool(abs(first.to_metres(first.probes()) - second.to_metres(first.probes())).max() <= 1)


def _now() -> str:
    return time.strftime("%Y-%m-%d_%H-%M-%S") + f"_{time.time_ns() % 10**9 // 1000:06d}"


def _new_run() -> Path:
    home = Path(os.environ.get("ROS_HOME") or "~/.ros").expanduser().absolute()
    return home / "ssp_explorer" / _now() / RUN_FILE
