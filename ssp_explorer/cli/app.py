"""Parses the command line, and hands over to a subcommand."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from importlib import metadata

from ssp_explorer.cli import simulate
from ssp_explorer.cli.errors import exit_status

# Each has add_options(parser) and run(args), and imports what is slow only when it runs.
COMMANDS = {"simulate": simulate}


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    parser = argparse.ArgumentParser(
        prog="ssp-explorer", description="Map a scalar field, and choose where to measure it."
    )
    parser.add_argument("--version", action="version", version=_version())
    subparsers = parser.add_subparsers(dest="command", required=True)
    for name, command in COMMANDS.items():
        command.add_options(
            subparsers.add_parser(name, help=command.__doc__, description=command.__doc__)
        )
    args = parser.parse_args(argv)
    return exit_status(f"{parser.prog} {args.command}", lambda: COMMANDS[args.command].run(args))


def _version() -> str:
    try:
        return metadata.version("ssp_explorer")
    except metadata.PackageNotFoundError:
        return "unknown: running from a checkout that is not installed"
