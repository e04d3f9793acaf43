import numpy as np
import pytest

from ssp_explorer.paper.functions import HELD_OUT, TABLE_I

MAXIMA = [(3, 2), (np.pi, 2.275), (0, -1), (8.05502, 9.66459), (-2.903534, -2.903534), (0, 0)]
MAXIMA += [(420.968746, 420.968746), (1.349407, -1.349407), (2.793402, 1.597233)]


@pytest.mark.parametrize(("function", "point"), list(zip(TABLE_I + HELD_OUT, MAXIMA, strict=True)))
def test_the_maximum_is_where_the_literature_puts_it(function, point):
    assert function(np.array([point], float))[0] == pytest.approx(function.maximum, rel=1e-7)
    assert function(function.candidates()).max() < function.maximum


def test_the_scales_are_those_of_table_i():
    at_origin = [function(np.zeros((1, 2)))[0] for function in TABLE_I]
    assert at_origin == pytest.approx([-1.7, -55.602113, -0.006])


def test_schwefel_and_cross_in_tray_have_their_closed_forms_at_the_origin():
    at_origin = {function.name: function(np.zeros((1, 2)))[0] for function in HELD_OUT}
    assert [at_origin["Schwefel"], at_origin["Cross-in-tray"]] == pytest.approx([-837.9658, 1e-4])
