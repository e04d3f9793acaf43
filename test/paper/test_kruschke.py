import numpy as np
import pytest
from scipy import stats

from ssp_explorer.paper.kruschke import compare, estimate


def test_the_interval_is_the_narrowest_and_not_the_central_one():
    draws = stats.expon.ppf((np.arange(10_000) + 0.5) / 10_000)
    assert estimate(draws) == pytest.approx((1, 0, -np.log(0.05)), abs=0.01)


def test_the_sampler_agrees_with_quadrature():
    rng = np.random.default_rng(1)
    groups = np.append(rng.normal(3, 2, 19), 15), rng.normal(1, 1, 20)
    mu, sigma = np.meshgrid(np.linspace(-2, 8, 50), np.linspace(0.1, 7, 50))
    nus = 1 + np.geomspace(0.02, 300, 16)
    weights, moments = stats.expon.pdf(nus - 1, scale=29) * (nus - 1), []
    for group in groups:
        density = np.array([stats.t.pdf(group[:, None, None], nu, mu, sigma).prod(0) for nu in nus])
        evidence = density.sum(axis=(1, 2))
        weights = weights * evidence
        moments.append([(density * value).sum(axis=(1, 2)) / evidence for value in (mu, sigma)])
    expected = np.subtract(*moments) @ weights / weights.sum()
    found = compare(*groups)
    assert [found.means.mean, found.deviations.mean] == pytest.approx(expected, abs=0.03)


def test_large_normal_groups_give_the_classical_answers():
    scores = stats.norm.ppf((np.arange(100) + 0.5) / 100)
    found = compare(5 + 2 * scores, 3 + 2 * scores)
    margin = 1.96 * 2 * np.sqrt(2 / 100)
    assert found.means == pytest.approx((2, 2 - margin, 2 + margin), abs=0.04)
    assert found.effect_size.mean == pytest.approx(1, abs=0.05)


def test_identical_values_differ_by_nothing():
    assert not np.any(compare([2, 2], [2, 2, 2]))


@pytest.mark.parametrize("group", [[1], [1, np.nan], [[1, 2], [3, 4]]])
def test_a_bad_group_is_refused(group):
    with pytest.raises(ValueError, match="at least two finite numbers"):
        compare(group, [1, 2])
