"""What the model makes of drift, of two probes, of a second survey, and of real weather."""

import argparse
from collections.abc import Iterator

import numpy as np
from scipy.interpolate import RegularGridInterpolator
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from benchmarks import DATA
from benchmarks.exact_gp import matern
from benchmarks.fields import synthetic
from benchmarks.model import wander
from ssp_explorer import FieldModel
from ssp_explorer.arrays import Floats, Grid
from ssp_explorer.planning import routes
from ssp_explorer.sim import Field
from ssp_explorer.sim.baselines import lawnmower

READINGS, SECONDS, DAY, HOUR = 2400, 2400.0, 86400.0, 3600.0


class Survey:
    """A lawnmower of 12 sides over a field, and its diagonal way home."""

    def __init__(self, field: Field, seed: int) -> None:
        self.field, self.random = field, np.random.default_rng(seed)
        self.bounds = np.array([(0, field.width), (0, field.height)])
        self.side = np.sqrt(field.width * field.height)
        route = np.vstack([lawnmower(self.bounds, 12 * self.side, (0, 0)), (0, 0)])
        self.points = routes.points_at(route, np.linspace(0, routes.length_of(route), READINGS))
        self.times = np.linspace(0, SECONDS, READINGS)
        self.places = Grid(*np.linspace(*self.bounds.T, 62)[1:-1].T).points
        self.truth = field.sample(self.places)

    def read(self, points: Floats) -> Floats:
        return self.field.sample(points) + self.random.normal(
            0, 0.05 * self.field.spread, len(points)
        )

    def errors(self, *updates: tuple, truth: Floats | None = None) -> tuple[Floats, Floats]:
        """The error and the variance at each place, of a model that is given those updates."""
        model = FieldModel(self.bounds)
        for update in updates:
            model.update(*update)
        mean, variance = model.predict(self.places, noise=False)
        return mean - (self.truth if truth is None else truth), variance


def rms(errors: Floats) -> float:
    return float(np.sqrt(np.mean(errors**2)))


def drift(survey: Survey) -> Iterator[tuple[str, float]]:
    points, times, values = survey.points, survey.times, survey.read(survey.points)
    plain = rms(survey.errors((points, values))[0])
    yield (
        "No drift: with times, over without",
        rms(survey.errors((points, values, times))[0]) / plain,
    )
    shapes = {
        "Tide": np.sin(2 * np.pi * (0.8 * times / SECONDS + survey.random.random())),
        "Warm-up": -np.exp(-3 * times / SECONDS),
    }
    for name, shape in shapes.items():
        shift = survey.field.spread * (shape - shape[-1]) / np.ptp(shape)
        errors, variance = survey.errors((points, values + shift, times))
        yield f"{name} of one standard deviation: over no drift", rms(errors) / plain
        yield f"{name}: held", np.mean(errors**2 <= 1.96**2 * variance)


def probes(survey: Survey) -> Iterator[tuple[str, float]]:
    """The second probe takes over half way, or drives the same lanes in turns."""
    points, values = survey.points, survey.read(survey.points)
    plain = rms(survey.errors((points, values))[0])
    for name, turns in (("halves", 2), ("turns", 12)):
        second = np.arange(READINGS) * turns // READINGS % 2
        shifted = values + 1.5 * survey.field.spread * (second - 0.5)
        errors = survey.errors((points, shifted, None, second))[0]
        yield f"Two probes, in {name}: over one", rms(errors) / plain
    heading = np.gradient(points, axis=0)
    stripes = 0.5 * survey.field.spread * np.cos(np.arctan2(*heading.T[::-1]) - np.pi / 4)
    yield (
        "An error by heading: over none",
        rms(survey.errors((points, values + stripes))[0]) / plain,
    )


def second_survey(survey: Survey) -> Iterator[tuple[str, float]]:
    """A day later a patch has changed, and the lanes run the other way."""
    centre = survey.random.uniform(0.3, 0.7, 2) * survey.bounds[:, 1]

    def patch(points: Floats) -> Floats:
        return np.exp(-np.sum((points - centre) ** 2, axis=1) / (2 * (0.12 * survey.side) ** 2))

    extents, height = survey.bounds[:, 1], 1.5 * survey.field.spread
    across = (survey.points / extents)[:, ::-1] * extents
    first = survey.points, survey.read(survey.points), survey.times
    second = across, survey.read(across) + height * patch(across), survey.times + DAY
    truth, changed = survey.truth + height * patch(survey.places), patch(survey.places) > 0.2
    fresh = survey.errors(second, truth=truth)[0]
    errors, variance = survey.errors(first, second, truth=truth)
    yield "Second survey: over a fresh map", rms(errors) / rms(fresh)
    yield (
        "Second survey, in the patch: over a fresh map",
        rms(errors[changed]) / rms(fresh[changed]),
    )
    yield "Second survey, in the patch: held", np.mean((errors**2 <= 1.96**2 * variance)[changed])


