"""`Readings`: what every source produces and every consumer takes."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ssp_explorer.arrays import Bools, Floats, Ints

DISORDER = 5.0  # seconds by which stamps may go back, since messages overtake each other
MOST_WAITING = 200_000  # readings that may wait for an area, or for room on the disk


@dataclass(frozen=True, eq=False)
class Readings:
    """A batch of n readings, as one array for each field, in the order in which they were taken.

    An invalid reading keeps its position and has the value NaN, so the planner learns where the
    sensor is blind.
    """

    time: Floats  # (n,) seconds at which the sensor was at the position; NaN if unknown
    position: Floats  # (n, 2) metres in the global frame
    value: Floats  # (n,) as the model takes it: calibrated, lag undone, and perhaps a logarithm
    raw: Floats  # (n,) the number as it was recorded
    source: Ints  # (n,) the robot, probe or file that it came from, counted from 0
    channel: Ints  # (n,) the quantity that it measures, where 0 is the main one
    odometry: Floats  # (n, 3) the sensor's x, y and yaw in the odometry frame; NaN if unknown

    @classmethod
    def of(
        cls,
        time: ArrayLike,
        position: ArrayLike,
        value: ArrayLike,
        raw: ArrayLike | None = None,
        *,
        source: ArrayLike = 0,
        channel: ArrayLike = 0,
        odometry: ArrayLike = np.nan,
    ) -> Readings:
        """Readings at (n, 2) positions. Any other field may be one number that all of them share.

        Without `raw`, the values are taken to be as they were recorded.
        """
        points = np.asarray(position, dtype=float).reshape(-1, 2)
        count = len(points)
        return cls(
            np.full(count, time, dtype=float),
            points,
            np.full(count, value, dtype=float),
            np.full(count, value if raw is None else raw, dtype=float),
            np.full(count, source, dtype=np.int64),
            np.full(count, channel, dtype=np.int64),
            np.full((count, 3), odometry, dtype=float),
        )

    @classmethod
    def concatenate(cls, batches: Iterable[Readings]) -> Readings:
        """One batch that holds all of these, in order."""
        filled = [batch for batch in batches if len(batch)]
        if len(filled) < 2:
            return filled[0] if filled else NO_READINGS
        return cls(*(np.concatenate([getattr(b, f.name) for b in filled]) for f in fields(cls)))

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: slice | Bools | Ints) -> Readings:
        return Readings(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def valid(self) -> Bools:
        """Which of the readings have a value."""
        return np.asarray(np.isfinite(self.value))

    @property
    def labels(self) -> NDArray[np.str_] | None:
        """The sources as `FieldModel.update` takes them. The first is the one without a label."""
        return np.where(self.source, self.source.astype(str), "") if self.source.any() else None


NO_READINGS = Readings.of((), (), ())
