"""The grids of a sensor beside the main one."""

from __future__ import annotations

import math
import time
from dataclasses import replace

from rclpy.node import Node

from ssp_explorer.mission.map_snapshot import MapSnapshot
from ssp_explorer.ros.outputs.publishers import REPEAT_EVERY, GridTopics
from ssp_explorer.settings.channels import Channel


class ChannelTopics:
    """Publishes `~/NAME/mean` and so on when they change, and repeats them when they do not."""

    def __init__(self, node: Node, channel: Channel) -> None:
        self.name, frame = channel.name, channel.settings.global_frame
        self._grids = GridTopics(node, frame, f"~/{self.name}/", ("mean", "variance", "exceedance"))
        self._maps: MapSnapshot | None = None
        self._published = -math.inf

    def update(self, maps: MapSnapshot | None) -> None:
        """Publish what is new or due."""
        if maps is None and self._maps:  # The mission was reset, so the grids are blanked.
            self._grids.publish(
                replace(self._maps, layers={n: v * math.nan for n, v in self._maps.layers.items()})
            )
        elif maps and (
            maps is not self._maps or time.monotonic() >= self._published + REPEAT_EVERY
        ):
            self._grids.publish(maps)
            self._published = time.monotonic()
        self._maps = maps

    def figures(self) -> dict[str, float]:
        """The statistics of the last maps, each after the channel's name."""
        if self._maps is None:
            return {}
        figures = dict(self._maps.statistics)
        for layer, (low, high) in self._grids.ranges.items():
            figures[f"{layer}_min"], figures[f"{layer}_max"] = low, high
        return {f"{self.name}.{key}": value for key, value in figures.items()}