class SpaceTimeGP:
    """An exact GP with lasting, changing and site-wide parts, by maximum likelihood."""

    def __init__(self, rows: Floats, values: Floats) -> None:
        def cost(logs: Floats) -> float:
            self.terms = np.exp(logs)
            root = self._factor(rows)
            centred = values - values.mean()
            return centred @ cho_solve(root, centred) / 2 + np.log(np.diag(root[0])).sum()

        start = np.log([1, 8, 1, 8, 5 * HOUR, 1, 5 * HOUR, 0.1])
        self.terms = np.exp(minimize(cost, start, method="L-BFGS-B", options={"maxiter": 12}).x)

    def predict(self, rows: Floats, values: Floats, asked: Floats) -> Floats:
        weights = cho_solve(self._factor(rows), values - values.mean())
        return values.mean() + self._covariance(asked, rows) @ weights

    def _factor(self, rows: Floats) -> tuple[Floats, bool]:
        return cho_factor(self._covariance(rows, rows) + self.terms[-1] ** 2 * np.eye(len(rows)))

    def _covariance(self, a: Floats, b: Floats) -> Floats:
        lasting, length, changing, reach, lifetime, shared, period, _ = self.terms
        apart, lag = cdist(a[:, 1:], b[:, 1:]), cdist(a[:, :1], b[:, :1])
        return (
            lasting**2 * matern(apart, length)
            + changing**2 * matern(apart, reach) * np.exp(-lag / lifetime)
            + shared**2 * matern(lag, period)
        )


class Patrol:
    """Two days of real air temperature, read every three minutes at two sides an hour."""

    def __init__(self, seed: int) -> None:
        with np.load(DATA / "changing" / "uk_air_temperature.npz") as file:
            hours = file["values"][48 * (seed % 4) :][:49, :, 8:41].astype(float)
        axes = HOUR * np.arange(49), np.arange(33.0), np.arange(33.0)
        self.weather = RegularGridInterpolator(axes, hours.transpose(0, 2, 1))
        times = np.arange(960) * 180.0
        self.rows = np.column_stack([times, wander(len(times), 3.2, 32.0, seed)])
        self.values = self.weather(self.rows) + np.random.default_rng(seed).normal(0, 0.05, 960)
        self.ends = range(300, 961, 60)

    def asked(self, end: int) -> Floats:
        places = Grid(*[np.arange(0, 33.0, 2)] * 2).points
        return np.insert(places, 0, self.rows[end - 1, 0], axis=1)

    def exact(self) -> float:
        gp, errors = SpaceTimeGP(self.rows[:480], self.values[:480]), []
        for end in self.ends:
            asked = self.asked(end)
            errors.append(
                gp.predict(self.rows[:end], self.values[:end], asked) - self.weather(asked)
            )
        return rms(np.array(errors))

    def ours(self) -> tuple[float, float]:
        """The error and the share that is held."""
        model, results = FieldModel([(0, 32)] * 2), []
        for end in self.ends:
            new = slice(model.readings, end)
            model.update(self.rows[new, 1:], self.values[new], self.rows[new, 0])
            mean, variance = model.predict(self.asked(end)[:, 1:], noise=False)
            results.append((mean - self.weather(self.asked(end)), variance))
        errors, variance = np.swapaxes(results, 0, 1)
        return rms(errors), np.mean(errors**2 <= 1.96**2 * variance)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[100, 101])
    results: dict[str, list[float]] = {}
    for seed in parser.parse_args().seeds:
        for field in synthetic(seed):
            for check in (drift, probes, second_survey):
                for name, figure in check(Survey(field, seed)):
                    results.setdefault(name, []).append(figure)
        patrol = Patrol(seed)
        error, held = patrol.ours()
        results.setdefault("Patrol: over an exact space-time GP", []).append(error / patrol.exact())
        results.setdefault("Patrol: held", []).append(held)
    print("| Check | Geometric mean | Range |\n|---|---|---|")
    for name, figures in results.items():
        mean = np.exp(np.mean(np.log(figures)))
        print(f"| {name} | {mean:.2f} | {min(figures):.2f} to {max(figures):.2f} |")


if __name__ == "__main__":
    main()
