"""The change since a baseline, as files and in words."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ssp_explorer.formats.geotiff import write_geotiff
from ssp_explorer.geometry.geojson import write_features
from ssp_explorer.mission.change import Change, Region
from ssp_explorer.results.fit_result import FitResult
from ssp_explorer.results.numbers import figures

DIFFERENCE, STD, REGIONS = NAMES = "change.tif", "change_std.tif", "change.geojson"


def write_change(
    result: FitResult, change: Change, folder: Path, about: Mapping[str, object]
) -> None:
    """Write the files of `NAMES`. The regions' file begins with what `about` holds."""
    for file, values, name in (
        (DIFFERENCE, change.difference, f"change of {result.quantity}"),
        (STD, change.std, f"standard deviation of the change of {result.quantity}"),
    ):
        write_geotiff(
            values, result.grid, result.datum, folder / file, name=name, units=result.units
        )
    facts = [
        {
            "region": number,
            "largest_change": region.largest,
            "integral": region.integral,
            "integral_std": region.integral_std,
        }
        for number, region in enumerate(change.regions, start=1)
    ]
    totals = {"quantity": result.quantity, "units": result.units, "area_m2": change.area}
    totals.update(integral=change.integral, integral_units=integral_units(result.units))
    features = list(zip(change.outlines(), facts, strict=True))
    write_features(features, result.datum, folder / REGIONS, {**about, **totals})


def change_arrays(change: Change) -> dict[str, Any]:
    """What `map.npz` holds of the change."""
    rows = [(*region.point, *region[1:]) for region in change.regions]
    return {
        "change": change.difference,
        "change_std": change.std,
        "change_labels": change.labels,
        "change_regions": np.reshape(rows, (-1, 6)),
    }


def integral_units(units: str) -> str:
    """The units of a value times an area."""
    return "m^3" if units == "m" else f"{units} m^2".strip()


def overview(change: Change, units: str) -> str:
    """How much has changed, in a line."""
    shift = f"the median difference is {figures(change.shift)} {units}".strip()
    if not (count := len(change.regions)):
        return f"no ground has surely changed; {shift}"
    return (
        f"{figures(change.area)} m^2 ({change.area / change.ground:.1%} of the ground) in "
        f"{count:,} region{'s' * (count > 1)}, with a net integral of {figures(change.integral)} "
        f"{integral_units(units)}; {shift}"
    )


def described(region: Region, units: str) -> str:
    """A region's area, integral and largest change."""
    return (
        f"{figures(region.area)} m^2 {'rose' if region.largest > 0 else 'fell'}: integral "
        f"{figures(region.integral)} +/- {figures(region.integral_std)} {integral_units(units)}, "
        f"by up to {figures(abs(region.largest))} {units}"
    ).strip()
