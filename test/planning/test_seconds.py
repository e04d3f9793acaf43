"""A route's seconds are its length over the speed, plus its turning over the turn rate."""

import numpy as np
import pytest
from surveys import SQUARE

from ssp_explorer import Explorer
from ssp_explorer.planning import Area, routes

SPEED, TURN_RATE, LIMIT = 0.5, 0.1, 1000.0  # A radian costs a twentieth of a side.
ZONES = [Area.from_bounds([(30, 31), (-1, 70)]), Area.from_bounds([(55, 80), (40, 60)])]
TIMED = {"time_limit": LIMIT, "speed": SPEED, "turn_rate": TURN_RATE, "return_home": True}


def seconds(route, heading=None):
    steps = np.diff(route, axis=0) @ [1, 1j]
    facing = np.append([] if heading is None else heading, np.angle(steps))
    return np.abs(steps).sum() / SPEED + np.abs(np.diff(np.unwrap(facing))).sum() / TURN_RATE


def drive(explorer, ask):
    route = np.array([(10.0, 10.0)])
    while (ahead := ask(route)) is not None:
        points = routes.resampled(np.vstack([route[-1], ahead]), 2.0)
        points = points[-1:] if explorer.samples else points
        explorer.observe(points, np.full(len(points), np.nan))
        route = np.vstack([route, ahead])
    assert np.linalg.norm(route[-1] - route[0]) < 1
    return route


@pytest.mark.parametrize("zones", [[], ZONES], ids=["open", "zones"])
@pytest.mark.parametrize("options", [{}, {"turning_radius": 5}, {"samples": 100}], ids=str)
@pytest.mark.parametrize("told", [False, True], ids=["worked out", "told"])
def test_routes_use_the_time_and_no_more(zones, options, told):
    explorer, first = Explorer(SQUARE, keep_out=zones, **TIMED, **options), 3.0 if told else None

    def ask(route):
        state = (routes.final_heading(route, first), seconds(route, first)) if told else ()
        return explorer.next_route(route[-1], *state)

    taken = seconds(drive(explorer, ask), first)
    assert 0.95 * LIMIT <= taken <= LIMIT and explorer.finished == "the time is up"
    assert explorer.elapsed == pytest.approx(taken)


@pytest.mark.parametrize("zones", [[], ZONES], ids=["open", "zones"])
@pytest.mark.parametrize("max_leg", [None, 15])
def test_waypoints_use_the_time_and_no_more(zones, max_leg):
    explorer = Explorer(SQUARE, keep_out=zones, max_leg=max_leg, **TIMED)
    route = drive(explorer, lambda route: explorer.next_waypoint(route[-1]))
    assert 0.95 * LIMIT <= seconds(route) <= LIMIT


@pytest.mark.parametrize(("budget", "reason"), [(300, "budget is spent"), (490, "time is up")])
def test_a_budget_and_a_time_limit_both_hold(budget, reason):
    explorer = Explorer(SQUARE, budget=budget, **TIMED)
    route = drive(explorer, lambda route: explorer.next_route(route[-1]))
    assert 0.95 <= max(seconds(route) / LIMIT, routes.length_of(route) / budget) <= 1
    assert reason in explorer.finished


def test_time_that_was_lost_on_the_way_is_not_planned_for():
    explorer = Explorer(SQUARE, **TIMED)
    route = drive(explorer, lambda r: explorer.next_route(r[-1], elapsed=seconds(r) + 400))
    assert 0.95 * 600 <= seconds(route) <= 600


@pytest.mark.parametrize("name", ["time_limit", "speed", "turn_rate", "turning_radius", "samples"])
@pytest.mark.parametrize("value", [-1, np.nan, np.inf, "fast", [1, 2]], ids=str)
def test_a_bad_limit_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        Explorer(SQUARE, **{"speed": 1.0, name: value})


@pytest.mark.parametrize(
    ("options", "said"), [({"time_limit": 60}, "needs a speed"), ({"samples": 2.5}, "an integer")]
)
def test_a_limit_that_cannot_be_used_is_refused(options, said):
    with pytest.raises(ValueError, match=said):
        Explorer(SQUARE, **options)


@pytest.mark.parametrize("state", [{"heading": np.nan}, {"elapsed": -1}, {"travelled": "far"}])
def test_a_bad_state_is_named_and_spoils_nothing(state):
    explorer = Explorer(SQUARE, **TIMED)
    with pytest.raises(ValueError, match=next(iter(state))):
        explorer.next_route((50, 50), **state)
    assert explorer.home is None and explorer.elapsed == explorer.travelled == 0
