"""The report: one HTML page that needs no other file, no network and no script."""

from __future__ import annotations

import base64
import math
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.results.findings import FitResult, Places, Validation
from ssp_explorer.results.levels import value_range
from ssp_explorer.results.numbers import figures

_MOST_ROWS = 10  # of a table of places
_FEW_HELD_OUT = 20
_STYLE = """
body { font: 14px/1.4 system-ui, sans-serif; color: #1c2330; background: #fff;
  max-width: 1000px; margin: 20px auto; padding: 0 16px; overflow-wrap: anywhere }
h1 { font-size: 1.6em; margin: 0 }
h2 { font-size: 1.05em; margin: 1em 0 .3em; border-bottom: 1px solid #c9ced6 }
p { margin: .3em 0 }
img { width: 100% }
main { display: flex; flex-wrap: wrap; justify-content: space-between }
section { width: 48%; break-inside: avoid }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { text-align: left; vertical-align: top; padding: 1px 10px 1px 0 }
th, .note { font-weight: normal; color: #586174 }
.facts th { width: 42% }
.places { font-size: .9em }
.places th, .places td, .counts td { text-align: right; white-space: nowrap }
.verdict { margin: .8em 0; padding: .5em .8em; background: #f1f4f8; border-left: 4px solid #586174 }
@media screen and (max-width: 760px) { section { width: 100% } }
@media print { body { font-size: 8.5pt; margin: 0; padding: 0 } }
@page { margin: 12mm }
"""


def write_report(findings: FitResult, path: Path) -> None:
    """Every piece of text passes through `_tag` or `_rows`, which escape it."""
    from ssp_explorer.results.figure import draw  # matplotlib is slow to import

    picture = base64.b64encode(draw(findings)).decode()
    quantity = findings.quantity + (f" ({findings.units})" if findings.units else "")
    page = [
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        _tag("title", findings.title),
        f"<style>{_STYLE}</style>\n</head>\n<body>",
        _tag("h1", f"{quantity}: {findings.title}" if quantity else findings.title),
        _tag("p", findings.description, "note"),
        _tag("p", verdict(findings.validation), "verdict"),
        f'<img alt="Maps of the mean and its uncertainty" src="data:image/png;base64,{picture}">',
        "<main>",
        _facts("Minimum" if findings.minimize else "Peak", _peak(findings)),
        _facts("Check on held-out readings", _check(findings)),
        _facts("Map", _model(findings)),
        _facts("Rows", _rows_used(findings), "counts"),
        _places("Asked places", findings.asked, findings, "at.csv"),
        _places("Where to measure next, in order", findings.suggested, findings, "next.csv"),
        "</main>\n</body>\n</html>\n",
    ]
    path.write_text("\n".join(page), encoding="utf-8", errors="replace")


def verdict(validation: Validation | None) -> str:
    """How far the map and its uncertainty can be trusted, in plain words."""
    if validation is None:
        return "This map is unchecked: there were too few readings to hold any out."
    _, count, error, spread, held = validation
    if not spread > 0:
        return "The held-out readings were all the same, so they cannot tell how good this map is."
    share = error / spread
    if share < 0.5:
        skill = "well"
    elif share < 0.9:
        skill = "only roughly"
    else:
        skill = "little or no better than their average does"
    # Chance alone moves the share inside by this much, when there are few.
    slack = max(0.05, 2 * math.sqrt(0.95 * 0.05 / max(count, 1)))
    if held < 0.95 - slack:
        honesty = "is too small, so expect larger errors than it shows"
    elif held > 0.995 and count >= 100:
        honesty = "is on the cautious side"
    else:
        honesty = "is about right"
    caveat = f" Only {count} were held out, so this check is weak." if count < _FEW_HELD_OUT else ""
    return (
        f"The map predicts held-out readings {skill}: its error is {share:.0%} of their spread. "
        f"Its uncertainty {honesty}: {held:.0%} of them fell inside their 95% intervals.{caveat}"
    )


