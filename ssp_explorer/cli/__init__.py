"""The `ssp-explorer` command. It needs no ROS."""

from ssp_explorer.cli.app import main

__all__ = ["main"]
