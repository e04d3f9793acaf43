"""Shows how far a command has come."""

from __future__ import annotations

from tqdm import tqdm


class ProgressBar:
    """One progress bar, which appears only if the work is long."""

    def __enter__(self) -> ProgressBar:
        self._bar = tqdm(
            total=1.0,
            delay=1.5,
            mininterval=0.5,
            miniters=0,
            leave=False,
            bar_format="{l_bar}{bar}| {elapsed}",
        )
        return self

    def __exit__(self, *exception: object) -> None:
        self._bar.close()

    def __call__(self, stage: str, fraction: float) -> None:
        self._bar.set_description(stage, refresh=False)
        self._bar.update(min(fraction, 1.0) - self._bar.n)
