"""Single missions under the protocol, each reduced to the figures that the planner's tables need.

Budgets and distances are in sides. Each function takes only names and numbers, so that it can run
in another process.
"""

import time
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
from scipy import ndimage

from benchmarks import DATA, protocol
from benchmarks.fields import fields
from ssp_explorer import Explorer
from ssp_explorer.arrays import Floats
from ssp_explorer.mission.plans import Plan, PlanRequest, plan_with
from ssp_explorer.planning import Obstacles, routes
from ssp_explorer.settings import Settings
from ssp_explorer.sim.baselines import BASELINES
from ssp_explorer.sim.map_file import read_map
from ssp_explorer.sim.mission import SimulatedMission
from ssp_explorer.sim.settings import SimSettings
from ssp_explorer.sim.simulator import Simulator
from ssp_explorer.sim.world import World

MAPS = {"depot": "depot", "willow": "willow-2010-02-18-0.10", "stata_basement": "stata_basement"}
LARGE = "2000x2000"  # a map of that many cells, with shelves strewn over it
RADIUS = 0.2  # m, of the robot, and the clearance of every planner


@dataclass(frozen=True)
class Trial:
    """Who drives, an objective or a baseline, how far, over which field and among which walls."""

    policy: str
    budget: float
    field: str
    seed: int
    map: str = ""
    resend: bool = False  # a changed costmap arrives before every decision, and is timed with it


@dataclass
class Outcome:
    """What a trial did. The lawnmower's and the greedy rules' hold only a route."""

    route: Floats
    goals: list[Floats] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)  # of CPU time, for each decision
    held: float = np.nan  # the share of the field within the explorer's own 95% intervals


class _TimedPolicy:
    """The explorer's decisions, with the CPU time of each. `resent` changes before every one."""

    def __init__(self, resent: Obstacles | None) -> None:
        self.goals: list[Floats] = []
        self.seconds: list[float] = []
        self._resent = resent

    def __call__(self, explorer: Explorer, settings: Settings, request: PlanRequest) -> Plan:
        if old := self._resent:
            cells = old.cells.copy()
            cells[0, len(self.seconds) % cells.shape[1]] = -1
        start = time.process_time()
        if old:
            explorer.set_obstacles(Obstacles(cells, old.resolution, origin=old.origin))
        plan = plan_with(explorer, settings, request)
        self.seconds.append(time.process_time() - start)
        if plan.waypoint is not None:
            self.goals.append(np.array(plan.waypoint))
        return plan


def run(trial: Trial) -> Outcome:
    """Drive the mission."""
    world = _world(trial.field, trial.seed, trial.map)
    simulator = Simulator(SimSettings(noise=protocol.NOISE), seed=trial.seed, world=world)
    side = world.ground.side
    # Nothing here is in metres, so that the figures do not depend on the size of a field.
    settings = Settings(
        area=tuple(world.area.vertices.ravel()),
        budget=trial.budget * side,
        seed=trial.seed,
        clearance=world.radius,
        goal_tolerance=side / 50,
        max_leg=trial.budget * side,
    )
    if trial.policy in BASELINES:
        baseline = BASELINES[trial.policy](world.ground, settings.budget)
        return Outcome(_route(SimulatedMission(simulator, settings, baseline)))
    policy = _TimedPolicy(world.obstacles if trial.resend else None)
    mission = SimulatedMission(simulator, replace(settings, objective=trial.policy), policy)
    route, places = _route(mission), _scored(world)
    mean, variance = mission.explorer().model.predict(places, noise=False)
    held = np.mean((mean - world.field.sample(places)) ** 2 <= 1.96**2 * variance)
    return Outcome(route, policy.goals, policy.seconds, float(held))


def _route(mission: SimulatedMission) -> Floats:
    """Run the mission to its end, and return the (k, 2) corners that it drove."""
    for _ in mission.legs():
        pass
    return np.array(mission.navigator.track)


def error(trial: Trial, route: Floats, sides: float = np.inf) -> float:
    """The neutral model's error after the first `sides` of the route."""
    world = _world(trial.field, trial.seed, trial.map)
    side = world.ground.side
    driven = routes.split(route, min(sides * side, routes.length_of(route)))[0]
    points, values = protocol.readings(world.field, driven, trial.seed, side)
    return protocol.neutral_error(world.field, points, values, _scored(world), side)


def sides_to_reach(trial: Trial, route: Floats, target: float) -> float:
    """The distance after which the error first falls to `target`; infinite if it never does."""
    before = 0.0, np.inf
    for sides in np.linspace(0, trial.budget, 17)[2:]:
        if (now := error(trial, route, sides)) <= target:
            return float(np.interp(target, (now, before[1]), (sides, before[0])))
        before = sides, now
    return np.inf


def gap(trial: Trial, route: Floats) -> float:
    """The true peak less the best true value passed, over the field's standard deviation."""
    truth = _world(trial.field, trial.seed, trial.map).field
    passed = truth.sample(protocol.readings(truth, route, trial.seed)[0])
    return float((np.nanmax(truth.values) - np.nanmax(passed)) / truth.spread)


def bad_goals(trial: Trial, outcome: Outcome) -> int:
    """How many goals are not in the start's region of free cells, by none of the planner's code."""
    obstacles = _obstacles(trial.map)
    x, y, yaw = obstacles.origin
    points = np.vstack([outcome.route[0], *outcome.goals]) @ [1, 1j]
    local = (points - complex(x, y)) * np.exp(-1j * yaw) / obstacles.resolution
    # Like Nav2's inflation, clearance is from occupied cells and not from unknown ones. A cell's
    # width is forgiven: distances here are between centres, and goals lie anywhere.
    room = ndimage.distance_transform_edt(obstacles.cells < 99)
    roomy = np.pad((obstacles.cells >= 0) & (room > max(RADIUS / obstacles.resolution - 1, 0)), 1)
    cells = np.floor([local.imag, local.real]) + 1
    regions = ndimage.map_coordinates(ndimage.label(roomy)[0], cells, order=0, mode="nearest")
    return int(np.sum((regions[1:] == 0) | (regions[1:] != regions[0])))


def _scored(world: World) -> Floats:
    """Evenly spread places that the robot can reach, and at which the field has a value."""
    places = world.area.lattice(world.ground.side / protocol.SCORED)
    return places[world.ground.free(places) & np.isfinite(world.field.sample(places))]


_fields = cache(fields)


@cache
def _world(name: str, seed: int, map_name: str) -> World:
    return World(_fields(seed)[name], _obstacles(map_name) if map_name else None, radius=RADIUS)


@cache
def _obstacles(name: str) -> Obstacles:
    if name != LARGE:
        return read_map(DATA / "maps" / f"{MAPS[name]}.yaml")
    random, cells = np.random.default_rng(0), np.zeros((2000, 2000), dtype=np.int8)
    for row, column in random.integers(0, 1950, (120, 2)):
        height, width = random.permutation([random.integers(60, 240), 16])
        cells[row : row + height, column : column + width] = 100
    return Obstacles(cells, 0.05, origin=(0.0, 0.0, 0.0))
