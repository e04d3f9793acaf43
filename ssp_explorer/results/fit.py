"""From a source of readings to a model, and from that to what is exported."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ssp_explorer.arrays import Floats, inside
from ssp_explorer.formats.source import Source
from ssp_explorer.geometry.area import Area
from ssp_explorer.geometry.geodesy import Datum
from ssp_explorer.geometry.grid import MapGrid
from ssp_explorer.mission.map_snapshot import real_best
from ssp_explorer.model import FieldModel
from ssp_explorer.model.site import MARGIN, OUTWARD
from ssp_explorer.planning import Best, NoGoal
from ssp_explorer.planning.batch import next_places
from ssp_explorer.planning.seeking import summit
from ssp_explorer.planning.terrain import Terrain
from ssp_explorer.results.findings import FitResult, Places, Validation
from ssp_explorer.results.spool import Spool
from ssp_explorer.results.validation import held_out, validate
from ssp_explorer.sensing.calibration import Calibration
from ssp_explorer.settings import SettingError, Settings

BORDER = 0.02  # of the readings' longer extent, on every side
THINNEST = 0.1  # the map's shorter extent over its longer one
TRACK_POINTS = 5000
SMALLEST, LARGEST = 1e-36, 1e38  # sizes of values that a GeoTIFF's 32-bit floats hold

Report = Callable[[str, float], None]  # a stage's name, and the share of it that is done


@dataclass
class Fitted:
    """A model of `area`, with what was learned on the way to it."""

    model: FieldModel
    area: Area
    zones: list[Area]
    track: Floats
    dropped: Counter[str]
    datum: Datum | None
    validation: Validation | None
    description: str  # of the input, in a line
    quantity: str


def fit(source: Source, settings: Settings, report: Report) -> Fitted:
    """Read the source once, and fit a model to all of it and a trial model to most."""
    with Spool() as spool:
        floored, floor = 0, np.log(settings.log_floor) if settings.log_scale else -np.inf
        for readings, share in source.batches:
            rows = np.column_stack([readings.position, readings.value])[readings.valid]
            spool.add(rows)
            floored += int((rows[:, 2] <= floor).sum())
            report("Reading", share)
        if not spool.count:
            why = ", ".join(f"{count} with {reason}" for reason, count in source.dropped.items())
            raise ValueError(
                f"there is no usable reading: {why or 'no rows'} ({source.description})"
            )
        _check_size(spool.sample[:, 2])
        area, zones = _ground(spool, settings, source.datum)
        reach = area.bounds + MARGIN * area.side * OUTWARD
        model, trial = (
            FieldModel(
                area.bounds, resolution=settings.resolution or None, encoder=settings.encoder
            )
            for _ in range(2)
        )
        done = 0
        for rows in spool:
            near = inside(rows, reach)
            model.update(rows[near, :2], rows[near, 2])
            near &= ~held_out(np.arange(done, done := done + len(rows)), spool.count)
            trial.update(rows[near, :2], rows[near, 2])
            report("Fitting", done / spool.count)
    if not model.readings:
        x, y = np.median(spool.sample[:, :2], axis=0)
        raise ValueError(f"no reading lies in the area: they are around x {x:.2f}, y {y:.2f} m")
    far = spool.count - model.readings - model.dropped
    dropped = source.dropped + Counter({"far from the area or the other readings": far})
    description = source.description  # A bag's is complete only now.
    if floored:
        description += f"; {floored:,} readings count as the log floor, {settings.log_floor:g}"
    report("Checking", 0.0)
    sample, (low, high) = spool.sample, model.span
    sound = inside(sample, area.bounds) & (sample[:, 2] >= low) & (sample[:, 2] <= high)
    tested = sample[sound & held_out(np.arange(len(sample)) * spool.stride, spool.count)]
    track = sample[inside(sample, reach), :2]
    validation = validate(trial, tested, Calibration(settings))
    track = track[:: -(-len(track) // TRACK_POINTS) or 1]
    return Fitted(
        model, area, zones, track, dropped, source.datum, validation, description, source.name
    )


def conclude(
    fitted: Fitted,
    settings: Settings,
    *,
    title: str,
    asked: Floats | None = None,
    suggestions: int = 0,
) -> FitResult:
    """The maps, and the field at the (n, 2) `asked` places and at that many suggested ones."""
    model, area, sensor = fitted.model, fitted.area, Calibration(settings)
    sign, grid = -1.0 if settings.minimize else 1.0, MapGrid.covering(area, settings.grid_size)

    def at(points: Floats) -> Places:
        mean, variance = sensor.real(*model.predict(points, noise=False))
        return Places(points, mean, np.sqrt(variance))

    suggested = None
    if suggestions:
        suggested = at(_suggest(fitted, suggestions, None if settings.objective == "map" else sign))
    mean, variance = sensor.real(*model.predict_grid(grid.xs, grid.ys))
    within, kernel = grid.within(area), model.hyperparameters
    if not within.any():
        raise ValueError("the area is too thin to hold a cell of the map: raise --grid-size")
    return FitResult(
        title=title,
        description=fitted.description,
        quantity=fitted.quantity,
        units=settings.units,
        grid=grid,
        mean=np.where(within, mean, np.nan),
        std=np.where(within, np.sqrt(variance), np.nan),
        track=fitted.track,
        peak=real_best(_peak(model, area, grid, sign), sensor),
        length_scale=kernel.length_scale,
        noise=kernel.reading_variance**0.5,
        readings=model.readings - model.spikes,
        minimize=settings.minimize,
        log_scale=settings.log_scale,
        datum=fitted.datum,
        dropped=fitted.dropped
        + Counter({"a wild spike": model.spikes, "absurdly large": model.dropped}),
        validation=fitted.validation,
        asked=None if asked is None else at(asked),
        suggested=suggested,
    )


def _check_size(values: Floats) -> None:
    """Refuse values that no map can hold. A few absurd ones are merely dropped."""
    sizes = np.abs(values)
    if (size := np.median(sizes)) >= LARGEST or 0 < (size := sizes.max()) < SMALLEST:
        raise ValueError(
            f"values of about {size:.0e} are beyond a map, which holds {SMALLEST:g} to "
            f"{LARGEST:g}: convert them with --sensor-scale, or drop them with --valid-range"
        )


def _peak(model: FieldModel, area: Area, grid: MapGrid, sign: float) -> Best:
    """The best place in the area, even if no reading lies in it."""
    if best := summit(model, sign, area.contains):
        return best
    mean, variance = (layer.ravel() for layer in model.predict_grid(grid.xs, grid.ys))
    std = np.sqrt(variance)
    top = np.where(grid.within(area).ravel(), sign * mean - std, -np.inf).argmax()
    return Best(grid.centres[top], float(mean[top]), float(std[top]))


def _suggest(fitted: Fitted, count: int, sign: float | None) -> Floats:
    start = fitted.track[-1] if len(fitted.track) else fitted.area.vertices[0]
    try:
        ground = Terrain(fitted.area, keep_out=fitted.zones).around(start)
    except NoGoal:
        raise ValueError("--next has no place to suggest: keep-out zones cover the area") from None
    return next_places(fitted.model, ground, start, count, sign)


def _ground(spool: Spool, settings: Settings, datum: Datum | None) -> tuple[Area, list[Area]]:
    """The area that was asked for or else a box round the readings, and the keep-out zones."""
    if site := settings.geo_area():
        if datum is None:
            expected = "one, as the area is in degrees and the input in metres"
            raise SettingError("datum", expected, list(settings.datum))
        area, holes = site.in_frame(datum)
        return area, holes + settings.zones()
    if settings.area:
        return Area.from_flat(settings.area), settings.zones()
    box = spool.extent()
    spans = np.diff(box)
    longest = spans.max() or 10.0
    border = np.maximum(BORDER * longest, (THINNEST * longest - spans) / 2)
    return Area.from_bounds(box + border * OUTWARD), settings.zones()
