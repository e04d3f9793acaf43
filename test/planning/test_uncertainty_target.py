"""The uncertainty target is declared met only when the map is as good as that."""

import numpy as np
import pytest
from surveys import SQUARE, along, bump, hills, lanes, noisy, rms, scatter

from ssp_explorer import Explorer
from ssp_explorer.planning import OBJECTIVES, Area

MET = "the uncertainty target is met"


def drive(explorer, field, deviation):
    here, legs = np.zeros(2), 0
    while (goal := explorer.next_waypoint(here)) is not None:
        points, legs = along([here, goal], 1.0), legs + 1
        explorer.observe(points, noisy(field(points), deviation, legs))
        here = goal
        assert legs < 400


def plume_mission(seed, width, target, **options):
    """Whether the target was declared met. If it was, the map must bear that out."""
    centre, asked = scatter(1, seed)[0], scatter(4000, 99)
    explorer = Explorer(SQUARE, target_uncertainty=target, **options)
    drive(explorer, lambda points: 100 * bump(points, centre, width), 0.5)
    error = rms(explorer.model.predict(asked)[0] - 100 * bump(asked, centre, width))
    assert explorer.finished != MET or error < 1.5 * target
    return explorer.finished == MET


@pytest.mark.slow
@pytest.mark.parametrize("width", [5, 15])
def test_a_plume_is_mapped_before_the_target_is_declared_met(width):
    met = [
        plume_mission(
            10 * width + trial, width, 3.0, objective=("map", "seek")[trial % 2], budget=budget
        )
        for trial, budget in enumerate([400, 700, None])
    ]
    assert met[-1]


@pytest.mark.slow
@pytest.mark.parametrize("objective", OBJECTIVES)
def test_a_flat_field_is_declared_known_once_it_has_been_seen(objective):
    explorer = Explorer(SQUARE, objective=objective, threshold=3, target_uncertainty=1.0)
    drive(explorer, lambda points: np.zeros(len(points)), 0.5)
    assert explorer.finished == MET
    assert 600 < explorer.travelled < 2400


def test_readings_from_an_earlier_survey_count():
    explorer, points = Explorer(SQUARE, target_uncertainty=0.3), lanes(20, 1.0)
    explorer.observe(points, noisy(hills(points)))
    assert explorer.next_waypoint((0, 0)) is None
    assert explorer.finished == MET


@pytest.mark.parametrize("barred", [False, True])
def test_an_unseen_corner_is_visited_unless_it_is_barred(barred):
    corner, points = Area.from_flat([75, 75, 101, 101]), lanes(20, 1.0)
    points = points[~corner.contains(points)]
    explorer = Explorer(SQUARE, target_uncertainty=1.0, keep_out=[corner] if barred else [])
    explorer.observe(points, noisy(np.zeros(len(points))))
    goal = explorer.next_waypoint((0, 0))
    assert goal is None if barred else corner.contains(goal)[0]