def _peak(findings: FitResult) -> dict[str, str]:
    point, value, std = findings.peak
    x, y, *degrees = _coordinates(point, findings)
    facts = {
        "Value, ± 1 s.d.": f"{figures(value, std)} ± {_amount(std, findings)}",
        "x, y": f"{x}, {y} m",
    }
    if degrees:
        facts["Latitude, longitude"] = ", ".join(degrees)
    low, high = value_range(findings.mean)
    if (value - low if findings.minimize else high - value) > max(std, 0.02 * (high - low)):
        extreme = _amount(low if findings.minimize else high, findings, high - low)
        facts["Elsewhere"] = f"the mean reaches {extreme}, but no reading confirms it"
    return facts


def _check(findings: FitResult) -> dict[str, str]:
    if findings.validation is None:
        return {"Held out": "none"}
    method, count, error, spread, held = findings.validation
    return {
        "Held out": f"{count:,}: {method}",
        "Error (RMSE)": _amount(error, findings),
        "Their spread (s.d.)": _amount(spread, findings),
        "Inside 95% intervals": f"{held:.0%}",
    }


def _model(findings: FitResult) -> dict[str, str]:
    grid, datum = findings.grid, findings.datum
    low, high = value_range(findings.mean)
    noise = _amount(findings.noise, findings)
    if findings.log_scale:
        noise = f"{figures(100 * findings.noise)}% of its value (fitted on a log scale)"
    facts = {
        "Range of the mean": f"{figures(low, high - low)} to {_amount(high, findings, high - low)}",
        "Learned length scale": f"{figures(findings.length_scale)} m",
        "Learned noise (s.d.)": noise,
        "Cells": f"{grid.width} × {grid.height}, of {figures(grid.resolution)} m",
    }
    if datum is not None:
        facts["x = y = 0 (WGS 84)"] = f"{datum.latitude:.7f}, {datum.longitude:.7f}"
        if datum.yaw:
            facts["Direction of x"] = f"{math.degrees(datum.yaw):.1f}° anticlockwise from east"
    return facts


def _rows_used(findings: FitResult) -> dict[str, str]:
    dropped = {f"Dropped: {why}": f"{count:,}" for why, count in findings.dropped.items() if count}
    return {"Readings in the map": f"{findings.readings:,}"} | (dropped or {"Dropped": "none"})


def _places(title: str, places: Places | None, findings: FitResult, file: str) -> str:
    if places is None:
        return ""
    where = ["x (m)", "y (m)"] if findings.datum is None else ["latitude", "longitude"]
    rows = [
        [str(order), *_coordinates(point, findings)[-2:], figures(mean, std), figures(std)]
        for order, point, mean, std in zip(range(1, _MOST_ROWS + 1), *places)
    ]
    table = _rows([["", *where, "mean", "s.d."]], "th") + _rows(rows, "td")
    note = f"The first {len(rows)} of {len(places.points):,}. All are in {file}."
    more = _tag("p", note, "note") if len(places.points) > len(rows) else ""
    return _section(title, f'<table class="places">{table}</table>{more}')


def _coordinates(point: Floats, findings: FitResult) -> list[str]:
    """x and y to a tenth of a cell, then latitude and longitude if they are known."""
    decimals = max(0, math.ceil(1 - math.log10(findings.grid.resolution)))
    degrees = np.empty(0) if findings.datum is None else findings.datum.to_degrees(point)[0]
    return [f"{each:.{decimals}f}" for each in point] + [f"{each:.7f}" for each in degrees]


def _amount(value: float, findings: FitResult, scale: float = 0.0) -> str:
    return f"{figures(value, scale)} {findings.units}".strip()


def _facts(title: str, facts: dict[str, str], style: str = "facts") -> str:
    return _section(title, f'<table class="{style}">{_rows(facts.items(), "td")}</table>')


def _section(title: str, markup: str) -> str:
    return f"<section>{_tag('h2', title)}{markup}</section>"


def _rows(rows: Iterable[Sequence[str]], cell: str) -> str:
    return "".join(
        f"\n<tr>{_tag('th', name)}{''.join(_tag(cell, text) for text in rest)}</tr>"
        for name, *rest in rows
    )


def _tag(name: str, text: str, style: str = "") -> str:
    attribute = f' class="{style}"' if style else ""
    return f"<{name}{attribute}>{escape(text)}</{name}>"
