"""The report: one HTML page that needs no other file, no network and no script."""

from __future__ import annotations

import base64
import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ssp_explorer.arrays import Floats
from ssp_explorer.formats.map_server import value_range
from ssp_explorer.mission.map_snapshot import Answer
from ssp_explorer.results.change import integral_units, overview
from ssp_explorer.results.fit_result import FitResult, Validation
from ssp_explorer.results.numbers import figures

_FEW_HELD_OUT = 20
_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(thousands="{:,}".format, in_degrees=math.degrees)


def write_report(result: FitResult, path: Path) -> None:
    """Write the page, on which each channel follows the main result."""
    sheets = [_render(channel, folder=name) for name, channel in result.channels.items()]
    path.write_text(_render(result, sheets=sheets), encoding="utf-8", errors="replace")


def _render(result: FitResult, folder: str = "", sheets: Sequence[str] = ()) -> str:
    """Fill in the template, which escapes all text. A channel, in its `folder`, gets no frame."""
    from ssp_explorer.results.figure import draw  # matplotlib is slow to import

    low, high = value_range(result.mean)
    return _TEMPLATES.get_template("report.html.jinja").render(
        result=result,
        folder=folder,
        sheets=sheets,
        picture=base64.b64encode(draw(result)).decode(),
        verdict=verdict(result.validation),
        low=low,
        high=high,
        unconfirmed=_unconfirmed(result, low, high),
        learned=learned(result),
        figures=figures,
        extent=extent,
        overview=overview,
        integral_units=integral_units(result.units),
        radius=result.peak.radius if math.isfinite(result.peak.radius) else None,
        amount=partial(_amount, result),
        metres=partial(_metres, result),
        degrees=partial(_degrees, result),
    )


def verdict(validation: Validation | None) -> str:
    """How far the map and its uncertainty can be trusted, in plain words."""
    if validation is None:
        return "This map is unchecked: there were too few readings to hold any out."
    _, count, error, spread, coverage = validation
    if not spread > 0:
        return "The held-out readings were all the same, so they cannot tell how good this map is."
    ratio = error / spread
    if ratio < 0.5:
        skill = "well"
    elif ratio < 0.9:
        skill = "only roughly"
    else:
        skill = "little or no better than their average does"
    # Chance alone moves the coverage by this much, when there are few.
    slack = max(0.05, 2 * math.sqrt(0.95 * 0.05 / max(count, 1)))
    if coverage < 0.95 - slack:
        honesty = "is too small, so expect larger errors than it shows"
    elif coverage > 0.995 and count >= 100:
        honesty = "is on the cautious side"
    else:
        honesty = "is about right"
    caveat = f" Only {count} were held out, so this check is weak." if count < _FEW_HELD_OUT else ""
    return (
        f"The map predicts held-out readings {skill}: its error is {ratio:.0%} of their spread. "
        f"Its uncertainty {honesty}: "
        f"{coverage:.0%} of them fell inside their 95% intervals.{caveat}"
    )


def learned(result: FitResult) -> str:
    """What the model found beside a steady field, in plain words; nothing if it found nothing."""
    drift, change, offset, heading, tiled = result.effects
    found = [
        wording.format(f"{figures(100 * size)}%" if result.log_scale else _amount(result, size))
        for size, wording in (
            (drift, "the whole site drifts by about {}"),
            (change, "the field changes from place to place by about {}"),
            (offset, "the sources are offset by about {}"),
            (heading, "readings shift with the direction of travel by about {}"),
        )
        if size
    ]
    found += ["local tiles add fine detail"] if tiled else []
    found += ["the map is of the last reading's time"] if drift or change else []
    return "; ".join(found)


def extent(answer: Answer) -> list[str]:
    """The area beyond the threshold and the ends of its interval, as finely as that warrants."""
    area, (low, high) = answer.excursion.area, answer.excursion.interval
    least = 1e-6 * answer.excursion.ground  # less than a cell's doubt
    return [figures(each * (each > least), 10 * (high - low)) for each in (area, low, high)]


def _unconfirmed(result: FitResult, low: float, high: float) -> float | None:
    """The extreme of the mean, if it lies well beyond the peak that the readings support."""
    _, value, std = result.peak
    extreme, excess = (low, value - low) if result.minimize else (high, high - value)
    return extreme if excess > max(std, 0.02 * (high - low)) else None


def _amount(result: FitResult, value: float, scale: float = 0.0) -> str:
    return f"{figures(value, scale)} {result.units}".strip()


def _metres(result: FitResult, point: Floats) -> list[str]:
    """The point's x and y, to a tenth of a cell."""
    decimals = max(0, math.ceil(1 - math.log10(result.grid.resolution)))
    return [f"{each:.{decimals}f}" for each in point]


def _degrees(result: FitResult, point: Floats) -> list[str]:
    """The point's latitude and longitude, if they are known."""
    return [f"{each:.7f}" for each in result.datum.to_degrees(point)[0]] if result.datum else []
