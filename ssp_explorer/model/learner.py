"""`Learner`: keeps the regression up to date with the visits, and decides when to fit afresh."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssp_explorer.arrays import Floats, inside
from ssp_explorer.model.field_map import FieldMap
from ssp_explorer.model.floor_plan import Costmap, FloorPlan, difference
from ssp_explorer.model.inference import Inference
from ssp_explorer.model.intake import Intake, State
from ssp_explorer.model.prior import Prior
from ssp_explorer.model.rooms import Rooms
from ssp_explorer.model.site import Site
from ssp_explorer.model.visits import POSITION, SOURCE, TIME
from ssp_explorer.model.wall_evidence import STRETCHES, walled_prior

GROWTH = 1.4  # A fit lasts until what it was made from has grown by this factor.
# Shares of the walls: a change that is worth new features, and one that makes it another plan.
MATERIAL, ANOTHER = 0.05, 0.5


class Learner:
    """Maps what the `intake` holds of the `site`, with features of the named `encoder`."""

    def __init__(self, intake: Intake, site: Site, encoder: str) -> None:
        self._intake, self._site, self._encoder = intake, site, encoder
        self._inference: Inference | None = None
        self._limits: Floats = np.empty(0)  # of `_extent`, for that fit
        self._merges = 0
        self._map: FieldMap | None = None
        self._readings = -1  # that the map is of
        self._costmap: Costmap | None = None
        self._unseen = False  # whether it came after the last question
        self._plan: FloorPlan | None = None  # of the last costmap that was looked at
        self._rooms: Rooms | None = None  # that the fit weighed
        self._covered: Floats = np.empty(0)  # the box that they are of
        self._fitted = -1  # readings, at the fit

    @property
    def walled(self) -> bool:
        """Whether the map keeps to the walls."""
        self.map()
        return bool(self._inference and self._inference.walled)

    def set_costmap(self, costmap: Costmap | None) -> None:
        """Keep the costmap, to be looked at when there is a question."""
        before, self._costmap = self._costmap, costmap
        # A window that rolls along with the robot as it reads is never a new plan.
        if self._fitted == self._intake.readings or not _rolled(before, costmap):
            self._unseen = True

    def map(self, time: float | None = None) -> FieldMap:
        """The field at that time, by default that of the latest reading."""
        intake = self._intake
        intake.flush()
        self._look_at_costmap()
        now = float(np.nan_to_num(intake.now))
        if self._readings != intake.readings:
            self._map, self._readings = None, intake.readings
        time = now if time is None else time
        if self._map is None or (time != self._map.time and self._map.kernel.timed):
            self._map = None  # frees its memory first
            coarse, fine = self._site.near(intake.coarse.rows), self._site.near(intake.fine.rows)
            self._map = self._current(coarse, fine, time)
        return self._map

    def state(self) -> dict[str, NDArray[Any]]:
        """The fit, if there is one that can still be used, and the walls, as named arrays."""
        self._look_at_costmap()
        inference = self._inference
        if inference is None or self._merges != self._intake.coarse.merges:
            coarse = self._intake.coarse
            box = self._site.box_around(self._site.near(coarse.rows), coarse.size)
            return plan.state() if (plan := FloorPlan.of(self._costmap, box)) else {}
        plan = self._rooms.plan if self._rooms else self._plan
        progress = np.array([inference.absorbed, inference.surprise, *self._limits])
        return inference.prior.state() | {
            "fit_site": self._site.box.copy(),
            "fit_progress": progress,
            "fit_walled": np.array(inference.walled),
            **(plan.state() if plan else {}),
        }

    def restore(self, state: State) -> None:
        """Take up the fit in that state, if it has one of this site."""
        if np.array_equal(state.get("fit_site", ()), self._site.box):
            absorbed, surprise, *limits = state["fit_progress"]
            visits = self._site.near(self._intake.coarse.rows)[: int(absorbed) + 1]
            self._plan = FloorPlan.restored(state)
            self._rooms = Rooms(self._plan) if self._plan and state["fit_walled"] else None
            encoder = self._rooms or self._encoder
            self._inference = Inference(Prior.restored(state), encoder, visits, surprise)
            self._covered = self._inference.prior.box
            self._limits, self._merges = np.array(limits), self._intake.coarse.merges

    def _look_at_costmap(self) -> None:
        """End the fit if the walls are new. Those that change bit by bit wait for the next."""
        if self._unseen and self._inference:
            before, self._plan = self._plan, FloorPlan.of(self._costmap, self._inference.prior.box)
            enough = MATERIAL if self._fitted == self._intake.readings else ANOTHER
            if difference(before, self._plan) > enough:
                self._inference = self._map = None
        self._unseen = False

    def _weigh_walls(self, prior: Prior, coarse: Floats) -> Inference:
        """The regression within the walls if the visits favour it, and otherwise the open one."""
        self._plan = plan = FloorPlan.of(self._costmap, prior.box)
        if plan is None or len(coarse) < STRETCHES:
            self._rooms = None
            return Inference(prior, self._encoder, coarse)
        moved = not np.array_equal(self._covered, prior.box)
        if self._rooms is None or moved or difference(self._rooms.plan, plan) > MATERIAL:
            self._rooms, self._covered = Rooms(plan), prior.box
        walled = walled_prior(prior, self._rooms, coarse)
        return Inference(walled or prior, self._rooms if walled else self._encoder, coarse)

    def _current(self, coarse: Floats, fine: Floats, time: float) -> FieldMap:
        size = self._intake.coarse.size
        if self._inference and self._still_fits(self._inference, coarse, fine):
            return FieldMap(self._inference, time, coarse, fine, size)
        self._inference = None
        box = self._site.box_around(coarse, size)
        prior = Prior.fit(
            coarse, fine, box, self._site.side, min(size / 2, self._intake.resolution or size)
        )
        self._inference, self._fitted = self._weigh_walls(prior, coarse), self._intake.readings
        self._limits, self._merges = GROWTH * _extent(coarse, fine), self._intake.coarse.merges
        self._limits[-1] /= GROWTH  # Any new source calls for a fit.
        result = FieldMap(self._inference, time, coarse, fine, size)
        self._inference.prior = replace(self._inference.prior, tiled=result.tiles is not None)
        return result

    def _still_fits(self, inference: Inference, coarse: Floats, fine: Floats) -> bool:
        """Whether the fit holds for these visits. If so, the regression has taken them in."""
        prior, new = inference.prior, coarse[inference.absorbed :]
        if (
            self._merges != self._intake.coarse.merges
            or (_extent(coarse, fine) > self._limits).any()
            or not inside(new[:, POSITION], prior.box).all()
            or (prior.kernel.drift and (new[:, TIME] > prior.time + prior.kernel.drift_time).any())
        ):
            return False
        inference.extend(coarse)
        # A surprising visit counts for as many ordinary ones as its squared error.
        return bool(inference.surprise <= (GROWTH - 1) * self._limits[0])


def _rolled(before: Costmap | None, after: Costmap | None) -> bool:
    if before is None or after is None or isinstance(before, FloorPlan):
        return False
    return before.cells.shape == after.cells.shape and before.origin != after.origin


def _extent(coarse: Floats, fine: Floats) -> Floats:
    """How much there is to learn from: visits of both kinds, seconds, and sources."""
    duration = np.ptp(coarse[:, TIME]) if len(coarse) else 0.0
    return np.array([len(coarse), len(fine), duration, len(np.unique(coarse[:, SOURCE]))])
