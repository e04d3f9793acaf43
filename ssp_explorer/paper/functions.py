"""Test functions: the paper's three (Table I), and six that no default was tuned on."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ssp_explorer.arrays import Floats, Grid

GRID = 100  # candidates along each axis


@dataclass(frozen=True)
class Function:
    """A textbook function to minimise, and the negative scale that makes it one to maximise."""

    name: str
    formula: Callable[[Floats, Floats], Floats]
    bounds: tuple[tuple[float, float], tuple[float, float]]
    scale: float
    maximum: float  # after scaling, over the whole box

    def __call__(self, points: Floats) -> Floats:
        """The scaled values, (n,), at (n, 2) points."""
        return self.scale * self.formula(points[:, 0], points[:, 1])

    def candidates(self, count: int = GRID) -> Floats:
        """The (count^2, 2) points of an even grid over the bounds, edges included."""
        return Grid(*(np.linspace(low, high, count) for low, high in self.bounds)).points


def _himmelblau(x: Floats, y: Floats) -> Floats:
    return (x**2 + y - 11) ** 2 + (x + y**2 - 7) ** 2


def _branin_hoo(x: Floats, y: Floats) -> Floats:
    valley = y - 5.1 / (4 * np.pi**2) * x**2 + 5 / np.pi * x - 6
    return np.asarray(valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x) + 10)


def _goldstein_price(x: Floats, y: Floats) -> Floats:
    first = 19 - 14 * x + 3 * x**2 - 14 * y + 6 * x * y + 3 * y**2
    second = 18 - 32 * x + 12 * x**2 + 48 * y - 36 * x * y + 27 * y**2
    return np.asarray((1 + (x + y + 1) ** 2 * first) * (30 + (2 * x - 3 * y) ** 2 * second))


def _holder_table(x: Floats, y: Floats) -> Floats:
    return np.asarray(-np.abs(np.sin(x) * np.cos(y) * np.exp(np.abs(1 - np.hypot(x, y) / np.pi))))


def _styblinski_tang(x: Floats, y: Floats) -> Floats:
    return np.asarray((x**4 - 16 * x**2 + 5 * x + y**4 - 16 * y**2 + 5 * y) / 2)


def _drop_wave(x: Floats, y: Floats) -> Floats:
    radius = np.hypot(x, y)
    return np.asarray(-(1 + np.cos(12 * radius)) / (radius**2 / 2 + 2))


def _schwefel(x: Floats, y: Floats) -> Floats:
    return np.asarray(2 * 418.9829 - x * np.sin(np.abs(x) ** 0.5) - y * np.sin(np.abs(y) ** 0.5))


def _cross_in_tray(x: Floats, y: Floats) -> Floats:
    waves = np.sin(x) * np.sin(y) * np.exp(np.abs(100 - np.hypot(x, y) / np.pi))
    return np.asarray(-1e-4 * (np.abs(waves) + 1) ** 0.1)


def _langermann(x: Floats, y: Floats) -> Floats:
    squares = (x[:, None] - [3, 5, 2, 1, 7]) ** 2 + (y[:, None] - [5, 2, 1, 4, 9]) ** 2
    return np.asarray((np.exp(-squares / np.pi) * np.cos(np.pi * squares)) @ [1, 2, 5, 2, 3])


HIMMELBLAU = Function("Himmelblau", _himmelblau, ((-5, 5), (-5, 5)), -1 / 100, 0)
BRANIN_HOO = Function("Branin-Hoo", _branin_hoo, ((-5, 10), (0, 15)), -1, -5 / (4 * np.pi))
GOLDSTEIN_PRICE = Function("Goldstein-Price", _goldstein_price, ((-2, 2), (-2, 2)), -1e-5, -3e-5)
TABLE_I = (HIMMELBLAU, BRANIN_HOO, GOLDSTEIN_PRICE)

HELD_OUT = (
    Function("Holder table", _holder_table, ((-10, 10), (-10, 10)), -1, 19.20850257),
    Function("Styblinski-Tang", _styblinski_tang, ((-5, 5), (-5, 5)), -1, 78.33233141),
    Function("Drop-wave", _drop_wave, ((-5.12, 5.12), (-5.12, 5.12)), -1, 1),
    Function("Schwefel", _schwefel, ((-500, 500), (-500, 500)), -1, -2.5455132e-5),
    Function("Cross-in-tray", _cross_in_tray, ((-10, 10), (-10, 10)), -1, 2.06261187),
    Function("Langermann", _langermann, ((0, 10), (0, 10)), -1, 4.15580929),
)
