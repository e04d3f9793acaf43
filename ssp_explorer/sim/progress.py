"""The progress bar of a simulated mission."""

from __future__ import annotations

from tqdm import tqdm

from ssp_explorer.settings import Settings
from ssp_explorer.sim.record import Record


class ProgressBar:
    """Shows the metres driven or samples taken, and the map's error. Use it in a `with` block."""

    def __init__(self, settings: Settings, label: str = "Exploring") -> None:
        self._sampling, self._budget = bool(settings.samples), settings.samples or settings.budget
        self._bar = tqdm(
            desc=label,
            total=self._budget,
            unit="samples" if self._sampling else "m",
            mininterval=0.5,
            bar_format="{l_bar}{bar}| {n:.0f}/{total:.0f} {unit} [{elapsed}<{remaining}{postfix}]",
        )

    def __enter__(self) -> ProgressBar:
        return self

    def __exit__(self, error_type: object, *details: object) -> None:
        if error_type is None:  # The end of a budget can be too short for another leg.
            self._bar.total = self._bar.n or self._budget
        self._bar.close()

    def show(self, record: Record) -> None:
        """Move the bar to the latest map in `record`."""
        self._bar.set_postfix_str(f"map error {record.errors[-1]:.2f}", refresh=False)
        done = record.sampled if self._sampling else record.distances[-1]
        self._bar.update(min(done, self._budget) - self._bar.n)
